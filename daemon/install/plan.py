"""Which edits put Context Graph into one place of a client's, and which take it out."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from context_graph.daemon.install.edits import Edit
from context_graph.daemon.install.installer import Document, Installer, Installers, Part, installer_named
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.record import Install, Options
from context_graph.shm.home import Home

_GUARD = "start the guard: a call that breaks one of your rules is stopped once (`cgctl rules`)"


@dataclass(frozen=True)
class Target:
    """The file of hooks that a command is about."""

    path: Path
    client: str
    installer: Installer
    earlier: Install | None

    def describe(self, choices: dict[str, Any]) -> Install:
        """The install that `choices` ask for. What they leave open stays as it was."""
        options = self.earlier.options if self.earlier else Options(client=self.client)
        choices = {**self.installer.detected_choices(), **choices}
        return self.installer.describe(Path(os.path.abspath(self.path)), replace(options, **choices), self.earlier)

    def installed(self, home: Home) -> Install | None:
        """The record may have been lost. But hooks that lead to another home are that home's to remove."""
        if self.earlier:
            return self.earlier
        found = self.installer.installed_hooks(self.path).values()
        return self.describe({}) if any(one.launcher and one.launcher.leads_to(home) for one in found) else None


def target(path: Path, named: str | None, default: str, installs: list[Install], installers: Installers) -> Target:
    """A file is the client's that the record says, or whose usual file it is. Any other is the named client's."""
    earlier = next((one for one in installs if _same(one.settings, path)), None)
    usual = (name for name, installer in installers.items() if _same(installer.user_file(), path))
    client = earlier.options.client if earlier else next(usual, named or default)
    installer = installer_named(client, installers)
    if named and named != client:
        raise InstallError(f"{path} is a file of {installer.title}.", f"Pass --client {client}, or name another file.")
    return Target(path, client, installer, earlier)


def installing(
    home: Home, installer: Installer, install: Install, earlier: Install | None, others: list[Install]
) -> list[Edit]:
    launcher, path = Launcher.current(home), Path(install.settings)
    hooks = installer.hooks_part(install, launcher)

    def merge(document: Document) -> Document:
        return hooks.add(installer.without_outdated(document, earlier, install) if earlier else document)

    lines = installer.additions(install)
    if not any("--guard" in found.arguments for found in installer.installed_hooks(path).values()):
        lines.insert(1, _GUARD)
    edits = [Edit(home, path, "\n  and ".join(lines), hooks, merge)]
    if earlier and (earlier.registry != install.registry or not install.options.mcp):
        edits += _unregistering(home, installer, earlier, others)
    if install.options.mcp:
        server = installer.server_part(install, launcher)
        edits.append(Edit(home, Path(install.registry), _server(install), server, server.add))
    return edits


def uninstalling(home: Home, install: Install, others: list[Install], installers: Installers) -> list[Edit]:
    installer = installer_named(install.options.client, installers)
    hooks = installer.hooks_part(install, Launcher.current(home))
    edit = _removal(home, install.settings, installer.removals(install), hooks)
    return [edit, *_unregistering(home, installer, install, others)]


def _unregistering(home: Home, installer: Installer, install: Install, others: list[Install]) -> list[Edit]:
    users = {(other.registry, other.project) for other in others if other.options.mcp}
    if not install.options.mcp or (install.registry, install.project) in users:
        return []
    return [_removal(home, install.registry, _server(install), installer.server_part(install, Launcher.current(home)))]


def _removal(home: Home, path: str, summary: str, part: Part) -> Edit:
    def is_original(original: Document, stripped: Document) -> bool:
        # Going in and out again drops what we would have emptied, such as `"hooks": {}`, from both sides alike.
        return bool(part.remove(part.add(original)) == stripped)

    return Edit(home, Path(path), summary, part, part.remove, is_original)


def _server(install: Install) -> str:
    return f"the MCP server, for {install.project or 'every project'}"


def _same(one: str | Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
