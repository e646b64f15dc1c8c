"""From the bytes of a hook's stdin to events."""

import json
import re
from collections.abc import Container
from typing import Any

import msgspec

from context_graph.daemon.clients._fields import NAME_LIMIT, PATH_LIMIT, Place, name_at, text_at
from context_graph.daemon.clients.claude._calls import read_call
from context_graph.daemon.events._event import Event
from context_graph.daemon.events._excerpts import excerpt
from context_graph.daemon.events._redact import Redactor
from context_graph.daemon.events._terms import terms_of

MAX_DEPTH = 100
MAX_BATCH = 200
# A long prompt is mostly something pasted, with the request before or after it.
PROMPT_HEAD, PROMPT_TAIL = 6000, 2000

# What the client sends as a prompt although the user did not write it.
NOT_THE_USER = (
    "<task-notification>",
    "<bash-notification>",
    "<agent-notification>",
    "<teammate-message",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
    "[context-graph]",
    "Stop hook feedback:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
)
# What the client or an editor puts before the user's words.
PREAMBLES = ("system-reminder", "ide_opened_file", "ide_selection")

_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"the payload is nested more than {MAX_DEPTH} levels deep"


class PayloadError(ValueError):
    """A payload that cannot be read. The message names the cause, and quotes nothing of the payload."""


def decode_payload(data: bytes) -> dict[str, Any]:
    try:
        try:
            payload = msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            payload = _decode_leniently(data)
    except RecursionError:
        raise PayloadError(_TOO_DEEP) from None
    if not isinstance(payload, dict):
        raise PayloadError("the payload is not a JSON object")
    if data.count(b"{") + data.count(b"[") > MAX_DEPTH:
        _refuse_deep(payload)
    return payload


def _decode_leniently(data: bytes) -> object:
    text = data.decode("utf-8-sig", "replace").strip()
    if not text:
        raise PayloadError("the payload is empty")
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if not text.startswith("{"):
            raise PayloadError("the payload is not a JSON object") from None
        if error.pos >= len(text) or error.msg.startswith("Unterminated") or not text.endswith("}"):
            raise PayloadError(f"the payload is cut short after {len(data):,} bytes") from None
        raise PayloadError(f"the payload is not valid JSON at character {error.pos:,}: {error.msg}") from None
    except ValueError:
        raise PayloadError("the payload holds a number that is too long") from None
    # The client cuts strings in the middle of a surrogate pair, and half a pair cannot be encoded again.
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _refuse_deep(payload: dict[str, Any]) -> None:
    level: list[Any] = [payload]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise PayloadError(_TOO_DEEP)


def read_events(
    payload: dict[str, Any], at: float, project: str, redact: Redactor, seen: Container[str] = ()
) -> list[Event]:
    """One event, or for a batch one for each new call. A call whose id is in `seen` is left out of its event."""
    for key in ("hook_event_name", "session_id"):
        if not text_at(payload, key):
            raise PayloadError(f"the payload has no {key}")
    # Ids and the transcript's path are keys, which the client makes up: redacted, they would find nothing.
    event = Event(
        name=payload["hook_event_name"][:NAME_LIMIT],
        session_id=payload["session_id"][:NAME_LIMIT],
        at=at,
        agent_id=text_at(payload, "agent_id")[:NAME_LIMIT],
        project=project,
        transcript_path=text_at(payload, "transcript_path")[:PATH_LIMIT],
        source=next((name_at(payload, key, redact) for key in ("source", "reason", "trigger") if key in payload), ""),
    )
    if event.name in ("UserPromptSubmit", "SubagentStart"):
        return [with_prompt(event, text_at(payload, "prompt"), redact)]
    if event.name == "PostToolBatch" and isinstance(batch := payload.get("tool_calls"), list):
        event.batch = [name[:NAME_LIMIT] for raw in batch[:MAX_BATCH] if (name := text_at(raw, "tool_use_id"))]
    if not (calls := _new_calls(payload, seen)):
        return [event]
    place = Place(text_at(payload, "cwd")[: 4 * PATH_LIMIT], project)
    failed, unannounced = event.name == "PostToolUseFailure", event.name == "PostToolBatch"
    return [msgspec.structs.replace(event, call=read_call(raw, failed, place, redact, unannounced)) for raw in calls]


def _new_calls(payload: dict[str, Any], seen: Container[str]) -> list[dict[str, Any]]:
    name, batch = payload["hook_event_name"], payload.get("tool_calls")
    if name in ("PostToolUse", "PostToolUseFailure"):
        batch = [payload]
    elif name != "PostToolBatch" or not isinstance(batch, list):
        return []
    calls: dict[str | int, dict[str, Any]] = {}
    for number, raw in enumerate(batch[:MAX_BATCH]):
        call_id = text_at(raw, "tool_use_id")[:NAME_LIMIT]
        if isinstance(raw, dict) and not (call_id and call_id in seen):
            calls.setdefault(call_id or number, raw)
    return list(calls.values())


def with_prompt(event: Event, text: str, redact: Redactor) -> Event:
    """A copy of the event with this prompt, or with none if the words are not the user's."""
    text = _without_preambles(text.strip())
    prompt = "" if text.startswith(NOT_THE_USER) else excerpt(text, redact, PROMPT_HEAD, PROMPT_TAIL)
    return msgspec.structs.replace(event, prompt=prompt, prompt_terms=terms_of(prompt))


def _without_preambles(text: str) -> str:
    for _ in range(8):
        tag = next((tag for tag in PREAMBLES if text.startswith(f"<{tag}>")), None)
        if tag is None:
            break
        text = text.partition(f"</{tag}>")[2].lstrip()
    return text
