"""Overruling the watcher: `mute`, `wrong`, `off` and `on`."""

import difflib
import os

import click

from context_graph.daemon.cgctl.views.output import emit_json, json_option, plain, session_option
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import here, send
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.text.ids import short_id

KINDS = [kind.value for kind in Kind if kind is not Kind.WAITING]
folder_argument = click.argument("folder", type=click.Path(exists=True, file_okay=False), default=".")


@click.command(epilog=f"KIND is one of {', '.join(KINDS)}.")
@click.argument("target", required=False, metavar="[KIND | SESSION]")
@session_option
@click.option("--undo", is_flag=True, help="Let it speak again.")
@json_option
def mute(target: str | None, session_id: str | None, undo: bool, as_json: bool) -> None:
    """Silence a session, or a kind of finding.

    What is muted is still scored and shown.

    \b
    Examples:
      cgctl mute                  this project's latest session
      cgctl mute drift            drift, in every session of this project
      cgctl mute drift -s 05d6    drift, in one session
      cgctl mute --undo drift
    """
    if target and target not in KINDS and (alike := difflib.get_close_matches(target, KINDS, 1, 0.75)):
        raise click.UsageError(f"There is no kind of finding {target!r}. Did you mean {alike[0]}?")
    is_kind = target in KINDS or bool(target and session_id)
    report = send(
        requests.Mute(
            kind=target if target and is_kind else "",
            undo=undo,
            **here(session_id if is_kind else target or session_id),
        )
    )
    if as_json:
        emit_json(report)
        return
    scope = f"session {short_id(report['session_id'])}" if report["session_id"] else report["project"]
    click.echo(plain(f"{'Unmuted' if undo else 'Muted'} {f'{target} in ' if is_kind else ''}{scope}."))


@click.command()
@session_option
@json_option
def wrong(session_id: str | None, as_json: bool) -> None:
    """Mark the last nudge, hint or stop as false, and mute its kind in that session.

    \b
    Example:
      cgctl wrong
    """
    report = send(requests.Wrong(**here(session_id)))
    if as_json:
        emit_json(report)
        return
    nudge = report["nudge"]
    what = nudge["response"] if nudge["response"] in ("stop", "hint") else "nudge"
    if "rule" in nudge["findings"]:
        click.echo(f"Marked the {what} at call {nudge['call']} as wrong. Its rule is not checked in this session now.")
        click.echo("To be rid of that rule for good: cgctl rules drop")
    else:
        click.echo(f"Marked the {what} at call {nudge['call']} as wrong, and muted {', '.join(nudge['findings'])}.")
    click.echo(f"To undo the mute: cgctl mute --undo -s {plain(short_id(report['session_id']))}")


@click.command()
@folder_argument
def off(folder: str) -> None:
    """Leave a project unwatched: nothing is recorded or injected, and no rule is checked.

    \b
    Example:
      cgctl off ~/work/private
    """
    project = send(requests.Switch(off=True, folder=os.path.abspath(folder)))["project"]
    click.echo(plain(f"{project} is not watched. What was stored stays until `cgctl forget --project`."))


@click.command()
@folder_argument
def on(folder: str) -> None:
    """Watch a project again.

    \b
    Example:
      cgctl on
    """
    click.echo(plain(f"{send(requests.Switch(off=False, folder=os.path.abspath(folder)))['project']} is watched."))
