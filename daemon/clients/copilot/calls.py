"""Copilot's tools. Hooks give the main ones Claude Code's names, but leave their input as it is."""

from context_graph.daemon.clients.calls import Report, build_call
from context_graph.daemon.clients.copilot.results import result_of
from context_graph.daemon.clients.extensions import PREFIX, extension_proposal
from context_graph.daemon.clients.fields import PATH_LIMIT, Json, Place, leaves, object_at, seconds_at, text_at
from context_graph.daemon.clients.patches import patch_proposal
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.shell.line import locate

# A transcript has the client's own names.
HOOKS_NAMES = {
    "bash": "Bash",
    "view": "Read",
    "create": "Write",
    "glob": "Glob",
    "task": "Agent",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "ask_user": "AskUserQuestion",
    **dict.fromkeys(("edit", "apply_patch", "str_replace_editor"), "Edit"),
    **dict.fromkeys(("grep", "rg"), "Grep"),
}
KINDS = {
    "Bash": CallKind.SHELL,
    **dict.fromkeys(("Edit", "Write"), CallKind.EDIT),
    **dict.fromkeys(("Read", "Grep", "Glob", "WebSearch"), CallKind.LOOKUP),
    "WebFetch": CallKind.FETCH,
    **dict.fromkeys(("Agent", "write_agent"), CallKind.DELEGATE),
    "AskUserQuestion": CallKind.QUESTION,
}
POLLERS = frozenset({"read_bash", "list_bash", "read_agent", "list_agents"})
INCIDENTAL = frozenset({"description", "initial_wait", "delay"})  # These change nothing about what is asked.
SUBJECTS = ("path", "pattern", "url", "skill", "description", "query", "shellId", "agent_id")

_OURS = "context-graph-"
_PARKED = "-copilot-tool-output-"  # In the name of a file where the client has put long output.


def proposal_of(raw: Json, place: Place) -> Proposal:
    tool, given = _tool_in(raw), object_at(raw, "tool_input")
    if text_at(raw, "tool_name").startswith(_OURS):
        return Proposal(CallKind.OWN, place.project, place.cwd)
    if tool.startswith(PREFIX):
        return extension_proposal(tool, given, place)
    kind, path = KINDS.get(tool, CallKind.OTHER), text_at(given, "path")[:PATH_LIMIT]
    if kind is CallKind.SHELL:
        return Proposal(kind, place.project, place.cwd, text_at(given, "command"))
    path = path and locate(path, place.cwd, place.project)
    if tool == "Read" or (kind is CallKind.EDIT and given.get("command") == "view"):
        return Proposal(CallKind.LOOKUP, place.project, place.cwd, reads=(path,) if path else ())
    if kind is not CallKind.EDIT:
        return Proposal(kind, place.project, place.cwd)
    if not path:  # Some models are given patches instead.
        return patch_proposal(text_at(raw, "tool_input") or text_at(given, "input"), place)
    if tool == "Write" or "file_text" in given:
        rewrite = Rewrite(path, after=text_at(given, "file_text"), whole=True)
    else:
        rewrite = Rewrite(path, text_at(given, "old_str"), text_at(given, "new_str"))
    return Proposal(kind, place.project, place.cwd, rewrites=(rewrite,))


def read_call(raw: Json, place: Place, redact: Redactor, scored: bool = True) -> Call:
    """Only a transcript gives a call's id and duration."""
    tool, proposal, fields = _tool_in(raw), proposal_of(raw, place), leaves(raw.get("tool_input"))
    named, polls = dict(reversed(fields)), tool in POLLERS
    result = result_of(raw, proposal.kind, polls)
    report = Report(tool, text_at(raw, "tool_use_id"), proposal, result, fields, INCIDENTAL, polls=polls)
    report.scored = scored
    report.subject = next((named[key] for key in SUBJECTS if named.get(key)), "")
    report.intent, report.seconds = named.get("description", ""), seconds_at(raw, "duration_ms")
    if proposal.kind is CallKind.QUESTION and result.outcome is Outcome.OK:
        asked = named.get("message") or named.get("question", "")
        report.note = " ".join(f"{asked} → {result.output.removeprefix('User responded:')}".split())
    call = build_call(report, redact)
    call.reads = [path for path in call.reads if _PARKED not in path]
    return call


def _tool_in(raw: Json) -> str:
    """Both halves of SERVER-TOOL may have hyphens. A tool whose name has underscores is taken to have none."""
    name = text_at(raw, "tool_name")
    if "-" not in name:
        return HOOKS_NAMES.get(name, name)
    server, _, tool = name.rpartition("-")
    if "_" not in tool and not name.startswith(_OURS):
        server, _, tool = name.partition("-")
    return f"{PREFIX}{server}__{tool}"
