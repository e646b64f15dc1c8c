"""OpenCode's tools: of what kind each is, what it asks for, and how it ended."""

from context_graph.daemon.clients.calls import MAX_TASKS, RESULT_END, Report, Result, build_call
from context_graph.daemon.clients.extensions import PREFIX, extension_proposal
from context_graph.daemon.clients.fields import (
    LONGEST_CALL,
    PATH_LIMIT,
    Json,
    Place,
    leaves,
    object_at,
    objects_at,
    text_at,
)
from context_graph.daemon.clients.patches import PATCH, patch_proposal
from context_graph.daemon.events.event import Call, Outcome, Task
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.shell.line import locate

KINDS = {
    "bash": CallKind.SHELL,
    **dict.fromkeys(("edit", "write", "apply_patch"), CallKind.EDIT),
    **dict.fromkeys(("read", "grep", "glob", "lsp", "websearch"), CallKind.LOOKUP),
    **dict.fromkeys(("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"), CallKind.OTHER),
    "webfetch": CallKind.FETCH,
    "task": CallKind.DELEGATE,
    "question": CallKind.QUESTION,
    "plan_exit": CallKind.PLAN,
}
INCIDENTAL = frozenset({"description", "timeout", "workdir"})  # A command's folder counts by where it leads.
SUBJECTS = ("filePath", "pattern", "query", "url", "name", "description", "tool")

_REFUSED = (
    "[context-graph]",
    "The user rejected permission",
    "The user has specified a rule",
    "The user dismissed",
    "Tool execution aborted",
)
_INVALID = lazy(r"The \S{1,200} tool was called with invalid arguments")
_REMARKS = lazy(r"\n\n<shell_metadata>\n([^<]*)</shell_metadata>\Z")
_CUT = lazy(r"\A\.\.\.output truncated\.\.\.\s+Full output saved to: .*\s+")
_NUMBERED = lazy(r"(?m)^\d+: (.*)$")
_PARKED = "/opencode/tool-output/"  # Where the client puts long output.


def kind_of(tool: str) -> CallKind:
    """The tool of an MCP server is named SERVER_TOOL."""
    if tool.startswith("context-graph_"):
        return CallKind.OWN
    return KINDS.get(tool, CallKind.EXTENSION if "_" in tool else CallKind.OTHER)


def proposal_of(raw: Json, place: Place) -> Proposal:
    tool, given = text_at(raw, "tool_name"), object_at(raw, "tool_input")
    kind = kind_of(tool)
    if kind is CallKind.SHELL:
        folder = text_at(given, "workdir")[: 4 * PATH_LIMIT]
        cwd = locate(folder, place.cwd, "") if folder else place.cwd
        return Proposal(kind, place.project, cwd, text_at(given, "command"))
    if kind is CallKind.EXTENSION:
        return extension_proposal(_shared_name(tool), given, place)
    if tool == PATCH:
        return patch_proposal(text_at(given, "patchText"), place)
    if not (named := text_at(given, "filePath")[: 4 * PATH_LIMIT]):
        return Proposal(kind, place.project, place.cwd)
    path = locate(named, place.cwd, place.project)
    if kind is not CallKind.EDIT:
        return Proposal(kind, place.project, place.cwd, reads=(path,))
    before, after = text_at(given, "oldString"), text_at(given, "content" if tool == "write" else "newString")
    # An edit with nothing to replace writes the whole file.
    return Proposal(kind, place.project, place.cwd, rewrites=(Rewrite(path, before, after, whole=not before),))


def read_call(raw: Json, place: Place, redact: Redactor, scored: bool = True) -> Call:
    """`tool_response` is the state of the call's part, as the client stores it."""
    tool, given, state = text_at(raw, "tool_name"), object_at(raw, "tool_input"), object_at(raw, "tool_response")
    name, proposal = _shared_name(tool), proposal_of(raw, place)
    report = Report(name, text_at(raw, "tool_use_id"), proposal, _result(tool, state), leaves(given), INCIDENTAL)
    report.scored = scored
    report.subject = next(filter(None, (text_at(given, key) for key in SUBJECTS)), "")
    report.intent = text_at(given, "description")
    began, ended = (object_at(state, "time").get(key) for key in ("start", "end"))
    if isinstance(began, int) and isinstance(ended, int) and 0 < ended - began < LONGEST_CALL * 1000:
        report.waited = (ended - began) / 1000
    if tool == "todowrite" and isinstance(given.get("todos"), list):
        report.replaces_tasks = True
        for number, todo in enumerate(objects_at(given, "todos")[:MAX_TASKS], 1):
            is_open = text_at(todo, "status") not in ("completed", "cancelled")
            report.tasks.append(Task(str(number), text_at(todo, "content"), is_open))
    elif tool == "question" and isinstance(answers := object_at(state, "metadata").get("answers"), list):
        said = (", ".join(text for _, text in leaves(answer)) for answer in answers)
        pairs = zip((text_at(each, "question") for each in objects_at(given, "questions")), said, strict=False)
        report.note = "\n".join(" ".join(f"{asked} → {answer}".split()) for asked, answer in pairs if answer)
    call = build_call(report, redact)
    call.reads = [path for path in call.reads if _PARKED not in path]
    return call


def _shared_name(tool: str) -> str:
    """The tool of an MCP server is recorded under the name that the other clients give it."""
    return PREFIX + tool.replace("_", "__", 1) if kind_of(tool) in (CallKind.EXTENSION, CallKind.OWN) else tool


def _result(tool: str, state: Json) -> Result:
    kind, output = kind_of(tool), text_at(state, "output")
    if isinstance(error := state.get("error"), str):
        if error.startswith(_REFUSED):
            return Result(error, Outcome.REFUSED)
        never_ran = kind in (CallKind.EDIT, CallKind.SHELL) or _INVALID.match(error)
        return Result(error, Outcome.REJECTED if never_ran else Outcome.FAILED)
    if tool == "invalid":  # It stands in for a call that names no tool, or cannot be parsed.
        return Result(output, Outcome.REJECTED)
    if kind is CallKind.SHELL:
        return _shell_result(output, object_at(state, "metadata").get("exit"))
    if tool == "read" and "<type>file</type>" in output[: 2 * PATH_LIMIT]:
        return Result("\n".join(_NUMBERED.findall(output)))
    return Result("" if KINDS.get(tool) is CallKind.EDIT else output)


def _shell_result(output: str, code: object) -> Result:
    """A command that was killed has no exit code, and a remark of the client's says why."""
    remarks = _REMARKS.search(output, max(0, len(output) - RESULT_END))
    printed = output[: remarks.start()] if remarks else output
    printed = "" if printed == "(no output)" else _CUT.sub("", printed, 1)
    if isinstance(code, int):
        return Result(printed, Outcome.FAILED if code else Outcome.OK, code or None)
    if not remarks:
        return Result(printed, code_hidden=True)
    return Result(
        f"{printed}\n{remarks[1]}".strip(), Outcome.REFUSED if "User aborted" in remarks[1] else Outcome.FAILED
    )
