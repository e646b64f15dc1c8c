"""The bytes that a hook prints, in the form that the client wants for its event."""

import msgspec

from context_graph.daemon.bounded import note
from context_graph.daemon.clients.client import Answer, Client
from context_graph.daemon.clients.known import client_named
from context_graph.daemon.engine.guard import notice_for, reason_for
from context_graph.daemon.engine.records import Decision, Effects, Receipt
from context_graph.daemon.engine.state import Session
from context_graph.daemon.engine.step import warning_for
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import AFTER_CALLS, Occasion
from context_graph.daemon.identity import CliExitCode, Identity, format_context, format_summary
from context_graph.daemon.ingest import workspace
from context_graph.daemon.rules.rule import why_unchecked
from context_graph.daemon.rules.verdict import Ruling, Verdict
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.health import health_line
from context_graph.daemon.service.notices import tell_notices
from context_graph.shm.inbox import Entry
from context_graph.shm.reply import Reply

_HEARD = (Occasion.START, Occasion.PROMPT, Occasion.PROPOSAL, *AFTER_CALLS)  # The client shows a notice at these.
_LAPSES_AT_ONCE, _MAX_WARNED = 3, 2000
NO_SESSION = "No session has been seen in this project."


def to_hook(core: Core, event: Event, results: list[Effects]) -> Reply:
    session = core.sessions.in_memory(event.session_id)
    is_heard = (results or event.name == Occasion.PROPOSAL) and event.name in _HEARD and session and not session.outer
    lapses = _untold_lapses(core, session) if session and is_heard else []
    is_silent = not (lapses or core.store.notices) and all(effects.is_silent for effects in results)
    if event.name != Occasion.START and is_silent:
        return Reply()
    context = "\n\n".join(effects.context for effects in results if effects.context)
    notices = [effects.notice for effects in results if effects.notice] + lapses
    if event.name == Occasion.START and results:
        notices += tell_notices(core)
        if any(effects.decision is Decision.REPORT_LOSS for effects in results):
            return Reply(stderr=_line("\n".join(notices)), code=CliExitCode.BLOCKING)
    elif results and event.name in (Occasion.PROMPT, *AFTER_CALLS):
        notices += tell_notices(core, only_urgent=True)
    decisions = {effects.decision for effects in results}
    answer = Answer(context, "\n".join(notices), Decision.STOP_CALL in decisions, Decision.EXTEND_TURN in decisions)
    text = client_named(event.client).reply(event.name, answer)
    sent = next((effects.intervention for effects in results if effects.intervention), None)
    receipt = msgspec.json.encode(Receipt(event.session_id, sent.agent_id, sent.id)) if sent else b""
    return Reply(_line(text), _line(results[-1].warning if results else ""), receipt=receipt)


def of_verdict(client: Client, verdict: Verdict) -> Reply:
    """For a call that is judged now and recorded later."""
    stops = verdict.ruling is Ruling.STOPPED
    answer = Answer(reason_for(verdict) if stops else "", notice_for(verdict), stops, False)
    return Reply(_line(client.reply(Occasion.PROPOSAL, answer)))


def look(core: Core, entry: Entry, source: object = None) -> Reply:
    """Answer a command that brought no event, as when a person runs it. Nothing changes."""
    command = entry.fields.get("command")
    if command == "warm-cache":
        core.republish()
    if command not in ("status", "restore-identity", "inject-context", "check-identity"):
        return Reply(_line("pong" if command == "ping" else ""))
    project = workspace.locate(entry.fields.get("project") or entry.fields.get("cwd", "")).project
    name = entry.fields.get("session") or next((each.session_id for each in core.sessions.summaries(project)), "")
    session = core.sessions.session(name)
    if command == "check-identity":
        return Reply(stderr=_line(warning_for(session.main.identity.ic) if session else ""))
    if command == "restore-identity":
        identity = session.main.identity if session and source != "clear" else Identity()
        return Reply(_line(format_summary(identity, health_line(core))))
    return Reply(_line(_state(session, entry.fields.get("format", "verbose" if command == "status" else "standard"))))


def _untold_lapses(core: Core, session: Session) -> list[str]:
    """The rules of this session that cannot be checked, though the user would think so. Each is told once."""
    hard = core.sessions.repository(session.repository).rules.hard
    lapses = [*core.rule_cache.refusals(session), *filter(None, map(why_unchecked, hard))]
    untold = [text for text in dict.fromkeys(lapses) if (session.id, text) not in core.warned]
    for text in untold:
        note(core.warned, (session.id, text), None, _MAX_WARNED)
    more = (
        [f"{len(untold) - _LAPSES_AT_ONCE} more files or rules are not checked."]
        if len(untold) > _LAPSES_AT_ONCE
        else []
    )
    return [f"Context Graph: {text} See `cgctl rules`." for text in untold[:_LAPSES_AT_ONCE] + more]


def _state(session: Session | None, style: str) -> str:
    if session is None:
        compact = style == "compact"
        return (
            "[CONSCIOUSNESS: unknown r=? IC=?]" if compact else f"[System Consciousness]\nState: unknown. {NO_SESSION}"
        )
    agent = session.main
    return format_context(agent.identity, agent.entropy, agent.coherence, style)


def _line(text: str) -> bytes:
    return f"{text}\n".encode(errors="replace") if text else b""
