"""Codex's tools: the shell, patches of several files, plans, and those of MCP servers."""

from context_graph.daemon.clients.calls import MAX_TASKS, Report, Result, build_call
from context_graph.daemon.clients.extensions import PREFIX, extension_proposal
from context_graph.daemon.clients.fields import (
    Json,
    Place,
    leaves,
    object_at,
    objects_at,
    seconds_at,
    text_at,
)
from context_graph.daemon.clients.patches import PATCH, patch_proposal
from context_graph.daemon.events.event import Call, Outcome, Task
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.redactor import Redactor

SHELL = "Bash"
KINDS = {SHELL: CallKind.SHELL, PATCH: CallKind.EDIT, "view_image": CallKind.LOOKUP}
KINDS |= dict.fromkeys(("spawn_agent", "collaborationspawn_agent"), CallKind.DELEGATE)

_OWN_TOOL = lazy(r"mcp__context[-_]graph__")
_REFUSED = lazy(r"[^\n]{0,80}(?:blocked by PreToolUse hook|rejected by (?:the )?user|aborted by user)")


def proposal_of(raw: Json, place: Place) -> Proposal:
    tool, text = text_at(raw, "tool_name"), text_at(raw.get("tool_input"), "command")
    other = CallKind.OWN if _OWN_TOOL.match(tool) else CallKind.OTHER
    if tool.startswith(PREFIX) and other is CallKind.OTHER:
        return extension_proposal(tool, object_at(raw, "tool_input"), place)
    if tool == PATCH:
        return patch_proposal(text, place)
    return Proposal(KINDS.get(tool, other), place.project, place.cwd, text if tool == SHELL else "")


def id_of(raw: Json) -> str:
    """A patch that came through the shell is recorded under the id of that call."""
    return text_at(raw, "parent_tool_use_id") or text_at(raw, "tool_use_id")


def is_refusal(output: str) -> bool:
    return bool(_REFUSED.match(output))


def read_call(raw: Json, place: Place, redact: Redactor, scored: bool = True) -> Call:
    """`exit_code`, `duration_ms` and `error` are not in a hook's payload. They come from the transcript."""
    tool, given, proposal = text_at(raw, "tool_name"), object_at(raw, "tool_input"), proposal_of(raw, place)
    report = Report(tool, id_of(raw), proposal, _result(raw, proposal.kind), leaves(given), scored=scored)
    report.subject = next((text for _, text in report.fields[:1] if tool not in (SHELL, PATCH)), "")
    report.seconds, report.polls = seconds_at(raw, "duration_ms"), tool.endswith("wait_agent")
    if tool == "update_plan" and (steps := objects_at(given, "plan")[:MAX_TASKS]):
        tasks = ((text_at(step, "step"), text_at(step, "status") != "completed") for step in steps)
        report.tasks, report.replaces_tasks = [Task(str(at), *task) for at, task in enumerate(tasks, 1)], True
    return build_call(report, redact)


def _result(raw: Json, kind: CallKind) -> Result:
    response, code = raw.get("tool_response"), raw.get("exit_code")
    if error := text_at(raw, "error"):
        failed = Outcome.REJECTED if kind in (CallKind.EDIT, CallKind.SHELL) else Outcome.FAILED
        return Result(error, Outcome.REFUSED if is_refusal(error) else failed)
    output = (
        response if isinstance(response, str) else "\n".join(text for _, text in leaves(response, frozenset({"type"})))
    )
    if kind is CallKind.SHELL and isinstance(code, int):
        return Result(output, Outcome.FAILED if code else Outcome.OK, code or None)
    outcome = Outcome.FAILED if isinstance(response, dict) and response.get("isError") is True else Outcome.OK
    return Result("" if kind is CallKind.EDIT else output, outcome, code_hidden=kind is CallKind.SHELL)
