"""Codex takes hooks in `hooks.json`, and the MCP server in the `config.toml` beside it."""

import shutil
from dataclasses import replace
from pathlib import Path

from context_graph.daemon.clients import hooks_json
from context_graph.daemon.clients.codex import TITLE
from context_graph.daemon.clients.codex.hooks import HOOKS
from context_graph.daemon.clients.codex.install import approval, registration
from context_graph.daemon.clients.codex.places import user_folder
from context_graph.daemon.clients.hook_arguments import hook_arguments
from context_graph.daemon.install import jsonfile, tomlfile
from context_graph.daemon.install.installer import Check, Installer, Part
from context_graph.daemon.install.launcher import Invocation, Launcher
from context_graph.daemon.install.record import Install, Options


class CodexInstaller(Installer):
    title = TITLE

    def user_file(self) -> Path:
        return Path(user_folder(), "hooks.json")

    def should_be_offered(self) -> bool:
        return bool(shutil.which("codex")) or self.user_file().parent.is_dir()

    def describe(self, path: Path, options: Options, earlier: Install | None) -> Install:
        options = replace(options, status_line=False, allow_tools=False)
        return Install(str(path), str(path.with_name("config.toml")), "", options)

    def events(self, options: Options) -> list[str]:
        return list(hook_arguments(HOOKS, options))

    def hooks_part(self, install: Install, launcher: Launcher) -> Part:
        return Part(
            jsonfile,
            lambda document: hooks_json.with_hooks(document, HOOKS, launcher, install.options),
            hooks_json.without_hooks,
            hooks_json.holds_hooks,
        )

    def server_part(self, install: Install, launcher: Launcher) -> Part:
        return Part(
            tomlfile,
            lambda document: registration.with_server(document, launcher),
            registration.without_server,
            registration.holds_server,
        )

    def installed_hooks(self, path: Path) -> dict[str, Invocation]:
        return hooks_json.installed_hooks(jsonfile.load(path))

    def server_program(self, install: Install) -> str | None:
        entry = registration.registered(tomlfile.load(Path(install.registry)))
        return str(entry.get("command")) if entry else None

    def next_steps(self) -> str:
        return (
            f"Codex skips new or changed hooks in silence until you approve them. {approval.APPROVE}\n"
            "`cgctl doctor` then checks the approval and the whole path."
        )

    def checks(self) -> dict[str, Check]:
        return {"approval": approval.check_approval}


INSTALLER = CodexInstaller()
