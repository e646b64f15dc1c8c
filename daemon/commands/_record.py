"""What a command and its output say of a call, written into the call's record."""

from context_graph.daemon.commands import _failures
from context_graph.daemon.commands._counts import count_checks
from context_graph.daemon.commands._shell import effects_of, headline
from context_graph.daemon.events._event import Call, Outcome
from context_graph.daemon.events._excerpts import one_line
from context_graph.daemon.events._kinds import CallKind

COMMAND_LIMIT, SUMMARY_LIMIT, MAX_PATHS = 1000, 120, 40
# The second is pkill's, when its pattern also matches the shell that runs it.
SILENT_NO = (1, 144)


def fill_command(call: Call, command: str, cwd: str, project: str) -> None:
    """The command is already redacted."""
    effects = effects_of(command, cwd, project)
    call.command = command[:COMMAND_LIMIT]
    call.summary = one_line(headline(command), SUMMARY_LIMIT)
    call.reads = list(dict.fromkeys(effects.reads))[:MAX_PATHS]
    call.writes = list(dict.fromkeys(effects.writes))[:MAX_PATHS]
    call.changes = effects.changes[:MAX_PATHS]
    call.polls, call.runs, call.masks = effects.polls, effects.runs, effects.masks
    call.alters, call.travels, call.asks = effects.alters, effects.travels, effects.asks


def judge_output(
    call: Call, output: str, failed: bool, command: str = "", cwd: str = "", project: str = "", code: int | None = None
) -> None:
    """Judge a call that ran. `code` is its exit code where that is known, and is no part of `output`.

    A pipe hides the exit code, so a program's output can show a failure by itself. A file's text cannot.
    """
    if call.command and (call.asks or not call.runs) and code in SILENT_NO and not output.strip():
        return  # A search that found nothing.
    extension = call.kind in (CallKind.EXTENSION, CallKind.OWN)
    call.check = count_checks(output) if call.runs else None
    errors = _failures.error_lines(output) if call.runs or failed else []
    shown = call.check.failed > 0 if call.check else _failures.ends_badly(output, errors, call.masks)
    may_wait = not (shown or call.check or call.writes) and (call.runs or call.polls or extension)
    if may_wait and _failures.is_pending(output, call.polls):
        call.outcome = Outcome.PENDING
    elif failed and not call.command and not errors:
        # Another file that is missing, or another site that refuses, is another failure.
        site = "/".join(call.summary.split("/")[:3])
        target = site if call.kind is CallKind.FETCH else "".join(call.reads + call.writes)
        call.outcome, call.failure = Outcome.FAILED, _failures.reason_in(output, target)
    elif failed or shown:
        call.outcome, call.failure = Outcome.FAILED, _failures.failure_in(output, errors, call.command, code)
    elif may_wait and _failures.hints_at_waiting(output):
        call.polls = True
    else:
        call.reassures = call.runs and _failures.reassures(output)
