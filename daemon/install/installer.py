"""What installing needs of a client. Each client's package has one `Installer`, and `cgctl` hands them in.

An install has two files: `settings` holds the hooks, and `registry` the MCP server. Only the client knows their shape.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.launcher import Invocation, Launcher
from context_graph.daemon.install.record import Install, Options

Document = Any  # A file's content, as its `Format` has parsed it.


class Format(Protocol):
    """How a file is read and written. The modules `jsonfile` and `tomlfile` fit this."""

    def parse(self, data: bytes | None, path: Path) -> Document:
        """`data` is None if the file is missing. Raises InstallError if it cannot be read."""

    def render(self, document: Document, like: bytes | None = None) -> bytes:
        """`like` is the file that is replaced, whose style is kept."""


@dataclass(frozen=True)
class Part:
    """What is ours in one file of a client's. `add` and `remove` leave the document that they are given as it was."""

    format: Format
    add: Callable[[Document], Document]
    remove: Callable[[Document], Document]
    holds_ours: Callable[[Document], bool]


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    remedy: str = ""


# A check of doctor's is given those installs of its client whose hooks can be read. There may be none.
Check = Callable[[list[Install]], Iterator[Verdict]]


class Installer(ABC):
    """`cgctl status` loads the installer of each recorded install, so an installer imports nothing heavy."""

    title: str

    @abstractmethod
    def user_file(self) -> Path:
        """The file of hooks for every project of this user."""

    @abstractmethod
    def describe(self, path: Path, options: Options, earlier: Install | None) -> Install:
        """The install that puts the hooks in this file. `earlier` is the one that is there now."""

    @abstractmethod
    def events(self, options: Options) -> list[str]:
        """The events that get a hook."""

    @abstractmethod
    def hooks_part(self, install: Install, launcher: Launcher) -> Part: ...

    @abstractmethod
    def server_part(self, install: Install, launcher: Launcher) -> Part: ...

    @abstractmethod
    def installed_hooks(self, path: Path) -> dict[str, Invocation]:
        """Our command for each event that has one in this file, which may be missing."""

    @abstractmethod
    def server_program(self, install: Install) -> str | None:
        """The program that the client would start as our MCP server, or None if none is registered."""

    def project_file(self) -> Path | None:
        """The file of hooks for the current project alone, if the client has one that the team does not share."""
        return None

    def should_be_offered(self) -> bool:
        """Whether the client is on this machine, so that a plain install offers it."""
        return False

    def detected_choices(self) -> dict[str, bool]:
        """The options that this machine calls for, unless the user's flags say otherwise."""
        return {}

    def without_outdated(self, document: Document, earlier: Install, install: Install) -> Document:
        """The file of hooks without anything of `earlier` that adding `install` would leave behind."""
        return document

    def additions(self, install: Install) -> list[str]:
        """The preview's words for what goes in the file of hooks. Each line after the first begins with a verb."""
        return [f"hooks for {len(self.events(install.options))} events"]

    def removals(self, install: Install) -> str:
        """The preview's words for what comes out of the file of hooks."""
        return "our hooks"

    def next_steps(self) -> str:
        """What the user is told after an install."""
        return f"New {self.title} sessions are watched, and `cgctl doctor` checks the whole path."

    def problems(self, install: Install) -> list[InstallError]:
        """The client's own reasons not to run hooks that are in place."""
        return []

    def warning(self, install: Install) -> str:
        """What doctor should say of an install whose hooks run, and which installing again would mend."""
        return ""

    def checks(self) -> dict[str, Check]:
        """The client's own checks for doctor, by name."""
        return {}


Installers = Mapping[str, Installer]


def installer_named(name: str, installers: Installers) -> Installer:
    if name not in installers:
        detail = f'The record of installs names the client "{name}", which this release does not know.'
        raise InstallError(detail, "Uninstall that client with the release that installed it, or upgrade.")
    return installers[name]
