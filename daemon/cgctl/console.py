"""How the set-up commands talk to a person: plain lines, one question, and errors without a traceback."""

import contextlib
import sys
from collections.abc import Iterable, Iterator

import click

from context_graph.daemon.cgctl.views.output import plain
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.shm.home import UnsafeError


def say(text: str) -> None:
    click.echo(plain(text, lines=True))


def warn(problems: Iterable[object]) -> None:
    for problem in problems:
        click.echo(plain(f"Warning: {problem}"), err=True)


def confirm(yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise click.ClickException("Nothing was changed, as there is no terminal to ask on. Pass --yes to go ahead.")
    click.confirm("Go ahead?", abort=True)


@contextlib.contextmanager
def reporting(outcome: str = "") -> Iterator[None]:
    """Turn a failure into one message on stderr. `outcome` says what state it leaves things in."""
    try:
        yield
    except (InstallError, UnsafeError, OSError) as error:
        raise click.ClickException(plain(f"{error} {outcome}".rstrip(), lines=True)) from error
