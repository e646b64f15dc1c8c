"""From the payloads that `plugin.js` sends to events."""

from collections.abc import Container

from context_graph.daemon.clients.answers import fill_answer
from context_graph.daemon.clients.client import Heading
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import NAME_LIMIT, PATH_LIMIT, Json, Place, name_at, text_at
from context_graph.daemon.clients.opencode.calls import proposal_of, read_call
from context_graph.daemon.clients.prompts import unwrapped, with_words
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.redactor import Redactor

_ARGUMENT = lazy(r'"((?:\\"|[^"])*+)"(?=\n|\Z)')


def heading_of(payload: Json) -> Heading:
    for key in ("hook_event_name", "session_id"):
        if not text_at(payload, key):
            raise PayloadError(f"the payload has no {key}")
    return Heading(
        name=payload["hook_event_name"][:NAME_LIMIT],
        session_id=payload["session_id"][:NAME_LIMIT],
        cwd=text_at(payload, "cwd")[: 4 * PATH_LIMIT],
        source=text_at(payload, "source"),
        agent_id=text_at(payload, "agent_id")[:NAME_LIMIT],
        call=text_at(payload, "tool_use_id")[:NAME_LIMIT],
    )


def read_events(
    payload: Json, at: float, project: str, redact: Redactor, seen: Container[str] = (), scored: bool = True
) -> list[Event]:
    heading = heading_of(payload)
    source = next((name_at(payload, key, redact) for key in ("source", "reason", "error") if key in payload), "")
    event = Event(heading.name, heading.session_id, at, heading.agent_id, project, source=source)
    if event.name in (Occasion.PROMPT, Occasion.SUBAGENT_START):
        event = with_words(event, unwrapped(_unquoted(text_at(payload, "prompt"))), redact)
    elif event.name == Occasion.STOP:
        fill_answer(event, payload, redact)
    elif event.name == Occasion.CALL and not (heading.call and heading.call in seen):
        event.call = read_call(payload, Place(heading.cwd, project), redact, scored)
    return [event]


def proposal_in(payload: Json, project: str) -> Proposal | None:
    return proposal_of(payload, Place(heading_of(payload).cwd, project)) if "tool_name" in payload else None


def _unquoted(prompt: str) -> str:
    """`opencode run` puts quotation marks round an argument with a space in it. What is piped in follows it."""
    found = _ARGUMENT.match(prompt)
    return found[1].replace('\\"', '"') + prompt[found.end() :] if found and " " in found[1] else prompt
