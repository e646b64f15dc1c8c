"""OpenCode's stored messages, as the payloads that `plugin.js` would have sent. `archive.py` makes the records."""

from collections.abc import Iterator

from context_graph.daemon.clients.fields import Json, object_at, objects_at, text_at

SESSION, MESSAGE = "opencode_session", "opencode_message"


def is_record(record: Json) -> bool:
    return record.get("type") in (SESSION, MESSAGE)


class OpenCodeTranscript:
    def __init__(self) -> None:
        self._common: Json = {"session_id": "", "cwd": "", "agent_id": ""}
        self._started = 0
        self._extended = False  # The turn answers words of ours.
        self._by_hand = False  # The next message is a command that the user ran.

    def read(self, record: Json) -> Iterator[Json]:
        for name, at, fields in self._events(record):
            place = fields.get("tool_use_id") or f"{text_at(record, 'id')}:{name}"
            yield {**self._common, "hook_event_name": name, "ts_ms": at or None, "record_id": place, **fields}

    def end(self) -> Iterator[Json]:
        return iter(())

    def _events(self, record: Json) -> Iterator[tuple[str, int, Json]]:
        info, parts = object_at(record, "info"), objects_at(record, "parts")
        if record["type"] == SESSION:
            self._common = {key: text_at(record, key) for key in self._common}
            self._started = _time(record, "created")
            if not self._common["agent_id"]:
                yield "SessionStart", self._started, {"source": "startup"}
        elif _time(info, "created") < self._started:
            return  # A fork begins with copies of its parent's messages.
        elif info.get("role") == "user":
            prompt = _words(parts)
            self._by_hand = any(text_at(part, "text").endswith("executed by the user") for part in parts) and not prompt
            self._extended = prompt.startswith("[context-graph]") if prompt else self._extended
            if prompt and not self._extended:
                name = "SubagentStart" if self._common["agent_id"] else "UserPromptSubmit"
                yield name, _time(info, "created"), {"prompt": prompt}
        elif not self._by_hand:
            yield from _calls(parts)
            ended = _time(info, "completed") or _time(info, "created")
            yield from ((name, ended, fields) for name, fields in self._endings(info, parts))

    def _endings(self, info: Json, parts: list[Json]) -> Iterator[tuple[str, Json]]:
        error, is_summary = text_at(info.get("error"), "name"), info.get("summary") is True
        has_calls = any(part.get("type") == "tool" for part in parts)
        is_last = text_at(info, "finish") not in ("", "tool-calls", "unknown") and not has_calls
        if self._common["agent_id"]:
            if (error or is_last) and not is_summary:
                yield "SubagentStop", {}
        elif error:
            if error != "MessageAbortedError":
                yield "StopFailure", {"error": error}
        elif is_summary and is_last:
            yield "PreCompact", {}
            yield "SessionStart", {"source": "compact"}
        elif is_last:
            yield "Stop", {"last_assistant_message": _words(parts), "stop_hook_active": self._extended}


def _calls(parts: list[Json]) -> Iterator[tuple[str, int, Json]]:
    ended = (part for part in parts if text_at(part.get("state"), "status") in ("completed", "error"))
    for part in sorted(ended, key=lambda part: _time(part["state"], "end")):
        state = part["state"]
        response = {key: state[key] for key in ("output", "error", "time") if key in state}
        response["metadata"] = {key: object_at(state, "metadata").get(key) for key in ("exit", "answers")}
        call = {"tool_name": part.get("tool"), "tool_use_id": text_at(part, "id"), "tool_input": state.get("input")}
        yield "PostToolUse", _time(state, "end"), call | {"tool_response": response}


def _words(parts: list[Json]) -> str:
    written = (part for part in parts if not (part.get("synthetic") or part.get("ignored")))
    return "\n".join(text_at(part, "text") for part in written if part.get("type") == "text")


def _time(holder: Json, key: str) -> int:
    return at if isinstance(at := object_at(holder, "time").get(key), int) else 0
