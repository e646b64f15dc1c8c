"""Codex's transcripts, as the payloads that its hooks would have had, with the exit codes that those lack.

Current releases record each finished item. Older ones have only what the model asked for and was told.
"""

import json
import shlex
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from context_graph.daemon.bounded import note
from context_graph.daemon.clients.client import ALL_TURNS
from context_graph.daemon.clients.codex.calls import SHELL, is_refusal
from context_graph.daemon.clients.codex.origin import Origin, origin_of
from context_graph.daemon.clients.fields import Json, milliseconds, object_at, objects_at, seconds_at, text_at
from context_graph.daemon.clients.patches import PATCH
from context_graph.daemon.lazy import lazy

MAX_OPEN_CALLS, MAX_TURNS, KEPT_OUTPUT = 256, 256, 8000

_TYPES = ("session_meta", "event_msg", "response_item", "turn_context", "compacted")
_SHELLS = ("exec_command", "shell", "shell_command")
_ENDED = lazy(r"(?s).{0,200}?(?:Process exited with code|Exit code:) (-?\d{1,9})\n(?:.{0,200}?Output:\n)?(.*)")
_RUNNING = lazy(r"(?:(?!Output:).*\n){0,4}Process running with session ID (\d+)(?s:(?:.{0,200}?Output:\n)?(.*))")
_TOOK = lazy(r"(?:(?!Output:).*\n){0,4}Wall time: (\d{1,9}(?:\.\d+)?) seconds")


class _Running(NamedTuple):
    call: str
    output: str  # The end of what it has printed so far.


def is_record(record: Json) -> bool:
    return record.get("type") in _TYPES and isinstance(record.get("payload"), dict)


def calls_run(records: Iterable[Json]) -> set[str]:
    items = (object_at(object_at(record, "payload"), "item") for record in records)
    return {text_at(item, "id") for item in items if item.get("type") == "CommandExecution"}


