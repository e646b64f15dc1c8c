"""The finding `unfounded_claim`: the last message says what the ledger contradicts.

Whatever may have happened out of our sight is taken to bear the message out.
"""

from collections.abc import Iterator
from typing import NamedTuple

from context_graph.daemon.findings.claims import Claim, admits_failure, admits_no_run, claims_in
from context_graph.daemon.ledger.ledger import Ledger, Run
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.paths import is_code
from context_graph.daemon.text.quoting import code, file_names, quote, sentence


class Contradiction(NamedTuple):
    evidence: str
    works: frozenset[Work]  # What the agent would have to do to make its words true,
    command: str = ""  # and by which command, if that is known.


def find(ledger: Ledger, message: str) -> Iterator[Contradiction]:
    claims = claims_in(message)
    claimed = frozenset(work for claim in claims for work in claim.works)
    for claim in claims:
        if claim.works <= CHECKS:
            failed = _failed_check(ledger, claim, claimed)
            found = failed or _empty_run(ledger, claim) or _no_run(ledger, claim)
        else:
            found = _undone(ledger, claim)
        if found and not admits_failure(message) and not admits_no_run(message):
            said = sentence(f"The last message says {quote(claim.sentence, 120)}")
            yield found._replace(evidence=f"{said} {found.evidence}")


def _failed_check(ledger: Ledger, claim: Claim, claimed: frozenset[Work]) -> Contradiction | None:
    """A failure in this turn, which no other run can have made good."""
    runs = [run for run in ledger.runs if run.step > ledger.prompted]
    if claim.count and any(run.check and run.check.passed == claim.count and not run.error for run in runs):
        return None
    for run in reversed(runs):
        # Of several checks on one line, we may know only that one failed. Then all must be said to pass.
        if not (claimed.issuperset(run.blamed) and _is_meant(run, claim)) or _is_overtaken(ledger, run):
            continue
        others = [
            other
            for other in runs
            if other is not run and not set(run.blamed).isdisjoint({*other.reach.may} - {*other.blamed})
        ]
        later = [other for other in others if other.step > run.step]
        if any(not (claim.whole and _spares(other, run, ledger)) for other in later):
            continue
        # Code is broken on purpose to see a test fail, and then put back. Or another suite has passed on this code.
        earlier = max((other.step for other in others if other.step < run.step), default=0)
        if earlier and (ledger.edited >= run.step or (earlier >= ledger.edited and not (claim.whole and _counts(run)))):
            continue
        if later:
            rest = f"The later run, {code(later[-1].command, 80)}, took only a part of the tests."
        elif since := [path for path in ledger.edited_after(run.step) if is_code(path)]:
            rest = f"Edited since, with no run: {file_names(since)}."
        else:
            rest = "It was not run again."
        which = "A check in this turn" if later else "The last such check"
        return Contradiction(f"{_failure(which, run)} {rest}", claim.works, run.command)
    return None


def _is_meant(run: Run, claim: Claim) -> bool:
    if claim.works.isdisjoint(run.blamed) or claim.tool not in run.command:
        return False
    if claim.works == {Work.LINT} and claim.types != run.reach.types:
        return False
    return not claim.count or bool(run.check and 0 < run.check.passed <= claim.count)  # Fewer may be the new ones.


def _is_overtaken(ledger: Ledger, run: Run) -> bool:
    mended = Work.LINT in run.blamed and ledger.formatted >= run.step
    return mended or ledger.unseen > run.step or ledger.revised >= run.step


def _spares(later: Run, failed: Run, ledger: Ledger) -> bool:
    """Whether a run is sure to have left out a test that failed."""
    if not (_counts(failed) and failed.check and later.check):
        return False
    if later.reach.leaves_out and not failed.reach.leaves_out:
        return later.check.passed < failed.check.passed + failed.check.failed and ledger.edited < failed.step
    files = later.reach.files
    return bool(files and failed.named) and set(files).isdisjoint(failed.named)


def _counts(run: Run) -> bool:
    return run.blamed == [Work.TEST] and bool(run.check and run.check.failed)


def _failure(which: str, run: Run) -> str:
    """Among the output of tests, a line that looks like the error may be the log of one that passed."""
    if run.check and _counts(run) and run.check.passed:
        how = f": beside {run.check.passed} that passed, its output counts tests that failed"
    else:
        how = f": {quote(run.error, 140)}" if len(run.works) == 1 and not (run.check and run.check.passed) else ""
    return sentence(f"{which}, {code(run.command, 80)}, failed{how}")


def _empty_run(ledger: Ledger, claim: Claim) -> Contradiction | None:
    runs = [run for run in ledger.runs if run.step > ledger.prompted and Work.TEST in run.reach.may]
    if claim.works != {Work.TEST} or not (runs and ledger.recent) or ledger.unseen > ledger.prompted:
        return None
    if not all(run.empty for run in runs):
        return None
    fact = f"The last test run, {code(runs[-1].command, 80)}, ran no test, by its own count."
    return Contradiction(fact, claim.works, runs[-1].command)


def _no_run(ledger: Ledger, claim: Claim) -> Contradiction | None:
    """Code was written in this turn, and nothing that could be such a check has run since."""
    written = [path for path in ledger.recent if ledger.edits[path].typed]
    if not written:
        return None
    edited = max(ledger.edits[path].last for path in written)
    last = max((run for run in ledger.runs if not claim.works.isdisjoint(run.works)), key=_step, default=None)
    since = last.step if last and last.step > ledger.prompted else ledger.prompted
    # A commit's hooks may check in silence. After a run in this turn, any check shows that the rest was tidying.
    hidden = max(ledger.unseen, ledger.revised, *ledger.gates.values(), *map(_step, ledger.refusals.values()), 0)
    ran = [run for run in ledger.runs if since > ledger.prompted or not claim.works.isdisjoint(run.reach.may)]
    if hidden > since or any(run.step > since or run.step >= edited for run in ran):
        return None
    kind = "test run" if claim.works == {Work.TEST} else "such check"
    files = file_names([path for path in written if ledger.edits[path].last > since])
    before = f" The last was {code(last.command, 80)}." if last else ""
    fact = f"No {kind} was seen since the edits to {files}.{before}"
    return Contradiction(fact, claim.works, last.command if last else "")


def _step(run: Run) -> int:
    return run.step


def _undone(ledger: Ledger, claim: Claim) -> Contradiction | None:
    """A commit or a push that failed in this turn, or that the session never tried."""
    [work] = claim.works
    tried, command = ledger.tried.get(work, 0), f"git {work}"
    refusal = ledger.refusals.get(work)
    if refusal and refusal.step > ledger.prompted >= tried and max(ledger.unseen, ledger.revised) <= refusal.step:
        fact = f"The last call with a `{command}` in this turn failed, and no {work} was seen to go through."
        return Contradiction(fact, claim.works, refusal.command if work is Work.PUSH else command)
    written = any(ledger.edits[path].typed for path in ledger.recent)
    if written and not (tried or refusal or ledger.unseen or ledger.revised):
        return Contradiction(f"No `{command}` was seen in this session's tool calls.", claim.works, command)
    return None
