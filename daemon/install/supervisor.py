"""Starting, stopping, installing and removing the daemon, the same way under every manager."""

import time
from pathlib import Path

import context_graph.daemon
import context_graph.shm
from context_graph.daemon.control import client as control
from context_graph.daemon.control import replies, requests
from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.detached import Detached, lock_holder
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.launchd import Launchd
from context_graph.daemon.install.manager import Manager
from context_graph.daemon.install.systemd import Systemd
from context_graph.shm.home import Home, ensure_private

START_SECONDS = 60
SPAWN_SECONDS = 2  # How long a manager may take to show a process.


def best_manager(home: Home) -> Manager:
    return next(manager for manager in _managers(home) if manager.available())


def installed_manager(home: Home) -> Manager:
    manager = best_manager(home)
    return manager if all(path.exists() for path in manager.files()) else Detached(home)


def out_of_reach(home: Home) -> list[str]:
    """Each service whose manager cannot be reached from this shell, as under `su` or cron."""
    return [
        f"{manager.name} cannot be reached from here, so it may start {path} again. Repeat this after a login."
        for manager in _managers(home)
        for path in manager.files()
        if path.exists() and not manager.available()
    ]


def stale_files(manager: Manager) -> dict[Path, bytes]:
    return {path: data for path, data in manager.files().items() if jsonfile.read(path) != data}


def daemon_status() -> replies.Daemon | None:
    try:
        return _status_unless_down()
    except control.Refused:
        return None


def start(home: Home, manager: Manager) -> int:
    """Return the pid once the daemon answers. A daemon that does not come up is reported in its own words."""
    ensure_private(home.state)
    began = time.monotonic()
    try:
        manager.start()
    except InstallError as error:
        raise _failure(home, manager, str(error)) from error
    while True:
        try:
            if status := _status_unless_down():
                return status["pid"]
        except control.Refused:
            if stale_files(manager):
                detail = f"The {manager.name} service starts an earlier release."
                raise InstallError(detail, "Run `cgctl install`.") from None
        waited = time.monotonic() - began
        if waited > START_SECONDS or (waited > SPAWN_SECONDS and not manager.pid()):
            raise _failure(home, manager, "")
        time.sleep(0.05)


def running_pid(home: Home) -> int:
    """0 if no daemon holds the home. One that holds it may be just starting, so it gets some time to answer.

    A daemon of an earlier release raises `Refused`, which says how to replace it.
    """
    deadline = time.monotonic() + control.PATIENCE
    while pid := lock_holder(home):
        if _status_unless_down():
            break
        if time.monotonic() > deadline:
            raise InstallError(f"A daemon is running (pid {pid}), but does not answer.", "Run `cgctl restart`.")
        time.sleep(0.05)
    return pid


def stop(home: Home, manager: Manager) -> None:
    manager.stop()
    Detached(home).stop()  # One that was started by hand is unknown to the manager.


def is_current(home: Home, manager: Manager) -> bool:
    """Whether the service is installed as it should be, and is running the code that is on disk now."""
    if stale_files(manager) or (manager.files() and not manager.enabled()):
        return False
    status = daemon_status()
    if not status or status["version"] != context_graph.shm.VERSION or status["pid"] != manager.pid():
        return False
    return not runs_old_code(home)


def runs_old_code(home: Home) -> bool:
    """An upgrade from a clone need not change the version. The daemon wrote its lock when it started."""
    folders = (*context_graph.daemon.__path__, *context_graph.shm.__path__)
    newest = max(file.stat().st_mtime for folder in folders for file in Path(folder).rglob("*.py"))
    return bool(lock_holder(home)) and newest > Path(home.lock).stat().st_mtime


def install(home: Home, manager: Manager) -> int:
    stop(home, installed_manager(home))
    for path, data in stale_files(manager).items():
        jsonfile.write(path, data)
    manager.enable()
    return start(home, manager)


def uninstall(home: Home, manager: Manager) -> None:
    manager.disable()
    Detached(home).stop()
    for path in manager.files():
        path.unlink(missing_ok=True)


def _status_unless_down() -> replies.Daemon | None:
    try:
        return control.send(requests.Status())["daemon"]
    except control.DaemonDown:
        return None


def _managers(home: Home) -> list[Manager]:
    return [Systemd(home), Launchd(home), Detached(home)]


def _failure(home: Home, manager: Manager, cause: str) -> InstallError:
    logged = Path(home.log).read_text(errors="replace").splitlines()[-5:] if Path(home.log).is_file() else []
    parts = ["The daemon did not start.", cause, manager.last_words() or "\n".join(logged), "See `cgctl doctor`."]
    return InstallError("\n".join(filter(None, parts)))
