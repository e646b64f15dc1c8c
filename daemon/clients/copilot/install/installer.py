"""Copilot takes hooks from every file in `hooks/`, so ours get their own. The MCP server goes in `mcp-config.json`."""

import codecs
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from context_graph.daemon.clients.copilot import TITLE
from context_graph.daemon.clients.copilot.hooks import HOOKS
from context_graph.daemon.clients.copilot.install import hook_lines, registration
from context_graph.daemon.clients.copilot.places import HOOKS_FILE, PLACES, user_folder
from context_graph.daemon.clients.hook_arguments import hook_arguments
from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.installer import Check, Installer, Part, Verdict
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.launcher import Invocation, Launcher
from context_graph.daemon.install.record import Install, Options


class CopilotInstaller(Installer):
    title = TITLE

    def user_file(self) -> Path:
        return Path(user_folder(), HOOKS_FILE)

    def should_be_offered(self) -> bool:
        return bool(shutil.which("copilot")) or Path(user_folder()).is_dir()

    def describe(self, path: Path, options: Options, earlier: Install | None) -> Install:
        options = replace(options, status_line=False, allow_tools=False)
        return Install(str(path), earlier.registry if earlier else f"{user_folder()}/mcp-config.json", "", options)

    def events(self, options: Options) -> list[str]:
        return list(hook_arguments(HOOKS, options))

    def hooks_part(self, install: Install, launcher: Launcher) -> Part:
        return Part(
            jsonfile,
            lambda document: hook_lines.with_hooks(document, launcher, install.options),
            hook_lines.without_hooks,
            hook_lines.holds_hooks,
        )

    def server_part(self, install: Install, launcher: Launcher) -> Part:
        return Part(
            registration,
            lambda text: registration.with_server(text, launcher),
            registration.without_server,
            registration.holds_server,
        )

    def installed_hooks(self, path: Path) -> dict[str, Invocation]:
        return hook_lines.installed_hooks(jsonfile.load(path))

    def server_program(self, install: Install) -> str | None:
        path = Path(install.registry)
        entry = registration.registered(registration.parse(jsonfile.read(path), path))
        return str(entry.get("command")) if entry else None

    def problems(self, install: Install) -> list[InstallError]:
        if (jsonfile.read(Path(install.settings)) or b"").startswith(codecs.BOM_UTF8):
            return [InstallError(f"{TITLE} skips {install.settings} for its byte order mark.", "Save it without one.")]
        return []

    def checks(self) -> dict[str, Check]:
        return {"copilot": _check_switches}


def _check_switches(installs: list[Install]) -> Iterator[Verdict]:
    for install in installs:
        folder = Path(install.registry).parent
        files = [Path(install.settings), *(folder / name for name in PLACES.user_settings)]
        off = [path for path in dict.fromkeys([*files, *map(Path.cwd().joinpath, PLACES.settings)]) if _disables(path)]
        for path in off:
            yield Verdict("failed", f'{path} sets "disableAllHooks", so {TITLE} runs no hook.', "Remove that line.")
        if not off:
            yield Verdict("ok", f"No setting here keeps {TITLE} from running hooks")


def _disables(path: Path) -> bool:
    with suppress(InstallError):
        return registration.load(path).get("disableAllHooks") is True
    return False


INSTALLER = CopilotInstaller()
