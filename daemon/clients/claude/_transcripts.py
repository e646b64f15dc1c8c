"""Files of past sessions, read as the hook payloads that the client would have sent.

A file holds either a Claude Code transcript or hook payloads, one JSON object a line. Reading is streaming: only
the calls that await a result and the latest record ids are kept, each up to a bound.
"""

import re
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, TypeVar

import msgspec

MAX_LINE_BYTES = 32 * 1024 * 1024
MAX_STRANGE_LINES = 100  # A file that opens with this many lines of neither format is refused.
REMEMBERED_RECORDS = 50_000
REMEMBERED_CALLS = 256

Json = dict[str, Any]
Warn = Callable[[int, str], None]
_Value = TypeVar("_Value")

_BOM = b"\xef\xbb\xbf"
_CONVERSATION = ("user", "assistant", "system", "attachment", "progress")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode")
_INTERRUPT = "[Request interrupted by user"
_REFUSALS = (_INTERRUPT, "The user doesn't want to ")
# Text that the client puts in the user's mouth.
_NOT_THE_USER = re.compile(
    r"<(?:local-command-|bash-(?:input|stdout|stderr)|user-prompt-submit-hook)|Caveat: The messages below"
    r"|This session is being continued from a previous conversation"
)
_ASIDES = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
# The client answers these itself, and fires no UserPromptSubmit.
_LOCAL_COMMANDS = re.compile(
    r"add-dir|agents|bug|clear|compact|config|context|cost|doctor|effort|exit|export|fast|feedback|help|hooks|ide"
    r"|login|logout|mcp|memory|model|output-style|permissions|plugins?|quit|release-notes|rename|resume|rewind"
    r"|sandbox|skills|stats|status|tasks|terminal-setup|theme|todos|upgrade|usage|vim"
)


class FormatError(ValueError):
    """The file is neither a transcript nor hook payloads."""


def read_payloads(lines: Iterable[bytes], warn: Warn) -> Iterator[Json]:
    """Yield the file's hook payloads in order. `warn` gets the number of each skipped line, and why."""
    transcript = _Transcript()
    for record in _records(lines, warn):
        if _is_payload(record):
            yield record
        else:
            yield from transcript.read(record)


def first_prompt(lines: Iterable[bytes]) -> str:
    """The prompt that opens a subagent's own transcript, or "" if it has none yet."""
    try:
        for payload in read_payloads(lines, lambda number, reason: None):
            if prompt := _text(payload.get("prompt")):
                return prompt
            if "tool_name" in payload:
                break
    except FormatError:
        pass
    return ""


def _records(lines: Iterable[bytes], warn: Warn) -> Iterator[Json]:
    held: list[tuple[int, str]] = []  # Warnings wait until the format is known: a wrong file gets one error.
    known = False
    for number, raw in enumerate(lines, 1):
        line = raw.removeprefix(_BOM)
        if not line or line.isspace():
            continue
        record = _parse(line)
        if isinstance(record, str):
            held.append((number, record))
        elif _is_payload(record) or _is_transcript(record):
            known = True
        elif not (known and "type" in record):  # Clients keep adding types of record.
            held.append((number, "neither a transcript record nor a hook payload"))
        if known:
            for warning in held:
                warn(*warning)
            held.clear()
            if not isinstance(record, str):
                yield record
        elif len(held) >= MAX_STRANGE_LINES:
            break
    if held:
        number, reason = held[0]
        raise FormatError(f"neither a Claude Code transcript nor a file of hook payloads (line {number}: {reason})")


def _parse(line: bytes) -> Json | str:
    """The line's object, or the reason why it has none."""
    if len(line) > MAX_LINE_BYTES:
        return f"longer than {MAX_LINE_BYTES // 1024**2} MiB"
    try:
        try:
            record = msgspec.json.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            record = msgspec.json.decode(_mend(line))
    except msgspec.DecodeError:
        return "torn, or not JSON"
    except RecursionError:
        return "nested too deeply"
    return record if isinstance(record, dict) else "not a JSON object"


def _mend(line: bytes) -> str:
    """The client cuts long output anywhere, even between the halves of an emoji."""
    escapes = r"(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F]\w\w"
    return re.sub(escapes, lambda match: match[1] or "\ufffd", line.decode(errors="replace"))


def _is_payload(record: Json) -> bool:
    return isinstance(record.get("hook_event_name"), str)


def _is_transcript(record: Json) -> bool:
    kind = record.get("type")
    if kind in _CONVERSATION and ("uuid" in record or isinstance(record.get("message"), dict)):
        return True
    return kind in _BOOKKEEPING or (isinstance(kind, str) and "sessionId" in record)


