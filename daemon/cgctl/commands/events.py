"""`cgctl events`: prompts, calls, nudges, loops and dreams, a line each."""

import json
import shutil
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from context_graph.daemon.cgctl.views.loop_outcomes import clock, dream_line, fate, last_moved
from context_graph.daemon.cgctl.views.output import COLOURS, clip, paint, plain, session_option
from context_graph.daemon.control import client as control
from context_graph.daemon.control import requests
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.text.ids import short_id

PATIENCE = 20.0  # The daemon sends a sign of life every five seconds.
RETRY_SECONDS = 0.5
SUMMARY_COLUMN = 34


@click.command()
@click.option("--follow", "-f", is_flag=True, help="Print new events as they happen: of all sessions, or of --session.")
@click.option("--lines", "-n", type=click.IntRange(1), default=30, show_default=True, help="How many past events.")
@session_option
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each.")
def events(follow: bool, lines: int, session_id: str | None, as_json: bool) -> None:
    """List a session's latest events, or follow all sessions live.

    \b
    Examples:
      cgctl events -n 100
      cgctl events --follow
      cgctl events --follow --json | jq 'select(.intervention)'
    """
    with suppress(KeyboardInterrupt):
        for item in _live(session_id) if follow else _past(session_id, lines):
            if as_json:
                click.echo(json.dumps(item))
            elif not _is_empty(item) and (describe := DESCRIBERS.get(item["type"])):
                click.echo(describe(item))


def _is_empty(item: dict[str, Any]) -> bool:
    """The end of a batch, a notification, a dream that changed nothing."""
    if item["type"] == "moment":
        return item["event"] in (Occasion.BATCH, Occasion.PROMPT) and not (item["summary"] or item["intervention"])
    return item["type"] == "dream" and not item["changes"] and item["trigger"] != "crisis"


def _past(session_id: str | None, limit: int) -> list[dict[str, Any]]:
    timeline = control.send(requests.Timeline(limit=limit, **control.here(session_id)))
    moments = [{"type": "moment", **moment} for moment in timeline["moments"]]
    since = min((moment["at"] for moment in moments), default=0) if len(moments) == limit else 0
    others = [{"type": kinds[:-1], **each} for kinds in ("loops", "dreams") for each in timeline[kinds]]
    waiting, merged = sorted((each for each in others if _time(each) >= since), key=_time), []
    for moment in moments:  # These keep the order of the log, which holds even if the clock stepped back.
        while waiting and _time(waiting[0]) < _time(moment):
            merged.append(waiting.pop(0))
        merged.append(moment)
    return merged + waiting


def _live(session_id: str | None) -> Iterator[dict[str, Any]]:
    """The daemon must be there at first. Afterwards its restarts are waited out."""
    connected = ever = False
    while True:
        try:
            for item in control.stream(requests.Events(session_id=session_id or ""), PATIENCE):
                if not connected:
                    click.echo("Following again." if ever else "Following. Ctrl-C ends it.", err=True)
                    connected = ever = True
                if item["type"] != "alive":
                    yield item
        except control.DaemonDown:
            if not ever:
                raise
            if connected:
                click.echo("The daemon has gone. Waiting for it; events until then are not shown.", err=True)
            connected = False
            time.sleep(RETRY_SECONDS)


def _moment(moment: dict[str, Any]) -> str:
    marks = ["subagent"] if moment["agent_id"] else []
    if moment["outcome"]:
        marks += ([] if moment["outcome"] == "ok" else [moment["outcome"]]) + moment["findings"]
        what = moment["summary"]
    elif moment["event"] == Occasion.PROMPT and moment["summary"]:
        what = f"> {moment['summary']}"
    else:
        what = f"{moment['event']} {moment['summary']}".rstrip()
    score = paint(f"{moment['ic']:.2f} {moment['status']:8}", COLOURS.get(moment["status"]))
    line = _line(moment, score, "".join(f"[{mark}] " for mark in marks) + what)
    if sent := moment["intervention"]:
        paragraphs = plain(sent["text"], lines=True).splitlines()
        text = "\n".join(textwrap.fill(each, _room()) if sys.stdout.isatty() else each for each in paragraphs)
        line += "\n" + textwrap.indent(text, f"{sent['response']} | ".rjust(SUMMARY_COLUMN))
    return line


def _loop(loop: dict[str, Any]) -> str:
    decided = loop["cycle"]["decision"] == "nudge" and fate(loop) == "open"
    return _line(loop, paint(f"{'loop':13}", "cyan"), f"{loop['kind']}, {fate(loop)}{': nudging' * decided}")


def _dream(dream: dict[str, Any]) -> str:
    return _line(dream, paint(f"{'dream':13}", "magenta"), dream_line(dream))


def _missed(gap: dict[str, Any]) -> str:
    return paint(f"! {gap['count']:,} events came too fast and are not shown.", "yellow")


DESCRIBERS = {"moment": _moment, "loop": _loop, "dream": _dream, "missed": _missed}


def _line(item: dict[str, Any], label: str, text: str) -> str:
    text = clip(plain(text), _room()) if sys.stdout.isatty() else plain(text)
    return f"{clock(_time(item))} {plain(short_id(item['session_id'])):8}  {label}  {text}"


def _room() -> int:
    return max(20, shutil.get_terminal_size().columns - SUMMARY_COLUMN)


def _time(item: dict[str, Any]) -> float:
    """To the millisecond, since a loop's times are rounded and it must not sort before the call that moved it."""
    return round(last_moved(item) if item["type"] == "loop" else float(item["at"]), 3)
