"""Which work of a line is sure to have failed. A line in a log, or an exit code that may be another's, blames none."""

from context_graph.daemon.calls.counts import failing_work, gave_up
from context_graph.daemon.calls.footprint import runs
from context_graph.daemon.events.event import Call
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import Line
from context_graph.daemon.shell.parts import names
from context_graph.daemon.shell.work import CHECKS, Work

_KILLED = (124, 130, 137, 143)  # It was stopped from outside, and may have done its work.
_SILENT = names("cd echo export")
# Git's own words.
_COMMIT_MADE = lazy(r"(?m)^\[.{1,200} [0-9a-f]{7,40}\] |nothing (?:added )?to commit|no changes added to commit")
_REF_MOVED = lazy(r"(?m)^ [ +*] ?(?:[0-9a-f]{7,40}\.{2,3}[0-9a-f]{7,40}|\[new \w+\]) .* -> |^Everything up-to-date")
_PUSH_FAILED = "error: failed to push some refs"


def blamed(call: Call, line: Line, output: str, exited_badly: bool, code: int | None) -> list[Work]:
    """Of a call that failed. One of these works is the cause."""
    if code in _KILLED or Work.UNKNOWN in line.works:
        return []
    if Work.COMMIT in line.works or Work.PUSH in line.works:
        return _of_git(line, output, exited_badly)
    checks = CHECKS & line.works
    if call.check and call.check.failed and (exited_badly or call.hides_exit_code):
        if (work := failing_work(output)) is Work.TEST:
            return [work]
        if work is Work.LINT and (checks - {Work.TEST} or call.check.passed):
            return sorted(checks - {Work.TEST}) or [work]
        return [] if Work.RUN in line.works else sorted(checks)
    alone = all(program.work in CHECKS or program.name in _SILENT for program in line.programs)
    # Where tests have passed and none has failed, the cause is something else: a threshold, or a later step.
    return sorted(checks) if exited_badly and alone and not (call.check and call.check.passed) else []


def _of_git(line: Line, output: str, exited_badly: bool) -> list[Work]:
    if _REF_MOVED.search(output):
        return []
    if Work.PUSH in line.works and _PUSH_FAILED in output:
        return [Work.PUSH]
    acts = [program for program in line.programs if not program.captured and program.name not in _SILENT]
    gates = [program for program in acts if program.work in (Work.COMMIT, Work.PUSH)]
    if [program.work for program in gates].count(Work.COMMIT) > 1 or not gates:
        return []
    first = gates[0]
    if first.work is Work.COMMIT and _COMMIT_MADE.search(output):
        return []
    if exited_badly and first is acts[-1]:
        return [first.work]
    # With nothing else to run, a launcher that gave up was one of the hooks.
    hooked = gave_up(output) and not any(runs(program) for program in acts if program.name != "git")
    quiet = not {"-q", "--quiet"}.isdisjoint(first.argv)
    return [first.work] if hooked and not quiet and (len(gates) == 1 or "-commit " in output) else []
