"""One tool call and its result, read into a Call. Any field may be missing or of the wrong type."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from context_graph.daemon.commands import _failures as outcomes
from context_graph.daemon.commands._counts import count_checks
from context_graph.daemon.commands._shell import effects_of, headline, locate
from context_graph.daemon.events._event import Call, Change, Outcome, Task
from context_graph.daemon.events._excerpts import digest, excerpt, one_line
from context_graph.daemon.events._normalise import normalise
from context_graph.daemon.events._redact import Redactor
from context_graph.daemon.events._terms import terms_of

# Characters kept from each end of an input field, and of a result.
INPUT_END, RESULT_END = 4000, 3000
COMMAND_LIMIT, SUMMARY_LIMIT, EXCERPT_LIMIT, NAME_LIMIT = 1000, 120, 100, 200
MAX_FIELDS, MAX_PATHS, MAX_TASKS = 120, 40, 50

EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
LOOKUPS = frozenset({"Read", "Grep", "Glob", "LS", "NotebookRead", "WebFetch", "WebSearch"})
# These may change files that they do not name.
DELEGATES = frozenset({"Agent", "Task", "EnterWorktree", "ExitWorktree"})
POLLERS = frozenset({"BashOutput", "TaskOutput", "AgentOutputTool", "Monitor", "Sleep", "TaskList", "TaskGet"})
# The second is pkill's, when its pattern also matches the shell that runs it.
SILENT_NO = ("Exit code 1", "Exit code 144")
# In the name of an MCP tool, or in its `action`.
STRIDES = ("press_key", "keypress", "scroll", "swipe")
# These change nothing about what is asked.
INCIDENTAL = frozenset({"description", "timeout", "activeForm", "dangerouslyDisableSandbox"})
# The first of these that a call has says what it is about.
SUBJECTS = ("pattern", "query", "url", "skill", "subject", "description", "task_id", "bash_id", "taskId")
# Parts of a result that differ on every call, or echo the input.
BOOKKEEPING = frozenset(
    {
        "durationMs",
        "durationSeconds",
        "totalDurationMs",
        "totalTokens",
        "usage",
        "timestamp",
        "prompt",
        "type",
        "base64",
    }
    | {"agentId", "oldTodos", "tool_use_id", "mode", "toolStats", "harnessSectionHash", "resolvedModel"}
)


@dataclass(slots=True, frozen=True)
class Place:
    """Where a call was made."""

    cwd: str
    project: str


def text_at(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


def name_at(mapping: object, key: str, redact: Redactor, limit: int = NAME_LIMIT) -> str:
    return excerpt(text, redact, limit) if (text := text_at(mapping, key)) else ""


def read_call(raw: Mapping[str, Any], failed: bool, place: Place, redact: Redactor) -> Call:
    """`raw` is a PostToolUse or PostToolUseFailure payload, or an entry of a PostToolBatch."""
    call = Call(name_at(raw, "tool_name", redact) or "unknown", text_at(raw, "tool_use_id")[:NAME_LIMIT])
    given = raw.get("tool_input")
    response = raw.get("error") if failed else raw.get("tool_response")
    _read_input(call, given, place, redact)
    _read_result(call, response, failed, redact)
    if raw.get("is_interrupt") is True:
        call.outcome, call.failure, call.check = Outcome.REFUSED, None, None
    if call.outcome in (Outcome.REJECTED, Outcome.REFUSED) or (call.outcome is Outcome.FAILED and call.tool != "Bash"):
        call.reads, call.writes, call.changes = [], [], []
    else:
        _read_tasks(call, given, response, redact)
    if call.tool == "Write" and call.changes and (original := text_at(response, "originalFile")):
        change = call.changes[0]
        if len(original) <= 2 * INPUT_END:
            call.changes = [Change(change.path, digest(redact(original)), change.after, whole=True)]
    return call


def _leaves(value: object, skip: frozenset[str]) -> Iterator[tuple[str, str]]:
    """Each string, number and flag in a JSON value, with the key that it stands under."""
    pending = [("", value)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed([item for item in islice(value.items(), MAX_FIELDS) if item[0] not in skip])
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value[:MAX_FIELDS])]
        elif value is not None and value is not False:
            yield key if len(key) <= NAME_LIMIT else "", str(value)


def _read_input(call: Call, given: object, place: Place, redact: Redactor) -> None:
    fields, identity, room = [], [call.tool], 8 * INPUT_END
    for key, raw in islice(_leaves(given, frozenset()), MAX_FIELDS):
        text = _redacted_field(key, raw, redact) if room > 0 else ""
        room -= len(text)
        fields.append((key, text))
        if key not in INCIDENTAL:
            # What was cut out still tells two long inputs apart.
            identity.append(f"{key}={text}{digest(raw) if len(raw) > 2 * INPUT_END or not text else ''}")
    if call.tool == "Bash" and place.cwd != place.project:
        identity.append(place.cwd)  # In another folder it is another command.
    call.input_digest = digest("\0".join(sorted(identity)))
    call.input_terms = terms_of("\n".join(text for _, text in fields if not text.isdigit() and text != "True"))
    named = dict(reversed(fields))
    call.intent_digest = digest(named["description"]) if "description" in named else 0
    call.polls = call.tool in POLLERS
    if call.tool == "Bash" and (command := named.get("command", "")):
        _read_command(call, command, place)
        return

    if call.tool.startswith("mcp__"):
        action = named.get("action", "")
        call.advances = action == "key" or any(word in call.tool or word in action for word in STRIDES)
    path = named.get("file_path") or named.get("notebook_path")
    path = locate(path[:1000], place.cwd, place.project) if path else ""
    subject = path or next((named[key] for key in SUBJECTS if named.get(key)), "")
    call.summary = one_line(f"{call.tool} {subject}", SUMMARY_LIMIT)
    if path and call.tool in EDITORS:
        call.writes = [path]
        old, new = ([digest(text) for key, text in fields if key == name] for name in ("old_string", "new_string"))
        call.changes = [Change(path, *pair) for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
        if call.tool == "Write" and named.get("content"):
            call.changes = [Change(path, after=digest(named["content"]), whole=True)]
    elif path:
        call.reads = [path]
        call.polls |= path.endswith(".output")


def _redacted_field(key: str, text: str, redact: Redactor) -> str:
    """A value under a name like `password` looks like a secret only beside that name."""
    if len(text) < 200 and any(part in key.lower() for part in ("pass", "secret", "token", "key", "auth", "cred")):
        return redact(f'{key}="{text}"')
    return excerpt(text, redact, INPUT_END, INPUT_END)


def _read_command(call: Call, command: str, place: Place) -> None:
    effects = effects_of(command, place.cwd, place.project)
    call.command = command[:COMMAND_LIMIT]
    call.summary = one_line(headline(command), SUMMARY_LIMIT)
    call.reads = list(dict.fromkeys(effects.reads))[:MAX_PATHS]
    call.writes = list(dict.fromkeys(effects.writes))[:MAX_PATHS]
    call.changes = effects.changes[:MAX_PATHS]
    call.polls, call.runs, call.masks = effects.polls, effects.runs, effects.masks
    call.alters, call.travels, call.asks = effects.alters, effects.travels, effects.asks


def _output_of(tool: str, response: object) -> str:
    if isinstance(response, str):
        return response
    if isinstance(response, dict):
        if tool in EDITORS:
            return ""  # Only the input again, and the file around it.
        if "stdout" in response:
            return "\n".join(filter(None, (text_at(response, "stdout"), text_at(response, "stderr"))))
        if content := text_at(response.get("file"), "content"):
            return content
        if image := text_at(response.get("file"), "base64"):
            return f"image {len(image)}-{digest(image[-RESULT_END:])}"  # Enough to tell one screenshot from the next.
    leaves = islice(_leaves(response, BOOKKEEPING), MAX_FIELDS)
    return "\n".join(
        text if key in ("text", "content", "output", "filenames", "") else f"{key}: {text}" for key, text in leaves
    )


def _read_result(call: Call, response: object, failed: bool, redact: Redactor) -> None:
    raw = _output_of(call.tool, response)
    if call.command and (call.asks or not call.runs) and len(raw) < 20 and raw.strip() in SILENT_NO:
        raw, failed = "", False  # A search that found nothing.
    output = excerpt(raw, redact, RESULT_END, RESULT_END)
    call.result_terms = terms_of(output)
    bare = isinstance(response, str)  # A batch gives only the text that the model saw, without saying if it failed.
    failed = failed or (bare and call.tool == "Bash" and outcomes.has_exit_code(output))
    if bare and outcomes.is_refusal(output):
        call.outcome = Outcome.REFUSED
    elif bare and outcomes.is_rejection(output):
        call.outcome, call.failure = Outcome.REJECTED, outcomes.reason_in(output, "".join(call.writes))
    elif isinstance(response, dict) and response.get("interrupted") is True:
        call.outcome = Outcome.REFUSED
    elif _job_status(response) in ("running", "async_launched"):
        call.outcome = Outcome.PENDING
    else:
        if call.polls and _job_status(response) in ("completed", "failed"):
            # The job's output has come in, and is judged as if it had run here.
            call.polls, call.runs, call.masks = False, True, True
        _judge_output(call, output, failed)
    call.excerpt = one_line(output, EXCERPT_LIMIT)
    if call.failure or call.check:
        call.result_digest = digest(normalise(output))
    else:
        # In a result that went well a time may be the very answer, so it stays.
        call.result_digest = digest(output if len(raw) <= 2 * RESULT_END else raw)


def _judge_output(call: Call, output: str, failed: bool) -> None:
    """A pipe hides the exit code, so a program's output can show a failure by itself. A file's text cannot."""
    call.check = count_checks(output) if call.runs else None
    errors = outcomes.error_lines(output) if call.runs or failed else []
    shown = call.check.failed > 0 if call.check else outcomes.ends_badly(output, errors, call.masks)
    may_wait = not (shown or call.check or call.writes) and (call.runs or call.polls or call.tool.startswith("mcp__"))
    if may_wait and outcomes.is_pending(output, call.polls):
        call.outcome = Outcome.PENDING
    elif failed and not call.command and not errors:
        # Another file that is missing, or another site that refuses, is another failure.
        target = "/".join(call.summary.split("/")[:3]) if call.tool == "WebFetch" else "".join(call.reads + call.writes)
        call.outcome, call.failure = Outcome.FAILED, outcomes.reason_in(output, target)
    elif failed or shown:
        call.outcome, call.failure = Outcome.FAILED, outcomes.failure_in(output, errors, call.command)
    elif may_wait and outcomes.hints_at_waiting(output):
        call.polls = True
    else:
        call.reassures = call.runs and outcomes.reassures(output)


def _job_status(response: object) -> str:
    if not isinstance(response, dict):
        return ""
    if response.get("backgroundTaskId"):
        return "running"
    return text_at(response, "status") or text_at(response.get("task"), "status")


def _read_tasks(call: Call, given: object, response: object, redact: Redactor) -> None:
    def subject(source: object, key: str) -> str:
        return one_line(name_at(source, key, redact), NAME_LIMIT)

    def is_open(source: object) -> bool:
        return text_at(source, "status") not in ("completed", "deleted", "cancelled")

    if not isinstance(given, dict):
        return
    if call.tool == "TodoWrite" and isinstance(todos := given.get("todos"), list):
        call.tasks = [
            Task(str(n), subject(todo, "content"), is_open(todo)) for n, todo in enumerate(todos[:MAX_TASKS], 1)
        ]
        call.replaces_tasks = True
    elif call.tool == "TaskCreate":
        created = response.get("task") if isinstance(response, dict) else None
        # As text, the answer is "Task #3 created successfully: ...".
        number = subject(created, "id") or call.excerpt.partition("#")[2].partition(" ")[0]
        call.tasks = [Task(number or call.tool_use_id, subject(given, "subject"))]
    elif call.tool == "TaskUpdate" and (number := subject(given, "taskId")) and {"status", "subject"} & given.keys():
        call.tasks = [Task(number, subject(given, "subject"), is_open(given))]
