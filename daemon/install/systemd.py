"""The daemon as a systemd user unit."""

import os
from functools import cached_property
from pathlib import Path
from string import Template

from context_graph.daemon.install.launcher import HOME_VARIABLES, Launcher
from context_graph.daemon.install.manager import order, query, service_name, template
from context_graph.shm.home import Home

SYSTEMCTL = ("systemctl", "--user")


class Systemd:
    name = "systemd"

    def __init__(self, home: Home) -> None:
        self._home = home
        self._unit = f"{service_name(home)}.service"

    @cached_property
    def _folder(self) -> Path | None:
        """The manager has its own HOME and XDG_CONFIG_HOME, which need not be this shell's. So ask it."""
        searched = (query(*SYSTEMCTL, "show", "--property=UnitPath", "--value") or "").replace("\\", "")
        return next((folder for folder in _unit_folders() if str(folder) in searched), None)

    def available(self) -> bool:
        return self._home.platform == "linux" and self._folder is not None

    def files(self) -> dict[Path, bytes]:
        folder = self._folder or _unit_folders()[0]
        return {folder / self._unit: os.fsencode(unit_text(Launcher.current(self._home)))}

    def enable(self) -> None:
        order(*SYSTEMCTL, "daemon-reload")
        order(*SYSTEMCTL, "enable", self._unit)

    def disable(self) -> None:
        order(*SYSTEMCTL, "disable", "--now", self._unit)
        query(*SYSTEMCTL, "reset-failed", self._unit)

    def enabled(self) -> bool:
        return query(*SYSTEMCTL, "is-enabled", self._unit) is not None

    def start(self) -> None:
        order(*SYSTEMCTL, "start", self._unit)

    def stop(self) -> None:
        order(*SYSTEMCTL, "stop", self._unit)

    def pid(self) -> int:
        return int((query(*SYSTEMCTL, "show", "--property=MainPID", "--value", self._unit) or "").strip() or 0)

    def last_words(self) -> str:
        return (query("journalctl", "--user", "--unit", self._unit, "--lines=10", "--output=cat", "-q") or "").strip()


def unit_text(launcher: Launcher) -> str:
    return Template(template("context-graph.service").decode()).substitute(
        command=" ".join(_quoted(word).replace("$", "$$") for word in launcher.cgctl("daemon")),
        environment=" ".join(_quoted(f"{name}={value}") for name, value in launcher.environment.items()),
        unset=" ".join(name for name in HOME_VARIABLES if name not in launcher.environment),
    )


def _unit_folders() -> list[Path]:
    return [Path(base, "systemd/user") for base in (os.environ.get("XDG_CONFIG_HOME"), Path.home() / ".config") if base]


def _quoted(word: str) -> str:
    """One word of a unit file, in which `%` starts a specifier and a backslash an escape."""
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n", "\r": "\\r"}
    return '"' + word.translate(str.maketrans(escapes)) + '"'
