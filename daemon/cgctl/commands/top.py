"""`cgctl top`: the terminal's modes, keys and signals. `dashboard` draws the picture."""

import os
import select
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import Console

    from context_graph.daemon.cgctl.views.dashboard import Dashboard

ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
PIPED_COLUMNS = 160


@click.command()
@click.option(
    "--interval",
    "-d",
    type=click.FloatRange(0.1, 3600),
    default=1.0,
    show_default=True,
    metavar="SECONDS",
    help="The time between updates.",
)
def top(interval: float) -> None:
    """Watch all sessions live: IC, findings and loop health.

    Press q to quit. Where stdout is no terminal it prints once, and exits 3 if the daemon is down.

    \b
    Examples:
      cgctl top
      cgctl top -d 5
    """
    from rich.console import Console

    from context_graph.daemon.cgctl.views.dashboard import Dashboard
    from context_graph.daemon.control.client import DaemonDown

    console, dashboard = Console(), Dashboard()
    if not sys.stdout.isatty() or console.is_dumb_terminal:
        dashboard.refresh()
        columns = console.width if sys.stdout.isatty() or "COLUMNS" in os.environ else PIPED_COLUMNS
        click.echo("\n".join(line.plain.rstrip() for line in dashboard.lines(columns)))
        sys.exit(0 if dashboard.daemon else DaemonDown.exit_code)
    while _watch(console, dashboard, interval):
        signal.raise_signal(signal.SIGTSTP)  # Now that the terminal is as the shell left it.


def _watch(console: "Console", dashboard: "Dashboard", interval: float) -> bool:
    """Until told to quit, or to suspend, which gives True."""
    from rich.console import Group

    with _signals() as signals, _keys() as keys, console.screen() as screen:
        while True:
            dashboard.refresh()
            screen.update(Group(*dashboard.lines(*console.size)))
            ready = select.select([signals, *keys], [], [], interval)[0]
            if signals in ready:
                caught = os.read(signals, 64)
                if any(number in caught for number in ENDING):
                    return False
                if signal.SIGTSTP in caught:
                    return True
            elif ready and (not (typed := os.read(ready[0], 64)) or b"q" in typed.lower()):
                return False


@contextmanager
def _signals() -> Iterator[int]:
    """A descriptor that yields the number of each signal, so that none cuts a frame or the clean-up short."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    earlier = signal.set_wakeup_fd(writer)
    handlers = {each: signal.signal(each, lambda *_: None) for each in (*ENDING, signal.SIGTSTP, signal.SIGWINCH)}
    try:
        yield reader
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(earlier)
        os.close(reader)
        os.close(writer)


@contextmanager
def _keys() -> Iterator[list[int]]:
    """The keyboard's descriptor, if there is one, giving each key at once and without echo."""
    if not os.isatty(0):
        yield []
        return
    modes = termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)
    try:
        yield [0]
    finally:
        with suppress(termios.error):  # The terminal may have hung up.
            termios.tcsetattr(0, termios.TCSAFLUSH, modes)
