"""Methods by which the user overrules the watcher, and by which a front other than a hook brings an event."""

from typing import Any

from msgspec import to_builtins

from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.control import replies
from context_graph.daemon.engine import complaints, feedback
from context_graph.daemon.engine.guard import checked_rules, in_full
from context_graph.daemon.engine.records import Loop, Receipt, Response
from context_graph.daemon.engine.state import EVERYTHING, Session
from context_graph.daemon.engine.views import summarise
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.identity import CorruptedIdentity
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods.asking import Asking, RefusalError
from context_graph.daemon.store import schema
from context_graph.daemon.text.ids import short_id

_DISOWNABLE = (Response.NUDGE, Response.EXTENSION, Response.NOTICE, Response.STOP, Response.HINT)


def mute(asking: Asking, kind: str = "", undo: bool = False) -> replies.Muted:
    """With no kind, a session. With a kind, that finding in the project, or in the session if one is named."""
    core = asking.core
    if kind and kind not in list(Kind):
        raise RefusalError(f"There is no finding {kind!r}. The kinds are {', '.join(Kind)}.")
    place = asking.place()
    project = core.sessions.project(place.project)
    in_project = bool(kind) and not asking.where.session_id
    session = asking.find_session() if in_project else asking.session()
    if in_project:
        core.persist()
        with core.remembering(*place):
            project.muted = _toggled(project.muted, kind, undo)
    if session and (undo or not in_project):
        session.own_rules.waived = [] if undo and kind in ("", Kind.RULE) else session.own_rules.waived
        session.muted = [] if undo and not kind else _toggled(session.muted, kind or EVERYTHING, undo)
        core.amend(session)
    return {
        "project": place.project,
        "session_id": session.id if session and not in_project else None,
        "muted_in_project": project.muted,
        "muted_in_session": session.muted if session else [],
    }


def wrong(asking: Asking) -> replies.Disowned:
    core, session = asking.core, asking.session()
    told = (each for each in reversed(session.said.interventions) if each.findings != [Kind.NOT_RERUN])
    sent = next((each for each in told if each.response in _DISOWNABLE), None)
    if sent is None:
        raise RefusalError(f"Session {short_id(session.id)} has had no nudge.")
    for each in session.said.interventions:
        each.wrong = each.wrong or each.loop_id == sent.loop_id
    stops = (stop for agent in session.agents.values() for stop in agent.stops)
    keys = [key for stop in stops if stop.loop.cycle.cycle_id == sent.loop_id for key in stop.keys]
    if sent.response is Response.EXTENSION and Kind.RULE in sent.findings:
        rules = checked_rules(core.sessions, session, core.rule_cache.reading_for(session).checked)
        keys = [rule.key for rule in rules if in_full(rule)[:100] in sent.text]
    session.own_rules.waived = list(dict.fromkeys(session.own_rules.waived + keys))
    session.muted = list(dict.fromkeys(session.muted + [kind for kind in sent.findings if kind != Kind.RULE]))
    core.amend(session, _disowned(core, session, sent.agent_id, sent.loop_id))
    return {"session_id": session.id, "nudge": sent, "muted": session.muted}


def switch(asking: Asking, off: bool) -> replies.Switch:
    core, place = asking.core, asking.place()
    if off:
        for name in list(core.live):
            if (summary := core.sessions.summary(name)) and place.project in (summary.project, summary.repository):
                core.end(name, "switched off")
    core.persist()
    with core.remembering(*place):
        core.sessions.project(place.project).off = off
    if off:
        for summary in core.sessions.summaries():
            if place.project in (summary.project, summary.repository):
                core.publisher.hide(summary)
    return {"project": place.project, "off": off}


def hook(asking: Asking, payload: dict[str, Any], auto_dream: bool = True) -> replies.Taken:
    """Take a hook payload. What would have been printed is returned, and so counts as delivered."""
    core, now = asking.core, asking.core.clock.wall()
    folder = asking.place().project if asking.where.confined else asking.where.folder
    payload = {"cwd": folder, **payload}
    name = payload["session_id"] = payload.get("session_id") or asking.session().id
    if (known := core.sessions.summary(str(name))) and not asking.may_see(known.project):
        raise RefusalError(f"The id {name!r} cannot be used in this project. Give another, or leave it out.")
    fields = {"project": folder} | ({"auto-dream": "1"} if auto_dream else {})
    try:
        event, results = asking.daemon.intake.take_payload(payload, now, fields, awaited=True)
    except PayloadError as error:
        raise RefusalError(f"The event was not taken: {error}.") from error
    session = core.sessions.session(event.session_id)
    if not results or session is None:
        raise RefusalError("The event was not taken: the session is unknown, or its project is off (`cgctl on`).")
    for sent in [effects.intervention for effects in results if effects.intervention]:
        core.confirm(Receipt(session.id, sent.agent_id, sent.id))
    return {
        "session": to_builtins(summarise(session)),
        "context": "\n\n".join(effects.context for effects in results if effects.context),
        "notice": "\n".join(effects.notice for effects in results if effects.notice),
        "dream_triggered": bool(session.dreaming.due),
    }


def _disowned(core: Core, session: Session, agent_id: str, loop_id: str) -> list[Loop]:
    agent = session.agents.get(agent_id)
    if agent and agent.trouble and agent.trouble.loop.cycle.cycle_id == loop_id:
        agent.trouble.loop.wrong = True
        return feedback.give_up(agent, core.clock.wall(), core.config.watch)
    for stop in agent.stops if agent else ():
        if stop.loop.cycle.cycle_id == loop_id:
            stop.loop.wrong = True
            if feedback.is_open(stop.loop):
                stop.loop.cycle = stop.loop.cycle.abandoned(feedback.after(stop.loop, core.clock.wall()))
            return [stop.loop]
    if session.complaint and session.complaint.trouble.loop.cycle.cycle_id == loop_id:
        session.complaint.trouble.loop.wrong = True
        return complaints.close(session, core.clock.wall(), mended=False)
    try:
        loop: Loop | None = core.store.read(schema.LOOP, session.id, loop_id)
    except CorruptedIdentity:
        return []
    if loop:
        loop.wrong = True
    return [loop] if loop else []


def _toggled(kinds: list[str], kind: str, undo: bool) -> list[str]:
    return [each for each in kinds if each != kind] + ([] if undo else [kind])
