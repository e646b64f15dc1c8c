"""From the payloads of Codex's hooks to events."""

from collections.abc import Container

from context_graph.daemon.clients.answers import fill_answer
from context_graph.daemon.clients.client import Heading
from context_graph.daemon.clients.codex.calls import id_of, proposal_of, read_call
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import NAME_LIMIT, PATH_LIMIT, Json, Place, name_at, text_at
from context_graph.daemon.clients.patches import PATCH
from context_graph.daemon.clients.prompts import unwrapped, with_words
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.secrets.redactor import Redactor

NOT_THE_USER = ("[context-graph]", "# AGENTS.md instructions")
# The editor extension puts what is open before this heading.
REQUEST_HEADING = "## My request for Codex:"


def is_payload(payload: Json) -> bool:
    return "/rollout-" in text_at(payload, "transcript_path") or payload.get("tool_name") == PATCH


def heading_of(payload: Json) -> Heading:
    for key in ("hook_event_name", "session_id"):
        if not text_at(payload, key):
            raise PayloadError(f"the payload has no {key}")
    return Heading(
        name=payload["hook_event_name"][:NAME_LIMIT],
        session_id=payload["session_id"][:NAME_LIMIT],
        cwd=text_at(payload, "cwd")[: 4 * PATH_LIMIT],
        source=text_at(payload, "source"),
        # A subagent's hooks name its own transcript, and the last of them does so under another key.
        transcript_path=(text_at(payload, "agent_transcript_path") or text_at(payload, "transcript_path"))[:PATH_LIMIT],
        turn=text_at(payload, "turn_id")[:NAME_LIMIT] if payload["hook_event_name"] == Occasion.PROMPT else "",
        rewinds=text_at(payload, "rewinds"),
        agent_id=text_at(payload, "agent_id")[:NAME_LIMIT],
        call=id_of(payload)[:NAME_LIMIT],
    )


def read_events(
    payload: Json, at: float, project: str, redact: Redactor, seen: Container[str] = (), scored: bool = True
) -> list[Event]:
    heading = heading_of(payload)
    source = next((name_at(payload, key, redact) for key in ("source", "reason", "trigger") if key in payload), "")
    transcript = "" if heading.agent_id else heading.transcript_path  # An event has only the session's.
    event = Event(heading.name, heading.session_id, at, heading.agent_id, project, transcript, source)
    if event.name in (Occasion.PROMPT, Occasion.SUBAGENT_START):
        words = unwrapped(text_at(payload, "prompt").rpartition(REQUEST_HEADING)[2])
        event = with_words(event, "" if words.startswith(NOT_THE_USER) else words, redact)
    elif event.name == Occasion.STOP:
        fill_answer(event, payload, redact)
    elif event.name == Occasion.CALL and not (heading.call and heading.call in seen):
        event.call = read_call(payload, Place(heading.cwd, project), redact, scored)
    return [event]


def proposal_in(payload: Json, project: str) -> Proposal | None:
    return proposal_of(payload, Place(heading_of(payload).cwd, project)) if "tool_name" in payload else None
