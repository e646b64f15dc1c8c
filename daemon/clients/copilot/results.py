"""How Copilot says that a call ended."""

from context_graph.daemon.clients.calls import Result
from context_graph.daemon.clients.fields import Json, object_at, text_at
from context_graph.daemon.events.event import Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.lazy import lazy

FRAME = 600  # The client's own words lie within this many characters of either end.

# A command that fails is a success to the client. Only the last line tells.
_ENDED = lazy(r"\n?<(?:shellId: ([^<>\n]{1,100}) completed|exited) with exit code (-?\d{1,9})>\s*\Z")
_RUNNING = lazy(r"<command (?:started in [\w ]*background )?with (?:shellId|sessionId): ([^<>\s]{1,100})[^<>]*>\s*\Z")
_PARKED = lazy(r"(?s)Output too large to read at once .*?\nPreview \(first \d+ chars\):\n")
_REFUSED = lazy(r"Denied by preToolUse hook|The user rejected this tool call")


def result_of(raw: Json, kind: CallKind, polls: bool) -> Result:
    """`refused` is not in a hook's payload. It comes from the transcript."""
    if error := text_at(raw, "error"):
        failed = Outcome.REJECTED if kind in (CallKind.EDIT, CallKind.SHELL) else Outcome.FAILED
        return Result(error, Outcome.REFUSED if raw.get("refused") is True or _REFUSED.match(error) else failed)
    output = text_at(object_at(raw, "tool_result"), "text_result_for_llm")
    if parked := _PARKED.match(output, 0, FRAME):
        output = output[parked.end() :]
    if not (kind is CallKind.SHELL or polls):
        return Result("" if kind is CallKind.EDIT else output)
    if ended := _ENDED.search(output, max(0, len(output) - FRAME)):
        code = int(ended[2])
        return Result(output[: ended.start()], Outcome.FAILED if code else Outcome.OK, code or None, finished=polls)
    if running_shell(output):
        return Result(output, Outcome.PENDING)
    return Result(output, code_hidden=not polls)


def running_shell(output: str) -> str:
    """The id of the shell, if this result says that its command goes on."""
    return found[1] if (found := _RUNNING.search(output[-FRAME:])) else ""


def ended_shell(output: str) -> str:
    return found[1] or "" if (found := _ENDED.search(output[-FRAME:])) else ""
