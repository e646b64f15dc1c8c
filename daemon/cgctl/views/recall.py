"""How `cgctl recall` shows its results, the turns around one, and the sessions that changed a file."""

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
from context_graph.daemon.control.search import Changers, Excerpt, Found, Turns, Undoing

MEMORIES_BESIDE_RESULTS = 5
WIDEST = 120
LEARN = "`cgctl learn` adds the sessions from before the install."


def show_found(report: Recalled, everywhere: bool) -> None:
    found, memories = msgspec.convert(report, Found), report["memories"]
    for result in found.results:
        _heading(result.at, result.ref, result.client, result.repository if everywhere else "")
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
        click.echo(f"Nothing matches in {_scope(everywhere)}. {LEARN}")


def show_changers(report: dict[str, Any], everywhere: bool) -> None:
    found = msgspec.convert(report, Changers)
    for session in found.sessions:
        where = f"  {session.repository}" if everywhere else ""
        _heading(session.at, session.ref, session.client, count(session.changes, "change") + where)
        for request in session.requests:
            _passage(request)
        click.echo(f"  … and {count(session.left_out, 'more request')}\n" if session.left_out else "")
    if found.incomplete:
        click.echo(plain(found.incomplete), err=True)
    if found.left_out:
        click.echo(
            f"And {count(found.left_out, 'earlier session')}: -n {len(found.sessions) + found.left_out} shows all."
        )
    if found.sessions:
        click.echo(plain(f"To read around a change: cgctl recall --around {shlex.quote(found.sessions[0].ref)}"))
    elif not found.incomplete:
        click.echo(f"No session of {_scope(everywhere)} was seen to change that file. {LEARN}")


def show_turns(report: dict[str, Any]) -> None:
    told = msgspec.convert(report, Turns)
    for turn in told.turns:
        _heading(turn.passages[0].at, turn.passages[0].ref, told.client)
        for excerpt in turn.passages:
            _passage(excerpt)
        _undone(turn.undone)
        click.echo(f"  … and {turn.left_out:,} more in this turn\n" if turn.left_out else "")
    for name, ref in (("Earlier", told.earlier), ("Later", told.later)):
        if ref:
            click.echo(plain(f"{name}: cgctl recall --around {shlex.quote(ref)}"))


def _scope(everywhere: bool) -> str:
    return "any repository" if everywhere else "this repository"


def _heading(at: float, ref: str, client: str, more: str = "") -> None:
    click.echo(f"{paint(_date(at), bold=True)}  {plain(title_of(client))}  {plain(ref)}  {plain(more)}".rstrip())


def _date(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def _passage(excerpt: Excerpt) -> None:
    _labelled(excerpt.kind, excerpt.text, "cyan")
    _undone(excerpt.undone)


def _undone(undone: list[Undoing]) -> None:
    for each in undone:
        _labelled("undone", f"{each.text} See {each.ref}, {_date(each.at)}.", "yellow")


def _labelled(label: str, text: str, colour: str) -> None:
    room = max(40, min(WIDEST, shutil.get_terminal_size((WIDEST, 0)).columns) - 12)
    lines = [
        piece
        for line in text.split("\n")
        for piece in textwrap.wrap(plain(line), room, break_long_words=False, break_on_hyphens=False)
    ]
    click.echo(f"  {paint(f'{label:9}', colour)}" + f"\n{'':11}".join(lines))