class _Transcript:
    """Turns records into payloads, joining each result to its call."""

    def __init__(self) -> None:
        self.session_id = ""
        self.cwd = ""
        self.started = False
        self.just_compacted: OrderedDict[str, bool] = OrderedDict()  # By agent.
        self.agents: OrderedDict[str, str] = OrderedDict()  # Each record seen, and whose it is.
        self.subagents: OrderedDict[str, bool] = OrderedDict()
        self.calls: OrderedDict[str, Json] = OrderedDict()

    def read(self, record: Json) -> Iterator[Json]:
        record = _unwrap(record)
        if record.get("type") not in _CONVERSATION or record.get("type") == "progress":
            return
        uuid = _text(record.get("uuid")) or blake2b(msgspec.json.encode(record), digest_size=16).hexdigest()
        if uuid in self.agents:
            return
        agent = self._agent(record, uuid)
        _remember(self.agents, uuid, agent, REMEMBERED_RECORDS)
        self.session_id = _text(record.get("sessionId")) or self.session_id
        self.cwd = _text(record.get("cwd")) or self.cwd
        common: Json = {"session_id": self.session_id or "transcript", "cwd": self.cwd}
        if agent:
            common["agent_id"] = agent
        if (ts_ms := _milliseconds(record.get("timestamp"))) is not None:
            common["ts_ms"] = ts_ms
        for index, (name, fields) in enumerate(self._events(record, agent)):
            # A file of a subagent, or one that opens with a compaction, is not the start of a session.
            if not self.started and not agent and name != "PreCompact":
                start = {"source": "startup", "record_id": f"{uuid}:start"}
                yield {"hook_event_name": "SessionStart", **common, **start}
            self.started = True
            yield {"hook_event_name": name, **common, **fields, "record_id": f"{uuid}:{index}"}

    def _agent(self, record: Json, uuid: str) -> str:
        """Older clients give no agent id: there a sidechain is named after its first record."""
        if not record.get("isSidechain"):
            return ""
        return _text(record.get("agentId")) or self.agents.get(_text(record.get("parentUuid"))) or uuid

    def _events(self, record: Json, agent: str) -> Iterator[tuple[str, Json]]:
        kind = record["type"]
        message = _object(record.get("message"))
        if record.get("subtype") == "compact_boundary" or record.get("isCompactSummary"):
            # One compaction is a boundary, a summary, or a boundary and then a summary.
            if kind == "system" or not self.just_compacted.get(agent):
                yield "PreCompact", {"trigger": _text(_object(record.get("compactMetadata")).get("trigger")) or "auto"}
                yield "SessionStart", {"source": "compact"}
            _remember(self.just_compacted, agent, kind == "system", REMEMBERED_CALLS)
        elif kind == "assistant":
            self.just_compacted.pop(agent, None)
            for block in _blocks(message.get("content"), "tool_use"):
                _remember(self.calls, _text(block.get("id")), block, REMEMBERED_CALLS)
        elif kind == "user":
            results = _blocks(message.get("content"), "tool_result")
            for block in results:
                if call := self.calls.pop(_text(block.get("tool_use_id")), None):
                    yield _result(call, block, record.get("toolUseResult") if len(results) == 1 else None)
            if not record.get("isMeta"):
                yield from self._said(message.get("content"), agent)
        elif (attachment := _object(record.get("attachment"))).get("type") == "queued_command":
            yield from self._said(attachment.get("prompt"), agent)  # Typed while the agent was working.

    def _said(self, content: object, agent: str) -> Iterator[tuple[str, Json]]:
        text = _flatten(content).strip()
        if text.startswith(_INTERRUPT):
            yield "Interrupt", {"source": "user"}
        elif prompt := _users_words(text):
            if not agent:
                yield "UserPromptSubmit", {"prompt": prompt}
            elif agent not in self.subagents:
                _remember(self.subagents, agent, True, REMEMBERED_RECORDS)
                yield "SubagentStart", {"prompt": prompt}


def _unwrap(record: Json) -> Json:
    """Some clients copy a subagent's records into the main transcript, inside progress records."""
    data = _object(record.get("data"))
    if record.get("type") != "progress" or data.get("type") != "agent_progress":
        return record
    agent = data.get("agentId") or record.get("parentToolUseID")
    return {**record, **_object(data.get("message")), "isSidechain": True, "agentId": agent}


def _result(call: Json, block: Json, response: object) -> tuple[str, Json]:
    tool = _text(call.get("name"))
    fields = {"tool_name": tool, "tool_input": _object(call.get("input")), "tool_use_id": _text(call.get("id"))}
    text = _flatten(block.get("content"))
    if block.get("is_error"):
        return "PostToolUseFailure", {**fields, "error": text, "is_interrupt": text.startswith(_REFUSALS)}
    if response is None:
        response = {"stdout": text, "stderr": "", "interrupted": False} if tool == "Bash" else text
    return "PostToolUse", {**fields, "tool_response": response}


def _users_words(text: str) -> str:
    for tag in _ASIDES:
        first, *rest = text.split(f"<{tag}>")
        text = first + "".join(part.partition(f"</{tag}>")[2] if f"</{tag}>" in part else part for part in rest)
    text = text.strip()
    if _NOT_THE_USER.match(text):
        return ""
    if text.startswith(("<command-name>", "<command-message>")):
        name = _between(text, "command-name").removeprefix("/")
        if not name or _LOCAL_COMMANDS.fullmatch(name):
            return ""
        return f"/{name} {_between(text, 'command-args')}".strip()  # As typed, which is what the hook gets.
    return text


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _flatten(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(_text(block.get("text")) for block in _blocks(content, "text"))


def _blocks(content: object, kind: str) -> list[Json]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _milliseconds(timestamp: object) -> int | None:
    try:
        moment = datetime.fromisoformat(_text(timestamp))
    except ValueError:
        return None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


def _remember(table: OrderedDict[str, _Value], key: str, value: _Value, limit: int) -> None:
    table[key] = value
    if len(table) > limit:
        table.popitem(last=False)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
