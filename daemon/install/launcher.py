"""The command lines that reach this installation from outside it, and how to know one again.

The client, a service manager and a shell each bring their own PATH and environment, so every line names an
absolute interpreter and carries the variables that chose the home.
"""

import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import context_graph.hooks
from context_graph.shm.home import Home

HOME_VARIABLES = ("CONTEXT_GRAPH_HOME", "CONTEXT_GRAPH_PLATFORM", "XDG_STATE_HOME", "XDG_CONFIG_HOME")
CONSOLE_SCRIPT = "context-graph-cli"


@dataclass(frozen=True)
class Launcher:
    python: str
    script: str
    environment: Mapping[str, str]

    @classmethod
    def current(cls, home: Home) -> "Launcher":
        environment = {name: os.environ[name] for name in HOME_VARIABLES if os.environ.get(name)}
        if home.moved:
            environment["CONTEXT_GRAPH_HOME"] = home.state
        if home.moved or home.platform == "darwin":
            environment = {name: value for name, value in environment.items() if not name.startswith("XDG_")}
        return cls(_interpreter(), str(Path(context_graph.hooks.__file__).with_name("launch.py")), environment)

    def leads_to(self, home: Home) -> bool:
        moved_to = self.environment.get("CONTEXT_GRAPH_HOME")
        return moved_to == home.state if moved_to else not home.moved

    def hook(self, *arguments: str, otherwise: str = "exit 0") -> str:
        """A line for /bin/sh. Python exits 2 on a missing script, which would block a prompt: hence the guard."""
        steps = [f"[ -r {shlex.quote(self.script)} ] && [ -x {shlex.quote(self.python)} ] || {otherwise}"]
        if self.environment:
            steps.append(shlex.join(["export", *(f"{name}={value}" for name, value in self.environment.items())]))
        steps.append(shlex.join(["exec", self.python, "-IS", self.script, *arguments]))
        return "; ".join(steps)

    def cgctl(self, *arguments: str) -> list[str]:
        """-E and -P keep a project's PYTHONPATH and folder from shadowing our imports."""
        return [self.python, "-EP", "-m", "context_graph.daemon.cgctl", *arguments]


@dataclass(frozen=True)
class Invocation:
    """A command of ours as found in a settings file. One that calls the console script has no launcher."""

    launcher: Launcher | None
    arguments: list[str]


def _interpreter() -> str:
    """An environment has three names for it. Always using the same one keeps a second install from changing a line."""
    plainest = Path(sys.executable).with_name("python")
    return str(plainest) if plainest.exists() and plainest.samefile(sys.executable) else sys.executable


def recognise(command: object) -> Invocation | None:
    """Read back what `Launcher.hook` wrote, wherever it was installed. Anyone else's command gives None."""
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    if words[:1] == [CONSOLE_SCRIPT]:
        # With a pipe or a second command in it, the line is the user's own work.
        return None if set(str(command)) & set(";&|<>") else Invocation(None, words[1:])
    if words[:2] != ["[", "-r"] or "-IS" not in words:
        return None
    flag = words.index("-IS")
    if words[flag + 1 : flag + 2] != words[2:3] or not words[2].endswith("/hooks/launch.py"):
        return None
    steps = words[: flag - 2]
    exported = steps[steps.index("export") + 1 :] if "export" in steps else []
    exported[-1:] = [word.removesuffix(";") for word in exported[-1:]]
    environment = {name: value for name, _, value in (word.partition("=") for word in exported)}
    return Invocation(Launcher(words[flag - 1], words[2], environment), words[flag + 2 :])
