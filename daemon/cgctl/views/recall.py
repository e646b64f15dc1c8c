"""How `cgctl recall` shows its results, and the turns around one."""

import shlex
import shutil
import textwrap
import time
from typing import Any

import click
import msgspec

from context_graph.daemon.cgctl.views.client_names import title_of
from context_graph.daemon.cgctl.views.output import ago, count, paint, plain
from context_graph.daemon.control.replies import Recalled
from context_graph.daemon.control.search import Excerpt, Found, Turns

MEMORIES_BESIDE_RESULTS = 5
WIDEST = 120


def show_found(report: Recalled) -> None:
    found, memories = msgspec.convert(report, Found), report["memories"]
    for result in found.results:
        _heading(result.at, result.ref, result.client)
        for excerpt in (result, *result.also):
            _passage(excerpt)
        click.echo()
    for memory in memories[: MEMORIES_BESIDE_RESULTS if found.results else None]:
        click.echo(f"{plain(memory['text'])} ({count(memory['sessions'], 'session')}, {ago(memory['last_seen'])})")
    if found.incomplete:
        click.echo(plain(found.incomplete), err=True)
    if found.results:
        if found.missing_words:
            click.echo(plain(f"No session mentions: {', '.join(found.missing_words)}."))
        click.echo(plain(f"To read around a result: cgctl recall --around {shlex.quote(found.results[0].ref)}"))
    elif not memories and not found.incomplete:
        click.echo("Nothing matches in this repository. `cgctl learn` adds the sessions from before the install.")


def show_turns(report: dict[str, Any]) -> None:
    told = msgspec.convert(report, Turns)
    for turn in told.turns:
        _heading(turn.passages[0].at, turn.passages[0].ref, told.client)
        for excerpt in turn.passages:
            _passage(excerpt)
        click.echo(f"  … and {turn.left_out:,} more in this turn\n" if turn.left_out else "")
    for name, ref in (("Earlier", told.earlier), ("Later", told.later)):
        if ref:
            click.echo(plain(f"{name}: cgctl recall --around {shlex.quote(ref)}"))


def _heading(at: float, ref: str, client: str) -> None:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
    click.echo(f"{paint(when, bold=True)}  {plain(title_of(client))}  {plain(ref)}")


def _passage(excerpt: Excerpt) -> None:
    room = max(40, min(WIDEST, shutil.get_terminal_size((WIDEST, 0)).columns) - 12)
    lines = [
        piece
        for line in excerpt.text.split("\n")
        for piece in textwrap.wrap(plain(line), room, break_long_words=False, break_on_hyphens=False)
    ]
    click.echo(f"  {paint(f'{excerpt.kind:9}', 'cyan')}" + f"\n{'':11}".join(lines))
