"""`cgctl replay`: recorded sessions through the daemon's own engine, with no daemon and no stored state."""

import json
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from context_graph.daemon.cgctl.views.output import COLOURS, clip, count, json_option, paint, plain, sparkline
from context_graph.daemon.events.kinds import Occasion

if TYPE_CHECKING:
    from context_graph.daemon.ingest.playback import Playback

SPARKLINE = 72


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--together", is_flag=True, help="Let the files share one state, in the order given.")
@click.option("--verbose", "-v", is_flag=True, help="List every call, not only those with a finding.")
@click.option(
    "--rules", type=click.File("rb"), help="Read this as the project's root instruction file, or a .toml as the team's."
)
@click.option("--pin", "pins", multiple=True, metavar="RULE", help="Play as if this rule were pinned.")
@json_option
def replay(
    files: tuple[str, ...],
    together: bool,
    verbose: bool,
    as_json: bool,
    rules: BinaryIO | None = None,
    pins: tuple[str, ...] = (),
) -> None:
    """Score transcripts or hook payloads, and show the nudges and stops they would have had.

    Files hold one JSON object a line, plain or gzipped. With --json it prints a line for each event.

    \b
    Examples:
      cgctl replay ~/.claude/projects/*/*.jsonl
      cgctl replay --json --together monday.jsonl tuesday.jsonl.gz
      cgctl replay --rules CLAUDE.md monday.jsonl
    """
    from context_graph.daemon.cgctl.recordings import Unreadable, new_playback, rules_in, with_progress

    playback, refused = new_playback(), False
    playback.written, playback.pins = rules_in(rules)[0] if rules else (), pins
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
    from context_graph.daemon.engine.records import Response
    from context_graph.daemon.rules.rule import Rule
    from context_graph.daemon.rules.verdict import Ruling

    calls = 0
    for event, effects in play(playback, path):
        moment = effects.moment or playback.standing(event)
        calls += bool(moment.outcome)
        verdict, sent = playback.verdict, effects.intervention
        stop = verdict if verdict and verdict.ruling is Ruling.STOPPED else None
        rule = stop and (stop.rules or [Rule("The agent does not switch the guard off unasked.", "context-graph")])[0]
        yield {
            "file": path,
            "event": event.name,
            "call": calls,
            "ic": moment.ic,
            "r": moment.r,
            "status": moment.status,
            "findings": moment.findings,
            "nudge": bool(sent and sent.response in (Response.NUDGE, Response.BRIEF)),
            "context": effects.context or None,
            "notice": effects.notice or None,
            "session_id": event.session_id,
            "agent_id": event.agent_id or None,
            "summary": moment.summary,
            "outcome": moment.outcome or None,
            "stopped": rule.quoted if rule else None,
            "stopped_by": rule.source if rule else None,
        }


def _timeline(path: str, rows: list[dict[str, Any]], verbose: bool) -> None:
    calls = [row for row in rows if row["outcome"]]
    values = [row["ic"] for row in calls]
    lowest = f", lowest IC {min(values):.2f}" if values else ""
    nudges = count(sum(row["nudge"] for row in rows), "nudge")
    stops = sum(bool(row["stopped"]) for row in calls)
    stopped = f", {count(stops, 'stop')}" if stops else ""
    click.echo(f"{paint(plain(path), bold=True)}: {count(len(calls), 'call')}, {nudges}{stopped}{lowest}")
    if values:
        click.echo(f"  IC {sparkline(values, SPARKLINE)}")
    last: dict[str | None, tuple[str, list[str]]] = {}
    for row in rows:
        before, now = last.get(row["agent_id"], ("Healthy", [])), (row["status"], row["findings"])
        last[row["agent_id"]] = now
        told = row["notice"] or (
            row["context"] if row["nudge"] or row["outcome"] or row["event"] == Occasion.STOP else ""
        )
        if row["event"] == Occasion.PROMPT and row["summary"]:
            click.echo(f"        > {clip(plain(row['summary']), 90)}")
        elif told or (row["outcome"] and (verbose or now != before or row["stopped"])):
            status = paint(f"{row['status']:8}", COLOURS.get(row["status"]))
            who = ["subagent"] if row["agent_id"] else []
            marks = "".join(f"[{mark}] " for mark in (*who, *row["findings"]))
            click.echo(f"  {row['call']:5} {row['ic']:.2f} {status} {marks}{clip(plain(row['summary']), 70)}")
        if row["stopped"] and row["outcome"]:
            click.echo(plain(f"       stopped | {row['stopped_by']}: {row['stopped']}"))
        if told:
            lines = [line for each in plain(told, lines=True).splitlines() for line in textwrap.wrap(each, 100)]
            click.echo(textwrap.indent("\n".join(lines), "        to you | " if row["notice"] else "        | "))
    click.echo()
