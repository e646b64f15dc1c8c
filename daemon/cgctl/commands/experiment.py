"""`cgctl experiment`: what it costs to look less often."""

import sys
import textwrap
from functools import partial
from typing import Any

import click

from context_graph.daemon.cgctl.spans import seconds_in
from context_graph.daemon.cgctl.views.loop_outcomes import duration
from context_graph.daemon.cgctl.views.output import count, emit_json, json_option, paint, table

SCOPE = "This measures detection only: a replayed agent cannot react to a nudge."
TROUBLES = {
    "recorded_loops": (
        "Recorded loops",
        "One call gives one result, byte for byte, 4 times in 20 calls. It runs from the first repeat to the last.",
    ),
    "planted_loops": ("Planted loops", "After 10 calls of a task, one of them is repeated 20 times."),
    "planted_drift": ("Planted drift", "After 10 calls of a task come 20 calls from a run in another folder."),
}
DEFINITIONS = {
    "Alarm": "At a look, a finding holds and IC is under 0.7.",
    "Caught": "The share of troubles with an alarm while they last.",
    "Delay": "Calls from a trouble's start to that alarm: median and 90th percentile, of those caught.",
    "Flaps": "How often the alarm stops and starts again within one caught trouble.",
    "False alarms": "Alarms that start in runs with no recorded loop. Some may be real trouble of another kind, so "
    "this is an upper bound unless you know that the runs went well.",
}


def _intervals(context: click.Context, option: click.Parameter, text: str) -> list[tuple[float, str]]:
    parts = [part.strip() for part in text.split(",")]
    calls = {part: int(part) for part in parts if part.isdecimal() and len(part) < 10}
    if 0 in calls.values():
        raise click.BadParameter("An interval is at least 1 call.")
    return [(calls[part], "calls") if part in calls else (seconds_in(part), "seconds") for part in parts]


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--intervals",
    default="1,2,5,10,20,1m,5m,15m,1h",
    show_default=True,
    metavar="LIST",
    callback=_intervals,
    help="How often to look: numbers of calls, or times.",
)
@json_option
def experiment(files: tuple[str, ...], intervals: list[tuple[float, str]], as_json: bool) -> None:
    """Compare delay, false alarms and flapping at several observation intervals.

    It replays transcripts or hook payloads, and needs no daemon. It measures detection only, since a replayed agent
    cannot react.

    \b
    Examples:
      cgctl experiment ~/.claude/projects/*/*.jsonl
      cgctl experiment --intervals 1,3,30s --json runs/*.jsonl.gz
    """
    import msgspec

    from context_graph.daemon.cgctl.recordings import Unreadable, new_playback, payloads_of, warn, with_progress
    from context_graph.daemon.cgctl.trials import Experiment, Interval

    def skipped(path: str, number: int, error: Exception) -> None:
        warn(f"{path}: skipped event {number}: {error}")

    trial, refused = Experiment(new_playback()), False
    for path in with_progress(files, "Replaying"):
        try:
            trial.add(payloads_of(path), partial(skipped, path))
        except Unreadable as error:
            error.show()
            refused = True
    if not trial.calls:
        raise click.ClickException("These files hold no tool call, so there is nothing to measure.")
    trial.plant()
    report = {
        "scope": SCOPE,
        "runs": trial.runs,
        "untimed_runs": trial.untimed_runs,
        "calls": trial.calls,
        "calls_without_loop": sum(len(track.alarms) for track in trial.calm),
        "troubles": {name: sum(len(track.troubles) for track in tracks) for name, tracks in trial.troubled.items()},
        "intervals": msgspec.to_builtins([trial.measure(Interval(*each)) for each in intervals]),
    }
    if as_json:
        emit_json(report)
    else:
        _show(report)
    sys.exit(refused)


def _show(report: dict[str, Any]) -> None:
    results = report["intervals"]
    click.echo(f"{count(report['runs'], 'run')}, {count(report['calls'], 'call')}.\n{SCOPE}")
    if report["untimed_runs"]:
        click.echo(f"Events are taken to be 5 s apart in {count(report['untimed_runs'], 'run')} with no times.")
    for name, (title, definition) in TROUBLES.items():
        _heading(f"{title}: {report['troubles'][name] or 'none'}", definition)
        if report["troubles"][name]:
            rows = [(_label(each), *_figures(each["detection"][name])) for each in results]
            table(("LOOK EVERY", "CAUGHT", "DELAY", "P90", "FLAPS"), rows)
    _heading("False alarms", f"In {count(report['calls_without_loop'], 'call')} of runs with no recorded loop.")
    rows = [(_label(each), _cell(each["false_alarms_per_1000_calls"], ".2f")) for each in results]
    table(("LOOK EVERY", "PER 1,000 CALLS"), rows)
    click.echo()
    for term, meaning in DEFINITIONS.items():
        click.echo(textwrap.fill(meaning, 79, initial_indent=f"{term:14}", subsequent_indent=" " * 14))


def _heading(title: str, text: str) -> None:
    click.echo(f"\n{paint(title, bold=True)}\n{textwrap.fill(text, 79)}")


def _label(result: dict[str, Any]) -> str:
    return count(result["length"], "call") if result["unit"] == "calls" else duration(result["length"])


def _figures(detection: dict[str, Any]) -> list[str]:
    styles = {"caught_share": ".0%", "median_delay": "g", "p90_delay": "g", "flaps_per_caught": ".2f"}
    return [_cell(detection[name], style) for name, style in styles.items()]


def _cell(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