class CodexTranscript:
    def __init__(self) -> None:
        self._common: Json = {"session_id": "", "cwd": "", "attended": False}
        self._origin = Origin()
        self._asked: dict[str, Json] = {}  # The calls that have no result yet.
        self._running: dict[str, _Running] = {}  # By process, those of them that outlived their wait.
        self._turn = ""
        self._turns: deque[str] = deque(maxlen=MAX_TURNS)  # That of each prompt which still stands.
        self._begun = ""  # What tells this file from its session's others.
        self._count = 0

    def read(self, record: Json) -> Iterator[Json]:
        body, common = object_at(record, "payload"), self._common
        if isinstance(ordinal := record.get("ordinal"), int) and ordinal < self._origin.own_from:
            return
        common["session_id"] = common["session_id"] or text_at(body, "thread_id")
        common["ts_ms"] = milliseconds(text_at(record, "timestamp"))
        for name, fields in self._events(record, body):
            self._count += 1
            place = fields.get("tool_use_id") or f"{self._begun or common['session_id']}:{self._count}"
            yield {**common, "hook_event_name": name, "record_id": place, **fields}

    def end(self) -> Iterator[Json]:
        return iter(())

    def _events(self, record: Json, body: Json) -> Iterator[tuple[str, Json]]:
        common, record_type, kind = self._common, text_at(record, "type"), text_at(body, "type")
        if record_type == "session_meta":
            yield from () if self._begun or self._count else self._begin(body)
        elif record_type == "turn_context":
            common["cwd"] = text_at(body, "cwd") or common["cwd"]
        elif kind in ("function_call", "custom_tool_call"):
            note(self._asked, text_at(body, "call_id"), body, MAX_OPEN_CALLS)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._result(text_at(body, "call_id"), text_at(body, "output"))
        elif kind == "exec_command_end":
            if body.get("source") != "unified_exec_interaction":  # That would be the end of a poll.
                yield from self._item(body | {"type": "CommandExecution", "id": body.get("call_id")})
        elif kind == "item_completed":
            yield from self._item(object_at(body, "item"))
        elif kind == "user_message":
            yield from self._prompt(text_at(body, "message"))
        elif not self._origin.agent_id:
            yield from self._of_main_agent(record, body)
        elif kind == "task_complete" and self._origin.delegated:
            yield "SubagentStop", {}

    def _begin(self, meta: Json) -> Iterator[tuple[str, Json]]:
        common, origin = self._common, origin_of(meta)
        self._origin, self._begun = origin, origin.agent_id or origin.session_id
        attended = meta.get("source") in ("cli", "vscode")
        common.update(session_id=origin.session_id, cwd=text_at(meta, "cwd"), attended=attended)
        if origin.agent_id:
            common["agent_id"] = origin.agent_id
        elif origin.base or origin.starts_over:
            self._begun += f"@{common['ts_ms']}"
            yield (
                "SessionStart",
                {"source": "resume", "rewinds": str(origin.base.ordinal) if origin.base else ALL_TURNS},
            )
        else:
            yield "SessionStart", {"source": "startup"}

    def _of_main_agent(self, record: Json, body: Json) -> Iterator[tuple[str, Json]]:
        kind = body.get("type")
        if record.get("type") == "compacted":
            yield "PreCompact", {"trigger": "auto"}
            yield "SessionStart", {"source": "compact"}
        elif kind == "task_started":
            # Where records are numbered, a rewind names a turn by the number of its first.
            self._turn = str(record.get("ordinal") or text_at(body, "turn_id"))
            if text_at(body.get("turn_attribution"), "turn_trigger") == "exec":
                self._common["attended"] = False
        elif kind == "task_complete":
            yield "Stop", {"last_assistant_message": text_at(body, "last_agent_message")}
        elif kind == "thread_rolled_back" and isinstance(count := body.get("num_turns"), int):
            undone = [self._turns.pop() for _ in range(min(count, len(self._turns)))]
            if whole := [turn for turn in undone if turn not in self._turns]:
                yield "UserPromptSubmit", {"prompt": "", "rewinds": whole[-1]}

    def _prompt(self, text: str) -> Iterator[tuple[str, Json]]:
        if not self._origin.agent_id:
            self._turns.append(self._turn or f"prompt {self._count}")
            yield "UserPromptSubmit", {"prompt": text, "turn_id": self._turns[-1]}
        elif self._origin.delegated:
            yield "SubagentStart", {"prompt": text}

    def _item(self, item: Json) -> Iterator[tuple[str, Json]]:
        kind, name = item.get("type"), text_at(item, "id")
        if kind == "UserMessage":
            yield from self._prompt("\n".join(text_at(part, "text") for part in objects_at(item, "content")))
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

    def _result(self, name: str, output: str) -> Iterator[tuple[str, Json]]:
        """A command that outlives its wait stays open, until an item reports it or a poll finds that it has ended."""
        asked = self._asked.pop(name, {})
        if asked.get("name") in _SHELLS and (begun := _RUNNING.fullmatch(output)):
            self._asked[name] = asked
            note(self._running, begun[1], _Running(name, begun[2][-KEPT_OUTPUT:]), MAX_OPEN_CALLS)
        elif asked.get("name") == "write_stdin":
            yield from self._poll(str(_object_in(text_at(asked, "arguments")).get("session_id")), output)
        elif call := _told(asked, output):
            yield "PostToolUse", {"tool_use_id": name, **call}

    def _poll(self, process: str, output: str) -> Iterator[tuple[str, Json]]:
        if not (running := self._running.get(process)) or running.call not in self._asked:
            return
        if ended := _ENDED.fullmatch(output):
            call = _shell_call(self._asked.pop(running.call), running.output + ended[2])
            yield "PostToolUse", {"tool_use_id": running.call, **call, "exit_code": int(ended[1])}
        elif more := _RUNNING.fullmatch(output):
            self._running[process] = _Running(running.call, (running.output + more[2])[-KEPT_OUTPUT:])


def _told(asked: Json, told: str) -> Json | None:
    """A call by what the model was told of it, where no item has reported it."""
    name, wrapped, ended = asked.get("name"), _object_in(told), _ENDED.fullmatch(told)
    metadata = object_at(wrapped, "metadata")
    code = int(ended[1]) if ended else metadata.get("exit_code")
    output = ended[2] if ended else text_at(wrapped, "output") or told
    if name == PATCH:
        applied = code == 0 or output.startswith("Success")
        return _call(PATCH, text_at(asked, "input")) | {"error": "" if applied else output or "The patch failed."}
    if name in _SHELLS and (code is not None or is_refusal(output)):
        took = _TOOK.match(told)
        seconds = float(took[1]) if took else seconds_at(metadata, "duration_seconds", 1)
        ending = {"exit_code": code, "error": output * (code is None), "duration_ms": 1000 * seconds}
        return _shell_call(asked, output) | ending
    if name == "update_plan" and output == "Plan updated":
        return {"tool_name": name, "tool_input": _object_in(text_at(asked, "arguments"))}
    return None


def _shell_call(asked: Json, output: str) -> Json:
    given = _object_in(text_at(asked, "arguments"))
    return _call(SHELL, _command(given.get("cmd") or given.get("command")), output)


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
