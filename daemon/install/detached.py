"""The daemon as a process on its own, for containers and WSL. Nothing restarts it after a crash or a reboot."""

import contextlib
import fcntl
import os
import subprocess
import time
from pathlib import Path

import psutil

from context_graph.daemon.control import client as control
from context_graph.daemon.control import requests
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.manager import last_stderr, stderr_file
from context_graph.shm.home import Home

STOP_SECONDS = 30
# The daemon outlives this shell, and has no use for the keys in its environment.
INHERITED = ("HOME", "PATH", "LANG", "LC_", "TZ", "TMPDIR", "COVERAGE_")


class Detached:
    name = "no service manager"

    def __init__(self, home: Home) -> None:
        self._home = home
        self._child: subprocess.Popen[bytes] | None = None

    def available(self) -> bool:
        return True

    def files(self) -> dict[Path, bytes]:
        return {}

    def enable(self) -> None:
        """There is nothing to register with."""

    def disable(self) -> None:
        self.stop()

    def enabled(self) -> bool:
        return False

    def start(self) -> None:
        launcher = Launcher.current(self._home)
        environment = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
        descriptor = os.open(stderr_file(self._home), os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600)
        with os.fdopen(descriptor, "wb") as stderr:
            self._child = subprocess.Popen(
                launcher.cgctl("daemon"),
                stdin=subprocess.DEVNULL,
                stdout=stderr,
                stderr=stderr,
                cwd="/",
                env=environment | dict(launcher.environment),
                start_new_session=True,
            )

    def stop(self) -> None:
        """End whichever daemon holds this home. What it had not taken in stays in the spool."""
        if not (pid := lock_holder(self._home)):
            return
        with contextlib.suppress(psutil.NoSuchProcess):
            if "daemon" not in psutil.Process(pid).cmdline():
                raise InstallError(
                    f"{self._home.lock} is held, but not by a daemon seen from here. Stop it where it runs."
                )
            process = psutil.Process(pid)
            process.terminate()
            process.resume()  # A stopped process handles no signal.
            if not self._released(STOP_SECONDS):
                process.kill()
        if not self._released(5):
            raise InstallError(
                f"The daemon that holds {self._home.lock} (pid {pid}) did not end. Stop it where it runs."
            )

    def pid(self) -> int:
        if self._child and self._child.poll() is None:
            return self._child.pid
        return lock_holder(self._home)

    def last_words(self) -> str:
        return last_stderr(self._home)

    def _released(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while lock_holder(self._home) and time.monotonic() < deadline:
            time.sleep(0.02)
        return not lock_holder(self._home)


def lock_holder(home: Home) -> int:
    """The pid of this home's daemon, or 0. The number in a lock that nobody holds may by now be anyone's."""
    try:
        with open(home.lock, "rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                # On a full disk the daemon holds the lock, but could not write its pid there.
                return int(lock.read().strip() or control.send(requests.Status(), 2, home)["daemon"]["pid"])
    except (OSError, ValueError, control.DaemonDown, control.Refused):
        pass
    return 0
