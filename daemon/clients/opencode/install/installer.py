"""OpenCode takes a plugin, which also registers the MCP server. So none of the user's own files is changed."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from context_graph.daemon.clients import hooks_json
from context_graph.daemon.clients.hook_arguments import hook_arguments
from context_graph.daemon.clients.opencode import TITLE
from context_graph.daemon.clients.opencode.hooks import HOOKS
from context_graph.daemon.clients.opencode.install import loader
from context_graph.daemon.clients.opencode.places import LOADER, user_folder
from context_graph.daemon.install.installer import Check, Installer, Part, Verdict
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Invocation, Launcher
from context_graph.daemon.install.record import Install, Options

_WAITS = "OpenCode has yet to fetch its own library for plugins. With any plugin, it waits for that as it starts."
_FETCH = "Start it once with access to npm, or without a network set npm_config_offline=true."


class OpenCodeInstaller(Installer):
    title = TITLE

    def user_file(self) -> Path:
        return Path(user_folder(), LOADER)

    def should_be_offered(self) -> bool:
        return bool(shutil.which("opencode")) or os.path.isdir(user_folder())

    def describe(self, path: Path, options: Options, earlier: Install | None) -> Install:
        if path.suffix not in (".js", ".ts") or path.parent.name not in ("plugin", "plugins"):
            raise InstallError(f"OpenCode would not load {path}.", "Name a .js file in a folder called plugins.")
        return Install(str(path), str(path), "", replace(options, status_line=False, allow_tools=False))

    def events(self, options: Options) -> list[str]:
        return list(hook_arguments(HOOKS, options))

    def hooks_part(self, install: Install, launcher: Launcher) -> Part:
        text = loader.text_for(_setup(install.options, launcher))
        return Part(loader, lambda _: text, lambda _: "", lambda document: bool(document.strip()))

    def server_part(self, install: Install, launcher: Launcher) -> Part:
        """The server comes and goes with the hooks."""
        return replace(self.hooks_part(install, launcher), add=lambda text: text, remove=lambda text: text)

    def installed_hooks(self, path: Path) -> dict[str, Invocation]:
        hooks = loader.setup_in(loader.load(path)).get("hooks")
        entries = hooks.items() if isinstance(hooks, dict) else ()
        return {event: found for event, entry in entries if (found := hooks_json.invocation(entry))}

    def server_program(self, install: Install) -> str | None:
        match loader.setup_in(loader.load(Path(install.registry))):
            case {"server": {"command": [str(program), *_]}}:
                return program
        return None

    def additions(self, install: Install) -> list[str]:
        plugin = f"a plugin with hooks for {len(self.events(install.options))} events"
        return [plugin, *["register the MCP server through it"] * install.options.mcp]

    def removals(self, install: Install) -> str:
        return "our plugin"

    def next_steps(self) -> str:
        steps = "OpenCode loads the plugin when it next starts, and `cgctl doctor` checks the whole path."
        return steps if _has_library() else f"{steps}\n{_WAITS} {_FETCH}"

    def problems(self, install: Install) -> list[InstallError]:
        text = loader.load(Path(install.settings))
        if not (setup := loader.setup_in(text)):
            return []
        if not os.path.isfile(plugin := str(setup.get("plugin"))):
            return [InstallError(f"{install.settings} loads {plugin}, which is missing.", install.remedy)]
        return []

    def warning(self, install: Install) -> str:
        text = loader.load(Path(install.settings))
        return f"{install.settings} has been edited." if text != loader.text_for(loader.setup_in(text)) else ""

    def checks(self) -> dict[str, Check]:
        return {"plugins": _check_plugins}


def _setup(options: Options, launcher: Launcher) -> Json:
    hooks = {
        event: {"command": launcher.hook(*arguments), "timeout": HOOKS[event].timeout}
        for event, arguments in hook_arguments(HOOKS, options).items()
    }
    setup = {"plugin": str(loader.PLUGIN), "guarded": HOOKS["PreToolUse"].matcher, "hooks": hooks}
    # These would be of a session of Claude Code that has started this client, perhaps in another repository.
    environment = {**launcher.environment, "CLAUDE_PROJECT_DIR": "", "CLAUDE_CODE_SESSION_ID": ""}
    server = {"type": "local", "command": launcher.cgctl("mcp"), "environment": environment}
    return setup | {"server": server} if options.mcp else setup


def _check_plugins(installs: list[Install]) -> Iterator[Verdict]:
    if installs and os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        yield Verdict("failed", "OPENCODE_PURE is set, so OpenCode loads no plugin.", "Unset it.")
    elif installs and not _has_library():
        yield Verdict("warning", _WAITS, _FETCH)


def _has_library() -> bool:
    return os.path.isdir(f"{user_folder()}/node_modules")


INSTALLER = OpenCodeInstaller()
