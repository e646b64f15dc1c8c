"""Codex's transcripts, as the payloads that its hooks would have had, with the exit codes that those lack.

Current releases record each finished item. Older ones have only what the model asked for and was told.
"""

import json
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from context_graph.daemon.clients.codex.calls import PATCH, SHELL, is_refusal
from context_graph.daemon.clients.fields import Json, milliseconds, object_at, objects_at, seconds_at, text_at
from context_graph.daemon.lazy import lazy

MAX_OPEN_CALLS = 256

_TYPES = ("session_meta", "event_msg", "response_item", "turn_context", "compacted")
_SHELLS = ("exec_command", "shell", "shell_command")
_ENDED = lazy(r"(?s).{0,200}?(?:Process exited with code|Exit code:) (-?\d{1,9})\n(?:.{0,200}?Output:\n)?(.*)")
_RUNNING = lazy(r"(?s).{0,200}?Process running with session")


def is_record(record: Json) -> bool:
    return record.get("type") in _TYPES and isinstance(record.get("payload"), dict)


def calls_run(records: Iterable[Json]) -> set[str]:
    items = (object_at(object_at(record, "payload"), "item") for record in records)
    return {text_at(item, "id") for item in items if item.get("type") == "CommandExecution"}


class CodexTranscript:
    def __init__(self) -> None:
        self._common: Json = {"session_id": "", "cwd": "", "attended": False}
        self._asked: dict[str, Json] = {}  # The calls that have no result yet.
        self._count = 0

    def read(self, record: Json) -> Iterator[Json]:
        body, common = object_at(record, "payload"), self._common
        common["session_id"] = common["session_id"] or text_at(body, "thread_id")
        common["ts_ms"] = milliseconds(text_at(record, "timestamp"))
        for name, fields in self._events(text_at(record, "type"), body):
            self._count += 1
            place = fields.get("tool_use_id") or f"{common['session_id']}:{self._count}"
            yield {**common, "hook_event_name": name, "record_id": place, **fields}

    def end(self) -> Iterator[Json]:
        return iter(())

    def _events(self, record_type: str, body: Json) -> Iterator[tuple[str, Json]]:
        common, kind = self._common, text_at(body, "type")
        if record_type in ("session_meta", "turn_context"):
            common["cwd"] = text_at(body, "cwd") or common["cwd"]
        if record_type == "session_meta" and not self._count:
            common.update(session_id=text_at(body, "id"), attended=body.get("source") in ("cli", "vscode"))
            yield "SessionStart", {"source": "startup"}
        elif record_type == "compacted":
            yield "PreCompact", {"trigger": "auto"}
            yield "SessionStart", {"source": "compact"}
        elif kind == "task_started" and text_at(body.get("turn_attribution"), "turn_trigger") == "exec":
            common["attended"] = False
        elif kind == "task_complete":
            yield "Stop", {"last_assistant_message": text_at(body, "last_agent_message")}
        elif kind == "user_message":
            yield "UserPromptSubmit", {"prompt": text_at(body, "message")}
        elif kind == "item_completed":
            yield from self._item(object_at(body, "item"))
        elif kind in ("function_call", "custom_tool_call"):
            self._asked[text_at(body, "call_id")] = body
            if len(self._asked) > MAX_OPEN_CALLS:
                del self._asked[next(iter(self._asked))]
        elif kind in ("function_call_output", "custom_tool_call_output"):
            name = text_at(body, "call_id")
            if name in self._asked and (call := _told(self._asked.pop(name), text_at(body, "output"))):
                yield "PostToolUse", {"tool_use_id": name, **call}

    def _item(self, item: Json) -> Iterator[tuple[str, Json]]:
        kind, name = item.get("type"), text_at(item, "id")
        if kind == "UserMessage":
            yield (
                "UserPromptSubmit",
                {"prompt": "\n".join(text_at(part, "text") for part in objects_at(item, "content"))},
            )
        if kind not in ("CommandExecution", "FileChange", "McpToolCall"):
            return
        asked = self._asked.pop(name, {})
        if kind == "CommandExecution":
            call = _call(SHELL, _command(item.get("command")), text_at(item, "aggregated_output"))
            folder = unquote(text_at(item, "cwd").removeprefix("file://"))
            call |= {"exit_code": item.get("exit_code"), "cwd": folder or self._common["cwd"]}
            if took := item.get("duration"):
                call["duration_ms"] = 1000 * (seconds_at(took, "secs", 1) + seconds_at(took, "nanos", 10**9))
        elif kind == "FileChange":
            call = _call(PATCH, text_at(asked, "input") * (asked.get("name") == PATCH) or _patch(item))
            call["error"] = (text_at(item, "stderr") or "The patch failed.") * (item.get("status") == "failed")
        else:
            tool = f"mcp__{text_at(item, 'server')}__{text_at(item, 'tool')}"
            call = {"tool_name": tool, "tool_input": object_at(item, "arguments"), "tool_response": item.get("result")}
            call["error"] = text_at(item.get("error"), "message")
        if item.get("status") == "declined":
            call["error"] = "rejected by the user"
        yield "PostToolUse", {"tool_use_id": name, **call}


def _told(asked: Json, output: str) -> Json | None:
    """A call by what the model was told of it, where no item has reported it."""
    name, given, wrapped = asked.get("name"), _object_in(text_at(asked, "arguments")), _object_in(output)
    ended = _ENDED.fullmatch(output)
    code = int(ended[1]) if ended else object_at(wrapped, "metadata").get("exit_code")
    output = ended[2] if ended else text_at(wrapped, "output") or output
    if name == PATCH:
        applied = code == 0 or output.startswith("Success")
        return _call(PATCH, text_at(asked, "input")) | {"error": "" if applied else output or "The patch failed."}
    if name in _SHELLS and not _RUNNING.match(output) and (code is not None or is_refusal(output)):
        call = _call(SHELL, _command(given.get("cmd") or given.get("command")), output) | {"exit_code": code}
        return call | {"error": output * (code is None)}
    return {"tool_name": name, "tool_input": given} if name == "update_plan" and output == "Plan updated" else None


def _call(tool: str, command: str, output: str = "") -> Json:
    return {"tool_name": tool, "tool_input": {"command": command}, "tool_response": output}


def _command(given: object) -> str:
    if not isinstance(given, list):
        return given if isinstance(given, str) else ""
    words = list(map(str, given))
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)


def _patch(item: Json) -> str:
    lines = []
    for path, change in object_at(item, "changes").items():
        lines.append(f"*** {text_at(change, 'type').capitalize()} File: {path}")
        lines += [f"*** Move to: {moved}" for moved in [text_at(change, "move_path")] if moved]
        lines += text_at(change, "unified_diff").splitlines() or map(
            "+".__add__, text_at(change, "content").splitlines()
        )
    return "\n".join(lines)


def _object_in(text: str) -> Json:
    with suppress(ValueError, RecursionError):
        if text.startswith("{") and isinstance(found := json.loads(text), dict):
            return found
    return {}
