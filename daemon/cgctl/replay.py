"""`cgctl replay`: recorded sessions through the daemon's own engine, with no daemon and no stored state."""

import json
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from context_graph.daemon.cgctl.output import COLOURS, clip, count, json_option, paint, plain, sparkline
from context_graph.daemon.events._kinds import Occasion

if TYPE_CHECKING:
    from context_graph.daemon.service._playback import Playback

SPARKLINE = 72


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--together", is_flag=True, help="Let the files share one state, in the order given.")
@click.option("--verbose", "-v", is_flag=True, help="List every call, not only those with a finding.")
@json_option
def replay(files: tuple[str, ...], together: bool, verbose: bool, as_json: bool) -> None:
    """Score transcripts or hook payloads, and show the nudges they would have had.

    Files hold one JSON object a line, plain or gzipped. With --json it prints a line for each event.

    \b
    Examples:
      cgctl replay ~/.claude/projects/*/*.jsonl
      cgctl replay --json --together monday.jsonl tuesday.jsonl.gz
    """
    from context_graph.daemon.cgctl.recordings import Unreadable, new_playback, with_progress

    playback, refused = new_playback(), False
    for path in with_progress(files, "Replaying"):
        playback = playback if together else playback.afresh()
        try:
            if as_json:
                sys.stdout.writelines(json.dumps(row) + "\n" for row in _rows(playback, path))
            else:
                _timeline(path, list(_rows(playback, path)), verbose)
        except Unreadable as error:
            error.show()
            refused = True
    sys.exit(refused)


def _rows(playback: "Playback", path: str) -> Iterator[dict[str, Any]]:
    from context_graph.daemon.cgctl.recordings import play

    calls = 0
    for event, effects in play(playback, path):
        moment = effects.moment or playback.standing(event)
        calls += bool(moment.outcome)
        yield {
            "file": path,
            "event": event.name,
            "call": calls,
            "ic": moment.ic,
            "r": moment.r,
            "status": moment.status,
            "findings": moment.findings,
            "nudge": bool(effects.intervention and not effects.notice and event.name != Occasion.STOP),
            "context": effects.context or None,
            "notice": effects.notice or None,
            "session_id": event.session_id,
            "agent_id": event.agent_id or None,
            "summary": moment.summary,
            "outcome": moment.outcome or None,
        }


def _timeline(path: str, rows: list[dict[str, Any]], verbose: bool) -> None:
    calls = [row for row in rows if row["outcome"]]
    values = [row["ic"] for row in calls]
    lowest = f", lowest IC {min(values):.2f}" if values else ""
    nudges = count(sum(row["nudge"] for row in rows), "nudge")
    click.echo(f"{paint(plain(path), bold=True)}: {count(len(calls), 'call')}, {nudges}{lowest}")
    if values:
        click.echo(f"  IC {sparkline(values, SPARKLINE)}")
    last: dict[str | None, tuple[str, list[str]]] = {}
    for row in rows:
        before, now = last.get(row["agent_id"], ("Healthy", [])), (row["status"], row["findings"])
        last[row["agent_id"]] = now
        told = row["notice"] or (row["context"] if row["nudge"] or row["event"] == Occasion.STOP else "")
        if row["event"] == Occasion.PROMPT and row["summary"]:
            click.echo(f"        > {clip(plain(row['summary']), 90)}")
        elif told or (row["outcome"] and (verbose or now != before)):
            status = paint(f"{row['status']:8}", COLOURS.get(row["status"]))
            marks = "".join(f"[{mark}] " for mark in (*["subagent"] * bool(row["agent_id"]), *row["findings"]))
            click.echo(f"  {row['call']:5} {row['ic']:.2f} {status} {marks}{clip(plain(row['summary']), 70)}")
        if told:
            lines = [line for each in plain(told, lines=True).splitlines() for line in textwrap.wrap(each, 100)]
            click.echo(textwrap.indent("\n".join(lines), "        to you | " if row["notice"] else "        | "))
    click.echo()
