"""Claude Code's transcripts, read as the payloads that its hooks would have had.

Beyond the client's own fields a payload has `record_id` and `ts_ms`, a prompt may have `automatic` and `rewinds`,
and a call `alone` and `waited_ms`. Only the calls that await a result and the latest record ids are kept, each up to a
bound.
"""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import blake2b

import msgspec

from context_graph.daemon.clients.claude.records import (
    CONVERSATION,
    REMEMBERED_CALLS,
    REMEMBERED_RECORDS,
    Branches,
    between,
    blocks,
    remember,
    result_payload,
    text_of,
    texts,
    unwrap,
)
from context_graph.daemon.clients.claude.speakers import INTERRUPT, LOCAL, is_automatic
from context_graph.daemon.clients.fields import Json, milliseconds, object_at, text_at
from context_graph.daemon.clients.prompts import unwrapped

_TURN_ENDS = ("stop_hook_summary", "turn_duration")
_ASIDES = ("<system-reminder>", "<ide_")
_JOB_ENDERS = ("TaskStop", "KillShell", "KillBash")


@dataclass(slots=True)
class _Origin:
    """The record that a payload is told from."""

    uuid: str
    common: Json

    def payload(self, name: str, part: object, fields: Json) -> Json:
        return {"hook_event_name": name, **self.common, **fields, "record_id": f"{self.uuid}:{part}"}


@dataclass(slots=True)
class _Message:
    """An agent's latest message. Its blocks and their results are spread over many records."""

    id: str
    last: _Origin
    texts: list[str] = field(default_factory=list)
    answered: list[str] = field(default_factory=list)
    calls: int = 0
    goes_on: bool = False  # The turn does not end with it.
    final: bool = False  # The model said that it does.


