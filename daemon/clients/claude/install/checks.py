"""What `cgctl doctor` examines of Claude Code alone."""

import contextlib
import shlex
from collections.abc import Iterator

from context_graph.daemon.clients.claude import TITLE
from context_graph.daemon.clients.claude.install import places, settings
from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.installer import Verdict
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.record import Install


def check_other_settings(installs: list[Install]) -> Iterator[Verdict]:
    """A file that holds none of our hooks can still switch them off."""
    local, ours = places.project_settings(), {install.settings for install in installs}
    for path in dict.fromkeys((local, local.with_name("settings.json"), places.user_settings())):
        with contextlib.suppress(InstallError):
            if str(path) not in ours and settings.disables_hooks(jsonfile.load(path)):
                yield Verdict("failed", f'{path} sets "disableAllHooks", so no hook runs here.', "Remove that line.")


def check_version(installs: list[Install]) -> Iterator[Verdict]:
    version = places.client_version()
    if not version:
        yield Verdict("skipped", "No `claude` on PATH shows its version.")
        return
    name, old = f"{TITLE} {'.'.join(map(str, version))}", version < places.CURRENT_CLIENT
    misfits = [one for one in installs if one.options.old_client != old]
    for install in misfits:
        if old:
            yield Verdict("failed", f"{name} may reject every hook in {install.settings}.", install.remedy)
        else:
            remedy = f"Run `cgctl install --new-client --settings {shlex.quote(install.settings)}`."
            yield Verdict("warning", f"{name} has events that {install.settings} leaves out.", remedy)
    if not misfits:
        yield Verdict("ok", name)
