"""`cgctl start`, `stop`, `restart` and `logs`: the same under systemd, under launchd and with neither."""

import contextlib
import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import click

from context_graph.daemon.cgctl.console import reporting, say, warn
from context_graph.daemon.install import supervisor
from context_graph.daemon.install.detached import lock_holder
from context_graph.shm.home import Home

FOLLOW_SECONDS = 0.2


@click.command()
def start() -> None:
    """Start the daemon in the background, through its service if one is installed.

    \b
    Examples:
      cgctl start
      cgctl start && cgctl status
    """
    home = Home()
    with reporting():
        if pid := supervisor.running_pid(home):
            say(f"The daemon is already running (pid {pid}).")
            return
        manager = supervisor.installed_manager(home)
        say(f"The daemon is running (pid {supervisor.start(home, manager)}, {manager.name}).")
    _warn_if_waiting()


@click.command()
def stop() -> None:
    """Stop the daemon. Until it is back no rule is checked, and hooks keep their events.

    \b
    Examples:
      cgctl stop        an installed service starts again at the next login
    """
    home = Home()
    with reporting():
        was_running = lock_holder(home)
        supervisor.stop(home, supervisor.installed_manager(home))
    say("The daemon has stopped." if was_running else "The daemon was not running.")
    warn(supervisor.out_of_reach(home))


@click.command()
def restart() -> None:
    """Stop the daemon if it runs, and start it. No event is lost.

    \b
    Examples:
      cgctl restart     after an upgrade; a saved config needs none
    """
    home = Home()
    with reporting():
        manager = supervisor.installed_manager(home)
        supervisor.stop(home, manager)
        say(f"The daemon is running (pid {supervisor.start(home, manager)}, {manager.name}).")
    _warn_if_waiting()


@click.command()
@click.option("--lines", "-n", type=click.IntRange(min=0), default=50, show_default=True, help="How many to show.")
@click.option("--follow", "-f", is_flag=True, help="Keep showing lines as they come.")
def logs(lines: int, follow: bool) -> None:
    """Show the end of the daemon's log.

    \b
    Examples:
      cgctl logs -n 200
      cgctl logs --follow
    """
    home = Home()
    log = Tail(Path(home.log))
    latest = deque([*Tail(Path(f"{home.log}.1")).news(), *log.news()], maxlen=lines)
    if not Path(home.log).exists():
        latest.extend(supervisor.installed_manager(home).last_words().splitlines())
        click.echo(f"There is no log at {home.log} yet. `cgctl start` starts the daemon.", err=True)
    for line in latest:
        say(line)
    with contextlib.suppress(KeyboardInterrupt):
        while follow:
            time.sleep(FOLLOW_SECONDS)
            for line in log.news():
                say(line)


def _warn_if_waiting() -> None:
    if (status := supervisor.daemon_status()) and not status["store"]["ok"]:
        warn(status["problems"][:1])


class Tail:
    """The whole lines that a file has gained, across rotations."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._inode = self._offset = 0

    def news(self) -> Iterator[str]:
        try:
            current = self._path.stat()
        except FileNotFoundError:
            return
        if current.st_ino != self._inode:
            yield from self._read(Path(f"{self._path}.1"))
        if current.st_ino != self._inode or current.st_size < self._offset:
            self._inode, self._offset = current.st_ino, 0
        yield from self._read(self._path)

    def _read(self, path: Path) -> Iterator[str]:
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            if os.fstat(file.fileno()).st_ino == self._inode:
                file.seek(self._offset)
                for line in file:
                    if line.endswith(b"\n"):
                        self._offset += len(line)
                        yield line[:-1].decode(errors="replace")
