"""`cgctl why`: the evidence behind a session's numbers."""

import textwrap
from typing import Any

import click

from context_graph.daemon.cgctl.views.client_names import title_of
from context_graph.daemon.cgctl.views.headline import checks_line, lead
from context_graph.daemon.cgctl.views.loop_outcomes import clock, dream_line
from context_graph.daemon.cgctl.views.output import (
    COLOURS,
    ago,
    clip,
    emit_json,
    json_option,
    paint,
    plain,
    session_option,
)
from context_graph.daemon.cgctl.views.sessions import subject
from context_graph.daemon.clients.known import DEFAULT
from context_graph.daemon.control import replies, requests
from context_graph.daemon.control.client import here, send
from context_graph.daemon.text.ids import short_id

BAR = 10
SHOWN_INTERVENTIONS = 4
_SHOWN_FILES = 20


@click.command()
@click.argument("session", required=False)
@session_option
@json_option
def why(session: str | None, session_id: str | None, as_json: bool) -> None:
    """Show what was said to the agent, and the evidence for it.

    \b
    Examples:
      cgctl why             this project's latest session
      cgctl why 05d6bccf    another, by the start of its id
    """
    report = send(requests.Why(**here(session or session_id)))
    if as_json:
        emit_json(report)
        return
    summary = report["session"]
    state = "live" if summary["live"] else f"ended: {summary['ended']}"
    if summary["headline"]:
        click.echo(f"{'Now' if summary['live'] else 'At its end'}: {lead(summary)}")
    state += f", {title_of(summary['client'])}" if summary["client"] != DEFAULT else ""
    click.echo(plain(f"Session {summary['session_id']} in {summary['project']} ({state}, {ago(summary['last_at'])})"))
    if summary["ic"] is None and not summary["learned"]:
        click.echo(paint("Its hooks have stopped firing, so these numbers are stale.", "yellow"))
    if summary["previous_session_id"]:
        previous = plain(short_id(summary["previous_session_id"]))
        click.echo(f"Follows {previous}, with IC {summary['cross_session_ic']:.2f} across.")
    if summary["muted"]:
        click.echo(f"Muted: {', '.join(summary['muted'])}")
    click.echo(checks_line(summary, files=_SHOWN_FILES))
    _heading("Interventions" if report["interventions"] else "No intervention so far.")
    for sent in report["interventions"][-SHOWN_INTERVENTIONS:]:
        _intervention(sent)
    for agent in report["agents"]:
        if summary["ic"] is None and summary["learned"]:
            click.echo(f"A learned session is not scored. {clip(plain(subject(agent)), 400)}")
        elif agent["calls"] or not agent["agent_id"]:
            _agent(agent)
    if dreams := [dream for dream in report["dreams"] if dream["changes"] or dream["trigger"] == "crisis"]:
        _heading("Dreams")
    for dream in dreams:
        click.echo(plain(f"  {clock(dream['at'])}  {dream_line(dream)}"))


def _agent(agent: replies.Agent) -> None:
    _heading(f"Subagent {plain(agent['agent_id'])}" if agent["agent_id"] else "Main agent")
    status = paint(agent["status"], COLOURS.get(agent["status"]))
    click.echo(
        f"  {'Goal' if agent['goal'] else 'No sure goal'}: {clip(plain(subject(agent)), 400) or 'nothing asked'}"
    )
    click.echo(
        f"  IC {agent['ic']:.2f} ({status}) after {agent['calls']} calls: "
        f"r {agent['r']:.2f}, strain {agent['strain']:.2f}"
    )
    click.echo(
        f"  C {agent['consciousness']:.2f} ({agent['state']}); entropy {agent['entropy']:.2f} "
        f"and coherence {agent['coherence']:.2f} ({agent['quadrant']})\n"
    )
    width = max(len(facet["name"]) for facet in agent["facets"])
    for facet in agent["facets"]:
        filled = round(facet["value"] * BAR)
        bar = paint("█" * filled + "·" * (BAR - filled), "red" if facet["value"] < 0.5 else None)
        told = plain(facet["evidence"]) or paint(facet["explanation"], "bright_black")
        click.echo(f"  {facet['name']:{width}}  {facet['value']:.2f} {bar}  {told}")
    for finding in agent["findings"]:
        click.echo(f"\n  Finding {paint(finding['kind'], bold=True)}: {plain(finding['evidence'])}")


def _intervention(sent: dict[str, Any]) -> None:
    agent = f"subagent {plain(sent['agent_id'])}" if sent.get("agent_id") else "the main agent"
    reader = "you" if sent["response"] in ("escalation", "notice") else agent
    fate = ("delivered" if sent.get("delivered") else "not delivered") + (", marked wrong" if sent.get("wrong") else "")
    click.echo(
        f"  {clock(sent['at'])}  call {sent['call']}, IC {sent['ic']:.2f}: {sent['response']} to {reader} ({fate})"
    )
    click.echo(textwrap.indent(plain(sent["text"], lines=True), "    | "))


def _heading(text: str) -> None:
    click.echo(f"\n{paint(text, bold=True)}")
