"""What `cgctl doctor` examines of Claude Code alone."""

import contextlib
import os
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from context_graph.daemon.clients.claude import TITLE
from context_graph.daemon.clients.claude.install import places, settings
from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.installer import Verdict
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.record import Install
from context_graph.shm.home import Home

STRANGERS_SECONDS = 7 * 86400


def check_other_settings(installs: list[Install]) -> Iterator[Verdict]:
    """A file that holds none of our hooks can still switch them off."""
    ours = {install.settings for install in installs}
    for path in _settings_here():
        with contextlib.suppress(InstallError):
            if str(path) not in ours and settings.disables_hooks(jsonfile.load(path)):
                yield Verdict("failed", f'{path} sets "disableAllHooks", so no hook runs here.', "Remove that line.")


def check_version(installs: list[Install]) -> Iterator[Verdict]:
    version = places.client_version()
    if not version:
        yield Verdict("skipped", "No `claude` on PATH shows its version.")
        return
    name, old = f"{TITLE} {_dotted(version)}", version < places.CURRENT_CLIENT
    misfits = [one for one in installs if one.options.old_client != old]
    for install in misfits:
        if old:
            yield Verdict("failed", f"{name} may reject every hook in {install.settings}.", install.remedy)
        else:
            remedy = f"Run `cgctl install --new-client --settings {shlex.quote(install.settings)}`."
            yield Verdict("warning", f"{name} has events that {install.settings} leaves out.", remedy)
    if not misfits:
        yield Verdict("ok", name)


def check_plugin(_installs: list[Install]) -> Iterator[Verdict]:
    version, needs = places.client_version(), f"Its commands need {TITLE} {_dotted(places.PLUGIN_CLIENT)} or later"
    is_old = version is not None and version < places.PLUGIN_CLIENT
    if not _has_plugin():
        if is_old:
            yield Verdict("skipped", f"It is not enabled. {needs}.")
    elif not version:
        yield Verdict("skipped", f"{needs}, and the version here is not known.")
    elif is_old:
        remedy = "Run `claude update`. The hooks and `cgctl` work without the plugin."
        yield Verdict("warning", f"{needs}, and this is {_dotted(version)}.", remedy)
    else:
        yield Verdict("ok", f"enabled, and {TITLE} is recent enough for it")


def check_strangers(_installs: list[Install]) -> Iterator[Verdict]:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        status = os.stat(Home().strangers)
        if time.time() - status.st_mtime < STRANGERS_SECONDS:
            last = time.strftime("%Y-%m-%d %H:%M", time.localtime(status.st_mtime))
            yield Verdict(
                "warning",
                f"An unknown client runs the hooks in {TITLE}'s settings, as Cursor can. Its payloads are ignored, "
                f"so no rule is checked there: {status.st_size:,} so far, the last at {last}.",
                "Nothing needs mending. If `cgctl install --help` names that client, install for it with --client.",
            )


def _settings_here() -> list[Path]:
    """The strongest first."""
    local = places.project_settings()
    return list(dict.fromkeys((local, local.with_name("settings.json"), places.user_settings())))


def _has_plugin() -> bool:
    chosen: dict[str, object] = {}
    for path in reversed(_settings_here()):
        with contextlib.suppress(InstallError):
            if isinstance(plugins := jsonfile.load(path).get("enabledPlugins"), dict):
                chosen |= plugins
    return any(is_on for name, is_on in chosen.items() if name.partition("@")[0] == "context-graph")


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
