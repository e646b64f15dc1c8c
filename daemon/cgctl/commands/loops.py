"""`cgctl loops` and `cgctl slo`: whether feedback loops close, and whether nudges do any good."""

import sys
import textwrap
import time
from typing import Any

import click

from context_graph.daemon.cgctl.spans import seconds_in
from context_graph.daemon.cgctl.views.loop_outcomes import PHASES, clock, duration, fate, phase_times
from context_graph.daemon.cgctl.views.output import count, emit_json, json_option, paint, plain, table
from context_graph.daemon.control import replies, requests
from context_graph.daemon.control.client import send
from context_graph.daemon.text.ids import short_id

VERDICTS = {
    "faster": "Agents recover faster with a nudge.",
    "slower": "Agents recover more slowly with a nudge.",
    "no clear difference": "There is no clear difference.",
}


@click.command()
@click.option(
    "--window",
    default="24h",
    show_default=True,
    metavar="TIME",
    callback=lambda _context, _option, text: seconds_in(text),
    help="How far back the counts and latencies look: 90s, 15m, 24h, 7d.",
)
@json_option
def loops(window: float, as_json: bool) -> None:
    """Show whether feedback loops close, and whether nudges help.

    A loop closes when a nudge was delivered and the agent's later calls cleared the finding.

    \b
    Examples:
      cgctl loops
      cgctl loops --window 30d --json | jq .closure_rate
    """
    report = send(requests.Loops(window_seconds=window))
    if as_json:
        emit_json(report)
        return
    _closure(report)
    _components(report)
    _recent(report["recent"])
    click.echo(paint("\nDo nudges help?", bold=True))
    click.echo(textwrap.fill(_effect(report), 79, break_on_hyphens=False))


@click.command()
@json_option
def slo(as_json: bool) -> None:
    """Check the objectives in the config's [slo] table.

    Exits 1 if one is breached, 3 if the daemon is down, and otherwise 0.

    \b
    Examples:
      cgctl slo || echo "needs attention"
      cgctl slo --json | jq .objectives
    """
    report = send(requests.Slo())
    if as_json:
        emit_json(report)
    elif not report["objectives"]:
        click.echo("No objective is set. `cgctl config` lists them under [slo], such as min_closure_rate = 0.8.")
    else:
        table(
            ("OBJECTIVE", "TARGET", "ACTUAL", f"STATUS, LAST {duration(report['window_seconds'])}"),
            [
                (each["name"], f"{each['target']:g}", _number(each["actual"]), each["status"])
                for each in report["objectives"]
            ],
        )
    sys.exit(int(report["breached"]))


def _closure(report: replies.Loops) -> None:
    begun, closed, timed_out = report["loops_initiated"], report["loops_closed"], report["loops_timed_out"]
    click.echo(paint(f"Loops in the last {duration(report['window'])}", bold=True))
    if begun:
        rest = f"{timed_out:,} timed out, {begun - closed - timed_out:,} open"
        click.echo(f"Closure   {report['closure_rate']:.0%}: {closed:,} of {begun:,} closed, {rest}")
    else:
        click.echo("Closure   no loop to close")
    if closed:
        median, mean, p99 = (duration(report[name]) for name in ("p50_latency", "average_latency", "p99_latency"))
        click.echo(f"Latency   median {median}, mean {mean}, p99 {p99}")
    if patterns := report["pattern_frequency"]:
        click.echo(f"Findings  {', '.join(f'{plain(kind)} {number:,}' for kind, number in patterns.items())}")
    if report["loops_abandoned"]:
        click.echo(f"Left out  {report['loops_abandoned']:,} withheld, muted, interrupted or over before a nudge")


def _components(report: replies.Loops) -> None:
    click.echo()
    table(
        ("COMPONENT", "STAGE", "HEALTH", "CLOSED", "WHY"),
        [
            (
                _short(each["component"]),
                each["lifecycle"].lower(),
                each["status"],
                f"{each['loops_closed']}/{each['loops_initiated']}",
                each["reason"],
            )
            for each in report["components"]
        ],
    )
    for anomaly in report["anomalies"]:
        if anomaly["kind"] != anomaly["status"].lower():  # Poor health is in the table already.
            click.echo(paint(plain(f"! {_short(anomaly['component'])}: {anomaly['message']}"), "yellow"))


def _recent(recent: list[dict[str, Any]]) -> None:
    if not recent:
        return
    click.echo(paint("\nLatest loops", bold=True))
    for loop in recent:
        times = phase_times(loop)
        day = time.strftime("%b %d", time.localtime(times["observe"]))
        click.echo(plain(f"{day}  {_short(loop['cycle']['component'])}  {loop['kind']}, {fate(loop)}"))
        click.echo(paint(" " * 8 + "  ".join(f"{phase} {clock(times[phase])}" for phase in PHASES), "bright_black"))


def _effect(report: replies.Loops) -> str:
    effect = report["effect"]
    groups = f"{effect['treated_count']:,} nudged and {effect['withheld_count']:,} withheld"
    if effect["interval"]:
        low, high = effect["interval"]
        text = (
            f"{VERDICTS[effect['verdict']]} Mean calls to recovery: {effect['treated_mean']:.1f} with and "
            f"{effect['withheld_mean']:.1f} without, a difference of {effect['difference']:+.1f} (95% interval "
            f"{low:+.1f} to {high:+.1f}). From all stored loops that were assigned at random, {groups}, "
            f"each counted up to {effect['horizon']} calls."
        )
    elif report["withhold_share"]:
        text = (
            f"There is too little data: {groups} so far, with {report['withhold_share']:.0%} of nudges withheld. "
            "A verdict needs 20 of each and 10 recoveries."
        )
    else:
        text = (
            "There is too little data. Agents often recover unaided, so a closed loop does not show that its nudge "
            "helped. To find out, set withhold_share = 0.2 under [watch] in the config (`cgctl config --path`): "
            "a random fifth of the nudges is then held back for comparison."
        )
    return text + (f" You marked {count(report['marked_wrong'], 'loop')} wrong." if report["marked_wrong"] else "")


def _short(component: str) -> str:
    return "/".join(short_id(part) for part in component.split("/"))


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"
