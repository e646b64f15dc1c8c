"""Claude Code's tools: of what kind each is, and where its input says what it asks for."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from context_graph.daemon.calls.places import outside_worktrees, rename_files
from context_graph.daemon.clients.calls import MAX_TASKS, Report, build_call
from context_graph.daemon.clients.claude.results import result_of
from context_graph.daemon.clients.extensions import PREFIX, extension_proposal
from context_graph.daemon.clients.fields import (
    PATH_LIMIT,
    Json,
    Place,
    leaves,
    object_at,
    objects_at,
    seconds_at,
    text_at,
)
from context_graph.daemon.events.event import Call, Task
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.shell.line import locate

KINDS = {
    **dict.fromkeys(("Bash", "PowerShell"), CallKind.SHELL),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), CallKind.EDIT),
    **dict.fromkeys(("Read", "Grep", "Glob", "LS", "NotebookRead", "WebSearch"), CallKind.LOOKUP),
    "WebFetch": CallKind.FETCH,
    **dict.fromkeys(("Agent", "Task", "EnterWorktree", "ExitWorktree"), CallKind.DELEGATE),
    "AskUserQuestion": CallKind.QUESTION,
    "ExitPlanMode": CallKind.PLAN,
}
WORKTREES = ".claude/worktrees"  # Where `EnterWorktree` and isolated subagents work.
POLLERS = frozenset({"BashOutput", "TaskOutput", "AgentOutputTool", "Monitor", "Sleep", "TaskList", "TaskGet"})
# In the name of an MCP tool, or in its `action`.
STRIDES = ("press_key", "keypress", "scroll", "swipe")
# These change nothing about what is asked.
INCIDENTAL = frozenset({"description", "timeout", "activeForm", "dangerouslyDisableSandbox"})
# The first of these that a call has says what it is about.
SUBJECTS = ("pattern", "query", "url", "skill", "subject", "description", "task_id", "bash_id", "taskId")

_OWN_TOOL = lazy(r"mcp__(?:plugin_[\w-]{1,80}_)?context-graph__")
_PARKED = lazy(r"^/.*/(?:tasks/\w+\.output$|tool-results/)")  # Where the client puts long output.
_TASK_NUMBER = lazy(r"Task #(\S{1,20}) ")


def kind_of(tool: str) -> CallKind:
    if tool.startswith(PREFIX):
        return CallKind.OWN if _OWN_TOOL.match(tool) else CallKind.EXTENSION
    return KINDS.get(tool, CallKind.OTHER)


def proposal_of(raw: Mapping[str, Any], place: Place) -> Proposal:
    """`raw` is the payload of any tool event, or an entry of a batch."""
    return replace(_asked(text_at(raw, "tool_name"), object_at(raw, "tool_input"), place), worktrees=WORKTREES)


def _asked(tool: str, given: Json, place: Place) -> Proposal:
    kind, path = kind_of(tool), _path_in(given)
    if kind is CallKind.SHELL or tool == "Monitor":
        command = text_at(given, "command")
        if tool == "PowerShell":  # It escapes with a backtick, and has backslashes in paths.
            command = command.replace("\\", "/").replace("`", "\\")
        return Proposal(kind, place.project, place.cwd, command)
    if kind is CallKind.EXTENSION:
        return extension_proposal(tool, given, place)
    if not path:
        return Proposal(kind, place.project, place.cwd)
    path = locate(path, place.cwd, place.project)
    if kind is not CallKind.EDIT:
        return Proposal(kind, place.project, place.cwd, reads=(path,))
    if tool == "Write":
        rewrites = [Rewrite(path, after=text_at(given, "content"), whole=True)]
    else:
        rewrites = [
            Rewrite(path, text_at(edit, "old_string"), text_at(edit, "new_string") or text_at(edit, "new_source"))
            for edit in objects_at(given, "edits") or [given]
        ]
    return Proposal(kind, place.project, place.cwd, rewrites=tuple(rewrites))


def read_call(
    raw: Mapping[str, Any], failed: bool, place: Place, redact: Redactor, unannounced: bool = False, scored: bool = True
) -> Call:
    """`raw` is a PostToolUse or PostToolUseFailure payload, or an entry of a PostToolBatch."""
    tool, given, response = text_at(raw, "tool_name"), object_at(raw, "tool_input"), raw.get("tool_response")
    proposal, fields = proposal_of(raw, place), leaves(raw.get("tool_input"))
    named, path = dict(reversed(fields)), _path_in(given)
    report = Report(
        tool,
        text_at(raw, "tool_use_id"),
        replace(proposal, command="") if tool in POLLERS else proposal,
        result_of(raw, kind_of(tool), failed, unannounced),
        fields,
        INCIDENTAL,
        subject=path or next((named[key] for key in SUBJECTS if named.get(key)), ""),
        intent=named.get("description", ""),
        original=text_at(response, "originalFile"),
        note=_note(proposal.kind, given, response),
        polls=tool in POLLERS or (proposal.kind is not CallKind.EDIT and path.endswith(".output")),
        seconds=seconds_at(raw, "duration_ms"),
        waited=seconds_at(raw, "waited_ms"),
        scored=scored,
    )
    if proposal.kind is CallKind.EXTENSION:
        action = named.get("action", "")
        report.presses_key = action == "key" or any(word in tool or word in action for word in STRIDES)
    _read_tasks(report, given, response)
    call = build_call(report, redact)
    call.reads = [path for path in call.reads if not _PARKED.search(path)]
    if WORKTREES in place.project or any(WORKTREES in path for path in call.reads + call.writes):
        rename_files(call, lambda path: outside_worktrees(path, place.project, WORKTREES))
    return call


def _path_in(given: Json) -> str:
    return (text_at(given, "file_path") or text_at(given, "notebook_path"))[: 4 * PATH_LIMIT]


def _note(kind: CallKind, given: Json, response: object) -> str:
    if kind is CallKind.PLAN:
        file = text_at(response, "filePath") or text_at(given, "planFilePath")
        return text_at(response, "plan") or text_at(given, "plan") or file
    if kind is CallKind.QUESTION:
        answers = object_at(response, "answers") or object_at(given, "answers")
        return "\n".join(f"{' '.join(asked.split())} → {' '.join(said.split())}" for asked, said in leaves(answers))
    return ""


def _read_tasks(report: Report, given: Json, response: object) -> None:
    def is_open(source: Json) -> bool:
        return text_at(source, "status") not in ("completed", "deleted", "cancelled")

    if report.tool == "TodoWrite" and isinstance(given.get("todos"), list):
        todos = enumerate(objects_at(given, "todos")[:MAX_TASKS], 1)
        report.tasks = [Task(str(number), text_at(todo, "content"), is_open(todo)) for number, todo in todos]
        report.replaces_tasks = True
    elif report.tool == "TaskCreate" and given:
        said = _TASK_NUMBER.match(report.result.output)
        number = text_at(object_at(response, "task"), "id") or (said[1] if said else report.id)
        report.tasks = [Task(number, text_at(given, "subject"))]
    elif report.tool == "TaskUpdate" and (number := text_at(given, "taskId")) and {"status", "subject"} & given.keys():
        report.tasks = [Task(number, text_at(given, "subject"), is_open(given))]
