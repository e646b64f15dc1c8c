"""`cgctl status`."""

import os
import sys
import time
from typing import Any

import click

from context_graph.daemon.cgctl.views.client_names import ANY_CLIENT
from context_graph.daemon.cgctl.views.headline import checks_line, lead
from context_graph.daemon.cgctl.views.output import ago, count, emit_json, json_option, paint, plain, short_path
from context_graph.daemon.cgctl.views.sessions import session_table
from context_graph.daemon.clients.installers import INSTALLERS
from context_graph.daemon.control.client import DaemonDown, Refused, ask, here
from context_graph.daemon.install.problems import hook_problems
from context_graph.daemon.text.ids import short_id
from context_graph.shm import VERSION
from context_graph.shm.home import Home

PATIENCE = 4.0


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the daemon and its sessions.

    Exits 0 if the daemon runs and answers, and 3 if it does not.

    \b
    Examples:
      cgctl status
      cgctl status --json | jq '.sessions[] | select(.ic < 0.7)'
    """
    home, refused = Home(), False
    try:
        report: dict[str, Any] = ask("status", PATIENCE, folder=here()["folder"])
    except (DaemonDown, Refused) as error:
        report = {"daemon": _absent(home, error.message), "sessions": [], "here": None}
        refused = isinstance(error, Refused)
    daemon = report["daemon"]
    daemon["problems"] += hook_problems(home, INSTALLERS)
    if daemon["running"] and daemon["version"] != VERSION:
        daemon["problems"].append(f"The daemon is {daemon['version']} and cgctl is {VERSION}. Run `cgctl restart`.")
    if as_json:
        emit_json(report)
    else:
        _show(report, refused)
    sys.exit(0 if daemon["running"] else DaemonDown.exit_code)


def _absent(home: Home, reason: str) -> dict[str, Any]:
    waiting = len(os.listdir(home.spool)) if os.access(home.spool, os.R_OK) else 0
    dropped = os.path.getsize(home.dropped) if os.path.exists(home.dropped) else 0
    since = os.path.getmtime(home.alive) if os.path.exists(home.alive) else None
    return {
        "running": False,
        "pid": None,
        "down_since": since,
        "spool": {"waiting": waiting},
        "dropped": dropped,
        "unchecked": os.path.getsize(home.unchecked) if os.path.exists(home.unchecked) else 0,
        "problems": [reason],
    }


def _show(report: dict[str, Any], refused: bool) -> None:
    daemon = report["daemon"]
    for each in report["sessions"]:
        if each["live"] and each["headline"]:
            click.echo(
                f"{plain(short_id(each['session_id']))} in {plain(short_path(each['project'], 40))}: {lead(each)}"
            )
    if daemon["running"]:
        totals = [count(daemon[f"{noun}s"], noun) for noun in ("call", "nudge", "dream")]
        totals += [f"{daemon[name]:,} {name.replace('_', ' ')}" for name in ("dropped", "set_aside") if daemon[name]]
        mode = ", observing only" if daemon["mode"] == "observe" else ""
        click.echo(f"Daemon {paint('running', 'green')}{mode}: {daemon['version']}, pid {daemon['pid']}. ", nl=False)
        click.echo(f"So far {', '.join(totals)}.")
    elif refused:
        click.echo(f"Daemon {paint('not answering', 'red')}: every session is unknown.")
    else:
        dropped = f", {daemon['dropped']:,} dropped" if daemon["dropped"] else ""
        waiting = count(daemon["spool"]["waiting"], "event")
        at = daemon["down_since"]
        since = f" since {time.strftime('%Y-%m-%d %H:%M', time.localtime(at))} ({ago(at)})" if at else ""
        click.echo(
            f"Daemon {paint('not running', 'red')}{since}: every session is unknown. {waiting} waiting{dropped}."
        )
    if unchecked := daemon["unchecked"]:
        click.echo(f"{count(unchecked, 'call')} ran unchecked: the daemon was down or slow, or the command unclear.")
    for problem in daemon["problems"]:
        click.echo(paint(f"! {plain(problem)}", "yellow"))
    if report["here"] and report["here"]["off"]:
        click.echo(plain(f"{report['here']['project']} is not watched. `cgctl on` changes that."))
    if report["sessions"]:
        click.echo()
        session_table(report["sessions"])
        worked = [each for each in report["sessions"] if each["live"] and (each["unchecked"] or each["last_check"])]
        if worked:
            click.echo("".join(f"\n{plain(short_id(each['session_id']))}  {checks_line(each)}" for each in worked))
    elif daemon["running"]:
        click.echo(f"No recent session. One appears here when {ANY_CLIENT} starts.")
