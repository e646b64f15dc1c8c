"""From the payloads of Claude Code's hooks to events."""

from collections.abc import Container

import msgspec

from context_graph.daemon.clients.answers import fill_answer
from context_graph.daemon.clients.claude.calls import proposal_of, read_call
from context_graph.daemon.clients.claude.hooks import HOOKS
from context_graph.daemon.clients.claude.speakers import users_words
from context_graph.daemon.clients.client import Heading
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import (
    NAME_LIMIT,
    PATH_LIMIT,
    Json,
    Place,
    name_at,
    object_at,
    objects_at,
    text_at,
)
from context_graph.daemon.clients.prompts import with_words
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.excerpts import digest

MAX_BATCH, MAX_SCHEDULED = 200, 50
# These have the client send their `prompt` later, as if the user had typed it.
SCHEDULERS = ("CronCreate", "ScheduleWakeup")


def heading_of(payload: Json) -> Heading:
    for key in ("hook_event_name", "session_id"):
        if not text_at(payload, key):
            raise PayloadError(f"the payload has no {key}")
    name, idle = payload["hook_event_name"][:NAME_LIMIT], payload.get("seconds_since_last_response")
    # Ids and the transcript's path are keys, which the client makes up: redacted, they would find nothing.
    return Heading(
        name=(HOOKS[name].occasion or name) if name in HOOKS else name,
        session_id=payload["session_id"][:NAME_LIMIT],
        cwd=text_at(payload, "cwd")[: 4 * PATH_LIMIT],
        source=text_at(payload, "source"),
        transcript_path=text_at(payload, "transcript_path")[:PATH_LIMIT],
        turn=text_at(payload, "prompt_id")[:NAME_LIMIT],
        rewinds=text_at(payload, "rewinds"),
        agent_id=text_at(payload, "agent_id")[:NAME_LIMIT],
        automatic=payload.get("automatic") is True,
        prompt_digest=_prompt_digest(payload) if "prompt" in payload else 0,
        idle=idle if isinstance(idle, int | float) and abs(idle) < 1e12 else None,
    )


def read_events(
    payload: Json, at: float, project: str, redact: Redactor, seen: Container[str] = (), scored: bool = True
) -> list[Event]:
    """One event, or for a batch one for each new call. A call whose id is in `seen` is left out of its event."""
    heading = heading_of(payload)
    event = Event(
        name=str(heading.name),
        session_id=heading.session_id,
        at=at,
        agent_id=heading.agent_id,
        project=project,
        transcript_path=heading.transcript_path,
        source=next((name_at(payload, key, redact) for key in ("source", "reason", "trigger") if key in payload), ""),
    )
    calls = []
    if event.name in (Occasion.PROMPT, Occasion.SUBAGENT_START) and not heading.automatic:
        event = with_prompt(event, text_at(payload, "prompt"), redact)
    elif event.name == Occasion.STOP:
        _read_stop(event, payload, redact)
    elif event.name == Occasion.HALT:
        event.source = name_at(payload, "error", redact)
    elif event.name in (Occasion.CALL, Occasion.FAILED_CALL):
        calls = [payload]
        if payload.get("alone") is True:
            event.batch = [text_at(payload, "tool_use_id")[:NAME_LIMIT]]
        if payload.get("tool_name") in SCHEDULERS:
            event.scheduled = [_prompt_digest(object_at(payload, "tool_input"))]
    elif event.name == Occasion.BATCH:
        entries = objects_at(payload, "tool_calls")[:MAX_BATCH]
        event.batch = [name[:NAME_LIMIT] for raw in entries if (name := text_at(raw, "tool_use_id"))]
        calls = [raw for raw in entries if raw.keys() != {"tool_use_id"}]  # A transcript's batch only names its calls.
    place = Place(heading.cwd, project)
    failed, unannounced = event.name == Occasion.FAILED_CALL, event.name == Occasion.BATCH
    read = [read_call(raw, failed, place, redact, unannounced, scored) for raw in _new(calls, seen)]
    return [msgspec.structs.replace(event, call=call) for call in read] or [event]


def proposal_in(payload: Json, project: str) -> Proposal | None:
    return proposal_of(payload, Place(heading_of(payload).cwd, project)) if "tool_name" in payload else None


def entry_in(payload: Json, tool_use_id: str) -> Json:
    entries = objects_at(payload, "tool_calls")[:MAX_BATCH]
    return next(({**payload, **raw} for raw in entries if raw.get("tool_use_id") == tool_use_id), payload)


def with_prompt(event: Event, text: str, redact: Redactor) -> Event:
    """A copy of the event with this prompt, or with none if the words are not the user's."""
    return with_words(event, users_words(text), redact)


def _read_stop(event: Event, payload: Json, redact: Redactor) -> None:
    fill_answer(event, payload, redact)
    event.scheduled = [_prompt_digest(cron) for cron in objects_at(payload, "session_crons")[:MAX_SCHEDULED]]
    if any(task.get("status") == "running" for task in objects_at(payload, "background_tasks")):
        event.source = "background"


def _prompt_digest(holder: Json) -> int:
    return digest(prompt.strip()) if (prompt := text_at(holder, "prompt")) else 0


def _new(calls: list[Json], seen: Container[str]) -> list[Json]:
    new: dict[str | int, Json] = {}
    for number, raw in enumerate(calls):
        call_id = text_at(raw, "tool_use_id")[:NAME_LIMIT]
        if not (call_id and call_id in seen):
            new.setdefault(call_id or number, raw)
    return list(new.values())
