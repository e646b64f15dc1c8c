"""The records of Claude Code's transcripts, and where it keeps them."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import TypeVar

from context_graph.daemon.clients.claude.results import is_refusal, is_rejection
from context_graph.daemon.clients.fields import Json, object_at, objects_at, text_at

REMEMBERED_RECORDS = 50_000
REMEMBERED_CALLS = 256
CONVERSATION = ("user", "assistant", "system", "attachment")

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode")
_Value = TypeVar("_Value")


class Branches:
    """After a rewind the conversation goes on from a record that a turn has already followed."""

    def __init__(self) -> None:
        self._turns: OrderedDict[str, str] = OrderedDict()  # A record, and the turn that followed it.
        self._since: list[str] = []  # The records that the user's side has followed since the model last spoke.
        self._abandoned = ""
        self._linked = False  # The file names parents, so a record with none is at the very start.

    def note(self, record: Json) -> None:
        parent = text_at(record, "parentUuid")
        if record["type"] == "assistant" or blocks(record.get("message"), "tool_result"):
            self._since = []
        elif record["type"] == "user" and not record.get("isCompactSummary"):
            place = f"{text_at(record, 'sessionId')} {parent}"
            if parent or self._linked:
                self._abandoned = self._turns.pop(place, self._abandoned)
            if parent or not self._linked or self._abandoned:
                self._since = [*self._since[-20:], place]
        self._linked = self._linked or bool(parent)

    def begin(self, turn: str) -> str:
        """Begin a turn, and return the first of those that it takes the place of."""
        for place in self._since:
            remember(self._turns, place, turn, REMEMBERED_RECORDS)
        abandoned, self._abandoned, self._since = self._abandoned, "", []
        return abandoned


def subagent_file(transcript: str, agent_id: str) -> str:
    return f"{transcript.removesuffix('.gz').removesuffix('.jsonl')}/subagents/agent-{agent_id}.jsonl"


def is_record(record: Json) -> bool:
    kind = record.get("type")
    if kind in (*CONVERSATION, "progress") and ("uuid" in record or isinstance(record.get("message"), dict)):
        return True
    return kind in _BOOKKEEPING or (isinstance(kind, str) and "sessionId" in record)


def may_be_prompt(line: bytes) -> bool:
    return b'"promptId"' in line and b'"tool_result"' not in line


def calls_run(records: Iterable[Json]) -> set[str]:
    """A call that was refused leaves an error in the transcript, and may fire no hook."""
    results = (block for record in records for block in blocks(record.get("message"), "tool_result"))
    return {text_at(block, "tool_use_id") for block in results if not block.get("is_error")}


def unwrap(record: Json) -> Json:
    """Some clients copy a subagent's records into the main transcript, inside progress records."""
    data = object_at(record, "data")
    if record.get("type") != "progress" or data.get("type") != "agent_progress":
        return record
    agent = data.get("agentId") or record.get("parentToolUseID")
    return {**record, **object_at(data, "message"), "isSidechain": True, "agentId": agent}


def result_payload(call: Json, block: Json, record: Json) -> tuple[str, Json]:
    tool, text, response = text_at(call, "name"), "\n".join(texts(block)), record.get("toolUseResult")
    fields = {"tool_name": tool, "tool_input": object_at(call, "input"), "tool_use_id": text_at(call, "id")}
    if block.get("is_error"):
        denied = "toolDenialKind" in record or text_at(record.get("permissionDecision"), "decision") == "reject"
        stopped = is_refusal(text) or (denied and not is_rejection(text))
        return "PostToolUseFailure", {**fields, "error": text, "is_interrupt": stopped}
    if response is None:
        response = {"stdout": text, "stderr": "", "interrupted": False} if tool == "Bash" else text
    return "PostToolUse", {**fields, "tool_response": response}


def between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def texts(message: Json) -> list[str]:
    content = message.get("content")
    return [content] if isinstance(content, str) else [text_at(block, "text") for block in blocks(message, "text")]


def text_of(message: Json) -> str:
    return "\n".join(texts(message)).strip()


def blocks(message: object, kind: str) -> list[Json]:
    return [block for block in objects_at(message, "content") if block.get("type") == kind]


def remember(table: OrderedDict[str, _Value], key: str, value: _Value, limit: int) -> None:
    table[key] = value
    if len(table) > limit:
        table.popitem(last=False)
