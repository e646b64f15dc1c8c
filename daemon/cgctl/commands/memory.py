"""Seeing and editing what is remembered: `brief`, `dream`, `pin`, `unpin`, `goal` and `sessions`."""

import click

from context_graph.daemon.cgctl.views.output import emit_json, json_option, plain, session_option
from context_graph.daemon.cgctl.views.sessions import session_table
from context_graph.daemon.control import replies, requests
from context_graph.daemon.control.client import here, send
from context_graph.daemon.secrets.text import MARK
from context_graph.daemon.text.ids import short_id

TRIGGERS = ("manual", "compact", "resume", "fork", "startup", "clear", "subagent")


@click.command()
@click.option("--for", "trigger", type=click.Choice(TRIGGERS), default="manual", help="As it would be at this moment.")
@session_option
@json_option
def brief(trigger: requests.Trigger, session_id: str | None, as_json: bool) -> None:
    """Show the brief that would be injected now.

    \b
    Examples:
      cgctl brief
      cgctl brief --for startup
    """
    report = send(requests.Brief(trigger=trigger, **here(session_id)))
    if as_json:
        emit_json(report)
    elif report["brief"]:
        click.echo(plain(report["brief"], lines=True))
    else:
        click.echo(plain(f"Nothing would be injected for {report['project']}."), err=True)


@click.command()
@click.option("--phase", type=click.Choice(("nrem", "rem", "full_cycle")), default="full_cycle", show_default=True)
@click.option("--rationale", default="", metavar="TEXT", help="Why, for the record.")
@click.option("--force", is_flag=True, help="Even if nothing has happened since the last dream.")
@session_option
@json_option
def dream(phase: requests.Phase, rationale: str, force: bool, session_id: str | None, as_json: bool) -> None:
    """Consolidate a session into its project's memory now.

    \b
    Examples:
      cgctl dream
      cgctl dream --phase rem     only look the last failure up
    """
    report = send(requests.Dream(phase=phase, rationale=rationale, force=force, **here(session_id)))
    name = plain(short_id(report["session_id"]))
    if as_json:
        emit_json(report)
    elif not report["dream"]:
        click.echo(f"Session {name} has done nothing since its last dream. --force dreams anyway.")
    else:
        click.echo(f"Session {name} dreamt ({phase}).")
        for line in filter(None, [*(report["dream"]["changes"] or ["Nothing changed."]), report["dream"]["recalled"]]):
            click.echo(f"  {plain(line)}")


@click.command()
@click.argument("rule", nargs=-1)
@json_option
def pin(rule: tuple[str, ...], as_json: bool) -> None:
    """Pin a rule for every session of this repository, or list the pins.

    \b
    Examples:
      cgctl pin "Never edit files under migrations/."
      cgctl pin
    """
    report = send(requests.Pin(rule=" ".join(rule), **here()))
    _show_pins(report, as_json)
    if rule and MARK in "".join(report["pins"][-1:]):
        click.echo("A part of that rule looks like a secret, so it is not checked. Reword it.", err=True)


@click.command()
@click.argument("rule", nargs=-1, required=True)
@json_option
def unpin(rule: tuple[str, ...], as_json: bool) -> None:
    """Remove a pinned rule, by its number or some of its words.

    \b
    Examples:
      cgctl unpin 2
      cgctl unpin migrations
    """
    _show_pins(send(requests.Unpin(rule=" ".join(rule), **here())), as_json)


@click.command()
@click.argument("text", nargs=-1)
@session_option
@json_option
def goal(text: tuple[str, ...], session_id: str | None, as_json: bool) -> None:
    """Show a session's goal, or set it.

    \b
    Examples:
      cgctl goal
      cgctl goal "Move the billing tests to pytest"
    """
    report = send(requests.Goal(text=" ".join(text), **here(session_id)))
    if as_json:
        emit_json(report)
    else:
        asked = "".join(f"\n  {plain(text)}" for text in report["requests"])
        unsure = f"No goal is sure. The latest requests, oldest first:{asked}" if asked else "No goal is known."
        click.echo(plain(report["goal"], lines=True) or unsure)


@click.command()
@click.option("--all", "everywhere", is_flag=True, help="Of every project.")
@click.option("--limit", "-n", type=click.IntRange(1), default=20, show_default=True, metavar="N")
@json_option
def sessions(everywhere: bool, limit: int, as_json: bool) -> None:
    """List this project's stored sessions, newest first.

    \b
    Example:
      cgctl sessions --all -n 50
    """
    found = send(requests.Sessions(everywhere=everywhere, limit=limit, **here()))
    if as_json:
        emit_json(found)
    elif found:
        session_table(found)
    else:
        click.echo("No session is stored." if everywhere else "No session is stored for this project. Try --all.")


def _show_pins(report: replies.Pins, as_json: bool) -> None:
    if as_json:
        emit_json(report)
        return
    click.echo(plain(f"{'Pinned' if report['pins'] else 'No rule is pinned'} in {report['repository']}"))
    for number, rule in enumerate(report["pins"], 1):
        click.echo(f"{number:3}. {plain(rule)}")
