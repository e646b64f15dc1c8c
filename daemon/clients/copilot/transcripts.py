"""Copilot's transcripts, as the payloads that its hooks would have had. A session's subagents are in the same file."""

from collections.abc import Iterator

from context_graph.daemon.bounded import note
from context_graph.daemon.clients.copilot.results import ended_shell, running_shell
from context_graph.daemon.clients.fields import Json, milliseconds, object_at, text_at
from context_graph.daemon.lazy import lazy

MAX_OPEN = 256

# The client appends what a hook said to the result that it stores.
_GUIDANCE = lazy(r'\n\n(?:Tool "[^"\n]{1,200}" \w+\. )?Additional guidance from postToolUse\w* hooks:\n')
_REFUSALS = ("denied", "rejected")

Events = Iterator[tuple[str, Json]]


def is_record(record: Json) -> bool:
    return "parentId" in record and "." in text_at(record, "type") and isinstance(record.get("data"), dict)


def may_be_prompt(line: bytes) -> bool:
    return b'"user.message"' in line or b'"userPromptSubmitted"' in line


def _is_the_clients_own(call: Json) -> bool:
    """When a job ends, the client reads its output outside any turn of the model's, and fires no hook."""
    return (
        call.get("toolName") == "read_bash" and "turnId" not in call and object_at(call, "arguments").get("delay") == 0
    )


class CopilotTranscript:
    def __init__(self) -> None:
        self._session = self._cwd = ""
        self._now = 0
        self._asked: dict[str, tuple[Json, int]] = {}  # The calls that have no result yet, and when each began.
        self._jobs: dict[str, None] = {}  # The shells and subagents that are at work.
        self._hooked: Json = {}  # What a hook was given for the prompt that comes next.
        self._answer: str | None = None  # The main agent's latest message, if it asked for no call.

    def read(self, record: Json) -> Iterator[Json]:
        body, agent, stamp = object_at(record, "data"), text_at(record, "agentId"), text_at(record, "timestamp")
        self._now = milliseconds(stamp) or self._now
        for name, fields in self._events(text_at(record, "type"), body, agent):
            if self._session:
                common = {"session_id": self._session, "cwd": self._cwd, "ts_ms": self._now, "agent_id": agent}
                place = text_at(record, "id") or f"{self._session}:{stamp}"
                yield {**common, "hook_event_name": name, "record_id": f"{place}:{name}", **fields}

    def end(self) -> Iterator[Json]:
        return iter(())

    def join(self, session_id: str) -> None:
        """For a reader that may not begin with the first record."""
        self._session = session_id

    def _events(self, kind: str, body: Json, agent: str) -> Events:
        if kind == "tool.execution_start":
            note(self._asked, text_at(body, "toolCallId"), (body, self._now), MAX_OPEN)
        elif kind == "permission.completed" and (call := text_at(body, "toolCallId")) in self._asked:
            self._asked[call] = self._asked[call][0], self._now  # Waiting for the user is no part of its time.
        elif kind == "tool.execution_complete":
            yield from self._result(body)
        elif kind == "system.notification":
            self._jobs.pop(text_at(body.get("kind"), "shellId"), None)
        elif not agent:
            yield from self._of_the_session(kind, body)
        elif kind == "user.message":
            note(self._jobs, agent, None, MAX_OPEN)
            yield "SubagentStart", {"prompt": text_at(body, "content")}
        elif kind in ("subagent.completed", "subagent.failed"):
            self._jobs.pop(agent, None)
            yield "SubagentStop", {}

    def _of_the_session(self, kind: str, body: Json) -> Events:
        if kind in ("session.start", "session.resume"):
            self._session = self._session or text_at(body, "sessionId")
            self._cwd, self._jobs = text_at(body.get("context"), "cwd") or self._cwd, {}
            yield "SessionStart", {"source": "startup" if kind == "session.start" else "resume"}
        elif kind == "session.context_changed":
            self._cwd = text_at(body, "cwd") or self._cwd
        elif kind == "hook.start" and body.get("hookType") == "userPromptSubmitted":
            self._hooked = object_at(body, "input")
            self._session = self._session or text_at(self._hooked, "sessionId")
        elif kind == "user.message":
            yield "UserPromptSubmit", self._prompt(body)
        elif kind == "assistant.message":
            self._answer = None if body.get("toolRequests") else text_at(body, "content")
        elif kind == "session.task_complete" and body.get("success") is not False:
            self._answer = text_at(body, "summary")
        elif kind == "assistant.turn_end" and self._answer is not None:
            answer, self._answer = self._answer, None
            yield "Stop", {"last_assistant_message": answer, "source": "background" if self._jobs else ""}
        elif kind == "session.compaction_complete" and body.get("success") is True:
            yield "PreCompact", {"trigger": text_at(body, "trigger") or "auto"}
            yield "SessionStart", {"source": "compact"}
        elif kind == "session.shutdown":
            yield "SessionEnd", {"reason": "other"}

    def _prompt(self, body: Json) -> Json:
        """What the user typed has no source. A prompt's id is the time that its hook was given."""
        hooked, self._hooked = self._hooked, {}
        automatic = text_at(body, "source") not in ("", "user") or body.get("isAutopilotContinuation") is True
        return {
            "prompt": text_at(body, "content"),
            "automatic": automatic,
            "prompt_id": str(hooked.get("timestamp", "")),
        }

    def _result(self, body: Json) -> Events:
        call_id = text_at(body, "toolCallId")
        if call_id not in self._asked:
            return
        asked, began = self._asked.pop(call_id)
        call = {"tool_use_id": call_id, "tool_name": text_at(asked, "toolName"), "tool_input": asked.get("arguments")}
        call |= {"duration_ms": self._now - began, "unhooked": _is_the_clients_own(asked)}
        if body.get("success") is False:
            error = object_at(body, "error")
            message = _GUIDANCE.split(text_at(error, "message"), 1)[0] or "The call failed."
            yield "PostToolUseFailure", call | {"error": message, "refused": error.get("code") in _REFUSALS}
            return
        output = _GUIDANCE.split(text_at(body.get("result"), "content"), 1)[0]
        if shell := running_shell(output):
            note(self._jobs, shell, None, MAX_OPEN)
        stopped = text_at(asked.get("arguments"), "shellId") if call["tool_name"] == "stop_bash" else ""
        self._jobs.pop(stopped or ended_shell(output), None)
        yield "PostToolUse", call | {"tool_result": {"text_result_for_llm": output}}