class ClaudeTranscript:
    def __init__(self) -> None:
        self._session_id = self._cwd = ""
        self._started = self._extended = False
        self._just_compacted: OrderedDict[str, bool] = OrderedDict()  # By agent.
        self._agents: OrderedDict[str, str] = OrderedDict()  # Each record seen, and whose it is.
        self._subagents: OrderedDict[str, bool] = OrderedDict()
        self._calls: OrderedDict[str, Json] = OrderedDict()
        self._messages: OrderedDict[str, _Message] = OrderedDict()  # By agent.
        self._jobs: OrderedDict[str, bool] = OrderedDict()  # Those that run in the background.
        self._branches = Branches()
        self._lone: tuple[Json, str] | None = None  # The only call of a message so far, and that message.
        self._command: Json | None = None  # A slash command, until it shows whether the client answers it itself.

    def read(self, record: Json) -> Iterator[Json]:
        record = unwrap(record)
        if record.get("type") not in CONVERSATION:
            return
        uuid = text_at(record, "uuid") or blake2b(msgspec.json.encode(record), digest_size=16).hexdigest()
        if uuid in self._agents:
            return
        agent = self._agent(record, uuid)
        remember(self._agents, uuid, agent, REMEMBERED_RECORDS)
        self._session_id = text_at(record, "sessionId") or self._session_id
        self._cwd = text_at(record, "cwd") or self._cwd
        common: Json = {"session_id": self._session_id or "transcript", "cwd": self._cwd}
        if agent:
            common["agent_id"] = agent
        if (ts_ms := milliseconds(text_at(record, "timestamp"))) is not None:
            common["ts_ms"] = ts_ms
        if not agent:
            self._branches.note(record)
        yield from self._opened(self._payloads(record, agent, _Origin(uuid, common)))

    def end(self) -> Iterator[Json]:
        yield from self._opened(self._release())
        for agent in list(self._messages):
            yield from self._opened(self._close(agent))

    def _release(self, next_message: str = "") -> Iterator[Json]:
        """A call that was alone in its message is its own batch, which spares an event."""
        if self._lone:
            (payload, message), self._lone = self._lone, None
            yield payload if message and message == next_message else payload | {"alone": True}

    def _opened(self, payloads: Iterator[Json]) -> Iterator[Json]:
        for payload in payloads:
            # A file of a subagent, or one that opens with a compaction, is not the start of a session.
            if not self._started and "agent_id" not in payload and payload["hook_event_name"] != "PreCompact":
                common: Json = {key: payload[key] for key in ("session_id", "cwd", "ts_ms") if key in payload}
                origin = _Origin(payload["record_id"].rpartition(":")[0], common)
                yield origin.payload("SessionStart", "start", {"source": "startup"})
            self._started = True
            yield payload

    def _agent(self, record: Json, uuid: str) -> str:
        """Older clients give no agent id: there a sidechain is named after its first record."""
        if not record.get("isSidechain"):
            return ""
        return text_at(record, "agentId") or self._agents.get(text_at(record, "parentUuid")) or uuid

    def _payloads(self, record: Json, agent: str, origin: _Origin) -> Iterator[Json]:
        kind, message = record["type"], object_at(record, "message")
        if kind != "attachment" or text_at(record.get("attachment"), "type") == "queued_command":
            yield from self._release(text_at(message, "id"))
        if self._command and not agent and kind != "attachment":
            yield from self._settle(self._command, record)
        if record.get("subtype") == "compact_boundary" or record.get("isCompactSummary"):
            yield from self._close(agent)
            # One compaction is a boundary, a summary, or a boundary and then a summary.
            if kind == "system" or not self._just_compacted.get(agent):
                trigger = text_at(record.get("compactMetadata"), "trigger") or "auto"
                yield origin.payload("PreCompact", 0, {"trigger": trigger})
                yield origin.payload("SessionStart", 1, {"source": "compact"})
            remember(self._just_compacted, agent, kind == "system", REMEMBERED_CALLS)
        elif record.get("subtype") in _TURN_ENDS:
            yield from self._close(agent, stopped=record["subtype"] == "stop_hook_summary")
        elif kind == "assistant":
            yield from self._answer(record, agent, origin)
        elif kind == "user" and (results := blocks(message, "tool_result")):
            yield from self._results(record, results, agent, origin)
        elif kind == "user":
            yield from self._said(record, message, agent, origin)
        elif (attachment := object_at(record, "attachment")).get("type") == "queued_command":
            # It came while the agent was working.
            yield from self._said(record, {"content": attachment.get("prompt")}, agent, origin, queued=True)

    def _settle(self, command: Json, following: Json) -> Iterator[Json]:
        """A command is a prompt if the model is asked next. One that the client answers may still pass its words on."""
        message, self._command = object_at(following, "message"), None
        if following["type"] == "assistant":
            if message.get("model") != "<synthetic>":
                yield self._begin_turn(command)
        elif following.get("subtype") == "local_command" or text_of(message).startswith(LOCAL):
            self._command = command if " " in command["prompt"] else None
        elif following["type"] == "user" and following.get("isMeta") and "promptSource" not in following:
            yield self._begin_turn(command)

    def _answer(self, record: Json, agent: str, origin: _Origin) -> Iterator[Json]:
        message, current = object_at(record, "message"), self._messages.get(agent)
        name = text_at(message, "id")
        self._just_compacted.pop(agent, None)
        if current is None or name != current.id or (not name and current.answered):
            if current:
                current.goes_on |= not current.final and message.get("model") != "<synthetic>"
            yield from self._close(agent)
            remember(self._messages, agent, current := _Message(name, origin), REMEMBERED_CALLS)
        uses = blocks(message, "tool_use")
        for block in uses:
            remember(self._calls, text_at(block, "id"), block | {"ts_ms": origin.common.get("ts_ms")}, REMEMBERED_CALLS)
        current.last, current.calls = origin, current.calls + len(uses)
        current.texts = [*current.texts[-20:], text_of(message)]
        current.final = message.get("stop_reason") == "end_turn"
        # The client writes an API's error as a message of the model's. No Stop follows it.
        unreal = record.get("isApiErrorMessage") is True or message.get("model") == "<synthetic>"
        current.goes_on |= bool(uses) or unreal or message.get("stop_reason") == "tool_use"

    def _close(self, agent: str, stopped: bool = False) -> Iterator[Json]:
        """The end of a message is the end of its batch, or else of the turn. `stopped` says that Stop hooks ran."""
        message = self._messages.pop(agent, None)
        if message is None:
            return
        if len(message.answered) > 1:
            calls = [{"tool_use_id": name} for name in message.answered]
            yield message.last.payload("PostToolBatch", "batch", {"tool_calls": calls})
        if not agent and (stopped or not message.goes_on):
            fields = {
                "last_assistant_message": "" if message.goes_on else "\n".join(filter(None, message.texts)),
                "stop_hook_active": self._extended,
                "background_tasks": [{"id": job, "status": "running"} for job in self._jobs],
            }
            yield message.last.payload("Stop", "stop", fields)
            self._extended = True

    def _results(self, record: Json, results: list[Json], agent: str, origin: _Origin) -> Iterator[Json]:
        known = [(call, block) for block in results if (call := self._calls.pop(text_at(block, "tool_use_id"), None))]
        for index, (call, block) in enumerate(known):
            name, fields = result_payload(call, block, record if len(results) == 1 else {})
            began, ended = call["ts_ms"], origin.common.get("ts_ms")
            if message := self._messages.get(agent):
                if began and message.answered:  # It may have had to wait for the call before it.
                    began = max(began, message.last.common.get("ts_ms", 0))
                message.last = origin
                message.answered = [*message.answered[-REMEMBERED_CALLS:], fields["tool_use_id"]]
            if began and ended:
                fields["waited_ms"] = max(ended - began, 1)
            if not agent:
                self._note_jobs(fields)
            if message and message.calls == len(results) == 1:
                self._lone = origin.payload(name, index, fields), message.id
            else:
                yield origin.payload(name, index, fields)
        if text_of(record["message"]):  # Such as what the user typed when they let the call run.
            yield from self._release()
            yield from self._said(record, record["message"], agent, origin, queued=True)

    def _note_jobs(self, fields: Json) -> None:
        response, given = fields.get("tool_response"), fields["tool_input"]
        launched = text_at(response, "agentId") if text_at(response, "status") == "async_launched" else ""
        if job := text_at(response, "backgroundTaskId") or launched:
            remember(self._jobs, job, True, REMEMBERED_CALLS)
        status = text_at(response, "status") or text_at(object_at(response, "task"), "status")
        if fields["tool_name"] in _JOB_ENDERS or status in ("completed", "failed", "killed"):
            self._jobs.pop(text_at(given, "task_id") or text_at(given, "shell_id") or text_at(given, "bash_id"), None)

    def _said(self, record: Json, message: Json, agent: str, origin: _Origin, queued: bool = False) -> Iterator[Json]:
        text, part = text_of(message), len(blocks(message, "tool_result"))
        if text.startswith(INTERRUPT):
            if unfinished := self._messages.get(agent):
                unfinished.goes_on |= not unfinished.final
            yield from self._close(agent)
            yield origin.payload("Interrupt", part, {"source": "user"})
            return
        words = "\n".join(filter(None, map(unwrapped, texts(message))))
        if (record.get("isMeta") and "promptSource" not in record) or not text or text.startswith(LOCAL):
            return
        if not words and text.startswith(_ASIDES):
            return
        if not queued:
            yield from self._close(agent)
        if agent:
            if agent not in self._subagents:
                remember(self._subagents, agent, True, REMEMBERED_RECORDS)
                yield origin.payload("SubagentStart", 0, {"prompt": words or text})
            return
        self._jobs.pop(between(text, "task-id"), None)
        fields: Json = {"prompt": words or text, "prompt_id": text_at(record, "promptId") or origin.uuid}
        if is_automatic(record):
            fields["automatic"] = True
        payload = origin.payload("UserPromptSubmit", part, fields)
        if text.startswith(("<command-name>", "<command-message>")):
            # As typed, which is what the hook gets.
            name = between(text, "command-name").removeprefix("/")
            payload["prompt"] = f"/{name} {between(text, 'command-args')}".strip()
            if text.startswith("<command-name>"):
                self._command = payload
                return
        yield self._begin_turn(payload)

    def _begin_turn(self, payload: Json) -> Json:
        self._extended = False
        rewinds = self._branches.begin(payload["prompt_id"])
        return payload | {"rewinds": rewinds} if rewinds else payload
