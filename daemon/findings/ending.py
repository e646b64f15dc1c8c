"""The two things that are worth one more turn: a pass that no run bears out, and a reproduction not run again."""

from dataclasses import dataclass

from context_graph.daemon.findings.claims import Claim, admits_failure, admits_no_run, claims_in
from context_graph.daemon.ledger.ledger import Ledger, Run
from context_graph.daemon.ledger.reproduction import Reproduction
from context_graph.daemon.shell.work import Work


@dataclass(slots=True, frozen=True)
class Unfounded:
    claim: Claim
    last: Run | None  # Of the kind that is claimed. If it passed, that was before this prompt's edits.


def unfounded_claim(ledger: Ledger, message: str) -> Unfounded | None:
    for claim in claims_in(message):
        runs = [run for work, run in ledger.latest.items() if work in claim.works]
        last = max(runs, key=lambda run: run.step, default=None)
        if last and last.step > ledger.prompted:
            if _belies(ledger, last, claim) and not admits_failure(message):
                return Unfounded(claim, last)
        elif _none_was_made(ledger, claim) and not admits_no_run(message):
            return Unfounded(claim, last)
    return None


def untried_reproduction(ledger: Ledger, message: str) -> Reproduction | None:
    given = ledger.reproduction
    if given is None or not ledger.recent or max(given.ran, ledger.delegated) >= ledger.edited:
        return None
    mended = given.ran > ledger.prompted and not given.failed  # Later edits are tidying.
    return None if mended or admits_no_run(message) or message.rstrip().endswith("?") else given


def _belies(ledger: Ledger, last: Run, claim: Claim) -> bool:
    if not last.error or ledger.unseen > last.step:
        return False
    counted = bool(last.check and last.check.failed)
    if last.check and last.check.passed and (claim.partial or not counted):
        return False
    # Of several checks on one line, the one that failed may not be the one that is meant.
    if not claim.works.issuperset(last.works) and not (counted and Work.TEST in claim.works):
        return False
    passed = max((run.step for work, run in ledger.passed.items() if work in claim.works), default=0)
    if passed <= ledger.prompted:
        return True
    # Code is broken on purpose to see a test fail, and then put back. Or another suite has passed on this code.
    restored = max(ledger.edited, ledger.revised) >= last.step
    return not restored and (passed < ledger.edited or (claim.whole and counted))


def _none_was_made(ledger: Ledger, claim: Claim) -> bool:
    if not ledger.recent:
        return ledger.edited > 0 and not (ledger.latest or ledger.unseen)
    # A linter runs no tests, but a target called "build" or "test" may run anything.
    others = [run for work, run in ledger.latest.items() if work is not Work.LINT or Work.TEST not in claim.works]
    return max([ledger.unseen, *(run.step for run in others)]) <= ledger.prompted
