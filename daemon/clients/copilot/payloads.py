"""From the payloads of Copilot's hooks to events."""

from collections.abc import Container

from context_graph.daemon.clients.answers import fill_answer
from context_graph.daemon.clients.client import Heading
from context_graph.daemon.clients.copilot.calls import proposal_of, read_call
from context_graph.daemon.clients.copilot.places import session_in
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import NAME_LIMIT, PATH_LIMIT, Json, Place, milliseconds, name_at, text_at
from context_graph.daemon.clients.prompts import unwrapped, with_words
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import AFTER_CALLS, Occasion
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.excerpts import excerpt

# Our reason for extending a turn comes back as a prompt, and so does autopilot's.
NOT_THE_USER = ("[context-graph]", "You have not yet marked the task as complete")
_OF_A_SUBAGENT = {Occasion.PROMPT.value: Occasion.SUBAGENT_START, Occasion.STOP.value: Occasion.SUBAGENT_STOP}


def is_payload(payload: Json) -> bool:
    """Each has its time. Few name their transcript, and none a call's id."""
    if "timestamp" not in payload or "tool_use_id" in payload or "tool_response" in payload:
        return False
    return "transcript_path" not in payload or bool(session_in(text_at(payload, "transcript_path")))


def heading_of(payload: Json) -> Heading:
    """A subagent's payload has its own id for the session's."""
    for key in ("hook_event_name", "session_id"):
        if not text_at(payload, key):
            raise PayloadError(f"the payload has no {key}")
    name, session = payload["hook_event_name"][:NAME_LIMIT], payload["session_id"]
    agent, path = text_at(payload, "agent_id"), text_at(payload, "transcript_path")[:PATH_LIMIT]
    if agent:
        name = str(_OF_A_SUBAGENT.get(name, name))
        session = session_in(path) or text_at(payload, "parent_agent_id") or session
    source = text_at(payload, "source")
    return Heading(
        name=name,
        session_id=session[:NAME_LIMIT],
        cwd=text_at(payload, "cwd")[: 4 * PATH_LIMIT],
        source="startup" if source == "new" else source,
        transcript_path=path,
        turn=text_at(payload, "prompt_id")[:NAME_LIMIT],
        automatic=payload.get("automatic") is True,
        agent_id=agent[:NAME_LIMIT],
    )


def time_of(payload: Json) -> int:
    return milliseconds(text_at(payload, "timestamp")) or 0


def read_events(
    payload: Json, at: float, project: str, redact: Redactor, seen: Container[str] = (), scored: bool = True
) -> list[Event]:
    heading = heading_of(payload)
    event = Event(heading.name, heading.session_id, at, heading.agent_id, project, heading.transcript_path)
    event.source = (
        excerpt(heading.source, redact, NAME_LIMIT)
        or name_at(payload, "reason", redact)
        or name_at(payload, "trigger", redact)
    )
    if event.name in (Occasion.PROMPT, Occasion.SUBAGENT_START):
        words = unwrapped(text_at(payload, "prompt"))
        event = with_words(event, "" if heading.automatic or words.startswith(NOT_THE_USER) else words, redact)
    elif event.name == Occasion.STOP:
        fill_answer(event, payload, redact)
    elif event.name in AFTER_CALLS and text_at(payload, "tool_use_id")[:NAME_LIMIT] not in seen:
        event.call = read_call(payload, Place(heading.cwd, project), redact, scored)
    return [event]


def proposal_in(payload: Json, project: str) -> Proposal | None:
    return proposal_of(payload, Place(heading_of(payload).cwd, project)) if "tool_name" in payload else None
