"""What a command and its output say of a call, written into the call's record."""

from collections.abc import Collection

from context_graph.daemon.calls import failures
from context_graph.daemon.calls.blame import blamed
from context_graph.daemon.calls.counts import count_checks, counts_no_test, gave_up
from context_graph.daemon.calls.exit_codes import (
    echoed_failure,
    expected_failure,
    only_complained,
    only_said_no,
    reached,
)
from context_graph.daemon.calls.footprint import Footprint, effects_in, headline, may_change_unnamed_files
from context_graph.daemon.calls.losses import losses_in, reverts_in
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.shell.line import Line, Path, read_line
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import excerpt, one_line

COMMAND_LIMIT, SUMMARY_LIMIT, MAX_PATHS = 1000, 120, 40
MAX_ERROR_LINES = 5
COMMAND_END = 4000
# The output of any other work holds no results of checks, though it may quote some.
_MAY_CHECK = CHECKS | {Work.RUN, Work.FORMAT, Work.PUSH, Work.UNKNOWN}


def fill_command(call: Call, command: str, cwd: str, project: str) -> None:
    """The command is already redacted."""
    line = read_line(command, cwd, project)
    call.command = command[:COMMAND_LIMIT]
    call.summary = one_line(headline(command), SUMMARY_LIMIT)
    if project and cwd.startswith(f"{project}/") and all(program.folder == "" for program in line.programs):
        call.folder = cwd.removeprefix(f"{project}/")
    effects = _fill_work(call, line, line.paths, set())
    call.polls, call.runs, call.hides_exit_code, call.answers_by_exit_code = (
        effects.polls,
        effects.runs,
        effects.hides_exit_code,
        effects.answers_by_exit_code,
    )
    call.losses = losses_in(line, f"{cwd or project}/".startswith(f"{project}/"))
    call.changes_unnamed_files = may_change_unnamed_files(line)


def _fill_work(call: Call, line: Line, paths: Collection[Path], skipped: set[int]) -> Footprint:
    effects = effects_in(line, paths, skipped)
    call.reads = list(dict.fromkeys(effects.reads))[:MAX_PATHS]
    call.writes = list(dict.fromkeys(effects.writes))[:MAX_PATHS]
    call.changes = effects.changes[:MAX_PATHS]
    call.changes_workspace, call.changes_revision = effects.changes_workspace, effects.changes_revision
    ran = {program.work for index, program in enumerate(line.programs) if index not in skipped}
    call.works = sorted(line.works - ({line.programs[index].work for index in skipped} - ran))
    call.verifies = not CHECKS.isdisjoint(call.works)
    return effects


def judge_output(
    call: Call, output: str, failed: bool, command: str = "", cwd: str = "", project: str = "", code: int | None = None
) -> None:
    """Judge a call that ran. `code` is its exit code where that is known, and is no part of `output`.

    A pipe hides the exit code, so a program's output can show a failure by itself. A file's text cannot.
    """
    if not (command or failed or call.runs or call.polls or call.kind in (CallKind.EXTENSION, CallKind.OWN)):
        return  # A file was read or written, and its text says nothing of how that went.
    line = read_line(command, cwd, project)
    call.losses += reverts_in(line, output)
    if failed and only_said_no(line, output, code):
        failed = False
    may_check = not command or not _MAY_CHECK.isdisjoint(line.works)
    call.check = count_checks(output) if call.runs and may_check else None
    errors = failures.error_lines(output) if call.runs or failed or Work.COMMIT in line.works else []
    shown = _shows_failure(call, line, output, errors)
    paths, skipped = reached(line, output, failed, call.check is not None)
    if skipped or len(paths) < len(line.paths):
        effects = _fill_work(call, line, paths, skipped)
        call.polls &= effects.polls or not skipped
    call.verifies |= call.check is not None and not call.polls
    extension = call.kind in (CallKind.EXTENSION, CallKind.OWN)
    gave_way = failed and Work.RUN in line.works and "failed to" in output[-400:].lower()
    may_wait = not (shown or gave_way or call.check or call.writes) and (call.runs or call.polls or extension)
    if may_wait and failures.is_pending(output, call.polls):
        call.outcome = Outcome.PENDING
    elif failed and not call.command and not errors:
        # Another file that is missing, or another site that refuses, is another failure.
        site = "/".join(call.summary.split("/")[:3])
        target = site if call.kind is CallKind.FETCH else "".join(call.reads + call.writes)
        call.outcome, call.failure = Outcome.FAILED, failures.reason_in(output, target)
    elif failed or shown:
        call.outcome, call.failure = Outcome.FAILED, failures.failure_in(output, errors, call.command, code)
        call.blamed = blamed(call, line, output, failed, code)
    elif may_wait and failures.hints_at_waiting(output):
        call.polls = True
    else:
        call.reports_success = call.runs and failures.reports_success(output)
        if not ((call.check and call.check.passed) or call.hides_exit_code) and Work.TEST in line.works:
            call.ran_no_test = counts_no_test(output)


def _shows_failure(call: Call, line: Line, output: str, errors: list[str]) -> bool:
    if call.check and call.check.failed:
        return True
    if call.verifies and echoed_failure(line, output):
        return True
    if (call.hides_exit_code or Work.COMMIT in line.works) and line.works != {Work.LOOK} and gave_up(output):
        return True
    if call.check or expected_failure(line, output):
        return False
    if line.programs and not call.runs:
        return only_complained(line, output)
    if line.works == {Work.LOOK} and output.count("\n") > MAX_ERROR_LINES:
        return False  # A log that was fetched holds the errors of some other run.
    return failures.ends_badly(output, errors, call.hides_exit_code)


def summary_of(proposal: Proposal, redact: Redactor) -> str:
    """A proposed call on one short line."""
    paths = [rewrite.path for rewrite in proposal.rewrites]
    named = f"{'an edit' if paths else 'a read'} of {' '.join(dict.fromkeys(paths or proposal.reads))}"
    text = excerpt(proposal.command or named, redact, COMMAND_END, COMMAND_END)
    return one_line(headline(text) if proposal.command else text, SUMMARY_LIMIT)
