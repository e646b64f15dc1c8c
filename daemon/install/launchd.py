"""The daemon as a launchd agent. launchd restarts a job for as long as it is loaded, so to stop is to unload."""

import os
import plistlib
import re
import time
from pathlib import Path

from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.manager import last_stderr, order, query, service_name, stderr_file, template
from context_graph.shm.home import Home

UNLOAD_SECONDS = 40


class Launchd:
    name = "launchd"

    def __init__(self, home: Home) -> None:
        self._home = home
        self._label = f"local.{service_name(home)}"
        self._plist = Path.home() / "Library/LaunchAgents" / f"{self._label}.plist"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self._label}"

    def available(self) -> bool:
        """Over ssh, with nobody logged in at the screen, there is no such domain."""
        return self._home.platform == "darwin" and query("launchctl", "print", self._domain) is not None

    def files(self) -> dict[Path, bytes]:
        launcher = Launcher.current(self._home)
        agent = plistlib.loads(template("context-graph.plist"))
        agent |= {
            "Label": self._label,
            "ProgramArguments": launcher.cgctl("daemon"),
            "EnvironmentVariables": dict(launcher.environment),
            "StandardErrorPath": str(stderr_file(self._home)),
        }
        return {self._plist: plistlib.dumps(agent)}

    def enable(self) -> None:
        order("launchctl", "enable", self._target)

    def disable(self) -> None:
        self.stop()

    def enabled(self) -> bool:
        overrides = query("launchctl", "print-disabled", self._domain) or ""
        return not re.search(rf'"{re.escape(self._label)}" => (disabled|true)', overrides)

    def start(self) -> None:
        if self._job() is None:
            stderr_file(self._home).unlink(missing_ok=True)  # launchd only ever appends to it.
            order("launchctl", "bootstrap", self._domain, str(self._plist))
        else:
            order("launchctl", "kickstart", self._target)

    def stop(self) -> None:
        if self._job() is None:
            return
        # This may return, or report failure, while the job is still ending. Until it has, it cannot be loaded again.
        query("launchctl", "bootout", self._target)
        deadline = time.monotonic() + UNLOAD_SECONDS
        while self._job() is not None:
            if time.monotonic() > deadline:
                order("launchctl", "bootout", self._target)
                return
            time.sleep(0.1)

    def pid(self) -> int:
        found = re.search(r"^\s*pid = (\d+)", self._job() or "", re.MULTILINE)
        return int(found[1]) if found else 0

    def last_words(self) -> str:
        return last_stderr(self._home)

    def _job(self) -> str | None:
        return query("launchctl", "print", self._target)
