"""How Claude Code says that a call ended."""

import re
from collections.abc import Mapping
from typing import Any

from context_graph.daemon.clients.calls import RESULT_END, Result
from context_graph.daemon.clients.fields import leaves, object_at, text_at
from context_graph.daemon.events.event import Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.excerpts import digest

# Parts of a result that differ on every call, or echo the input.
BOOKKEEPING = frozenset(
    {"durationMs", "durationSeconds", "totalDurationMs", "totalTokens", "usage", "timestamp", "prompt", "type"}
    | {"base64", "agentId", "oldTodos", "tool_use_id", "mode", "toolStats", "harnessSectionHash", "resolvedModel"}
)
OPENING = 1000  # The client's own words come first, within this many characters.

_REFUSED = lazy(
    r"The user doesn't want to|\[Request interrupted by user|Claude requested permissions? to"
    r"|User (?:rejected|chose|denied)"
    r"|Permission (?:to use .{1,900} has been|for this \w+ (?:\w+ )?(?:was|has been)) denied|Interrupted by user"
    r"|This command requires approval|(?:Cancelled: parallel|Sibling) tool call"
    r"|(?:Hook )?PreToolUse:\S{1,200} (?:hook|denied)|\S{1,200} operation blocked by hook",
    re.DOTALL,
)
_REJECTED = lazy(
    r"<tool_use_error>|String to replace not found|Found \d+ matches of the string|File has not been read yet"
    r"|File has been (?:unexpectedly )?modified|No changes to make|InputValidationError"
)
# The client adds these to what a command printed.
_REMARKS = lazy(r"(?:\n|^)(?:Shell cwd was reset to [^\n]*|\(Bash completed with no output\))\s*\Z")
_EXIT_CODE = lazy(r"(?:Error: )?Exit code (\d{1,9})\n?")


def is_refusal(output: str) -> bool:
    return bool(_REFUSED.match(_unframed(output[:OPENING]).lstrip()))


def is_rejection(output: str) -> bool:
    return bool(_REJECTED.match(output[:OPENING].removeprefix("Error: ")))


def result_of(raw: Mapping[str, Any], kind: CallKind, failed: bool, unannounced: bool = False) -> Result:
    """The client fires a hook for each call that runs. So one that is `unannounced` until its batch ends never ran."""
    response = raw.get("error") if failed else raw.get("tool_response")
    output, bare = _output_of(kind, response), isinstance(response, str)
    if kind is CallKind.SHELL and (remark := _REMARKS.search(output, max(0, len(output) - OPENING))):
        output = output[: remark.start()]
    stopped = raw.get("is_interrupt") is True or (isinstance(response, dict) and response.get("interrupted") is True)
    if stopped or (bare and is_refusal(output)):
        return Result(output, Outcome.REFUSED)
    if bare and is_rejection(output):
        return Result(_unframed(output), Outcome.REJECTED)
    if bare and kind is CallKind.SHELL and (code := _EXIT_CODE.match(output)):
        return Result(output[code.end() :], Outcome.FAILED, int(code[1]))
    if unannounced:
        return Result(output, Outcome.REFUSED)
    if failed:
        return Result(output if kind is CallKind.SHELL else _unframed(output), Outcome.FAILED)
    status = _job_status(response)
    if status in ("running", "async_launched"):
        return Result(output, Outcome.PENDING)
    return Result(output, finished=status in ("completed", "failed"))


def _unframed(text: str) -> str:
    return text.removeprefix("<tool_use_error>").removeprefix("Error: ").removesuffix("</tool_use_error>")


def _output_of(kind: CallKind, response: object) -> str:
    if isinstance(response, str):
        return response
    if isinstance(response, dict):
        if kind is CallKind.EDIT:
            return ""  # Only the input again, and the file around it.
        if "stdout" in response:
            return "\n".join(filter(None, (text_at(response, "stdout"), text_at(response, "stderr"))))
        if content := text_at(response.get("file"), "content"):
            return content
        if image := text_at(response.get("file"), "base64"):
            return f"image {len(image)}-{digest(image[-RESULT_END:])}"  # Enough to tell one screenshot from the next.
    plain = ("text", "content", "output", "filenames", "")
    return "\n".join(text if key in plain else f"{key}: {text}" for key, text in leaves(response, BOOKKEEPING))


def _job_status(response: object) -> str:
    if isinstance(response, dict) and response.get("backgroundTaskId"):
        return "running"
    return text_at(response, "status") or text_at(object_at(response, "task"), "status")
