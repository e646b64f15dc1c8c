"""What keeps the daemon running: the interface that systemd, launchd and a plain detached process all fit."""

import subprocess
from pathlib import Path
from typing import Protocol

import context_graph.daemon
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.shm.home import Home


class Manager(Protocol):
    name: str

    def available(self) -> bool:
        """Whether this user has such a manager here, and it would see our file."""

    def files(self) -> dict[Path, bytes]:
        """The files that define the service, as they should be."""

    def enable(self) -> None:
        """Take in the files, and start the daemon at each login from now on."""

    def disable(self) -> None:
        """Stop the daemon and forget the service. The files are still there."""

    def enabled(self) -> bool: ...

    def start(self) -> None: ...

    def stop(self) -> None: ...

    def pid(self) -> int:
        """The process that the manager is running for us, or 0."""

    def last_words(self) -> str:
        """What the daemon last wrote to stderr, which is all there is if it failed before it had a log."""


def service_name(home: Home) -> str:
    """A moved home has a service of its own, so that instances never meet."""
    return home.name.removeprefix("/") if home.moved else "context-graph"


def template(name: str) -> bytes:
    """Found by path, because importlib.resources cannot read a namespace package in an editable install."""
    return (Path(context_graph.daemon.__file__).parents[1] / "packaging" / name).read_bytes()


def stderr_file(home: Home) -> Path:
    return Path(home.state, "daemon.stderr")


def last_stderr(home: Home) -> str:
    path = stderr_file(home)
    return "\n".join(path.read_text(errors="replace").splitlines()[-10:]) if path.is_file() else ""


def query(*command: str) -> str | None:
    """The output of a manager's command, or None if it is missing or says no."""
    try:
        return order(*command)
    except InstallError:
        return None


def order(*command: str) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InstallError(f"`{' '.join(command)}` failed: {error}") from error
    if done.returncode:
        raise InstallError(f"`{' '.join(command)}` failed: {done.stderr.strip() or f'exit {done.returncode}'}")
    return done.stdout
