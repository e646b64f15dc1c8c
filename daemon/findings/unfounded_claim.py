"""The finding `unfounded_claim`: the last message says that checks pass, and no run bears that out."""

from context_graph.daemon.findings.claims import Claim, admits_failure, admits_no_run, claims_in
from context_graph.daemon.ledger.ledger import Ledger, Run
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.quoting import code, file_names, quote, sentence


def find(ledger: Ledger, message: str) -> str:
    for claim in claims_in(message):
        runs = [run for work, run in ledger.latest.items() if work in claim.works]
        last = max(runs, key=lambda run: run.step, default=None)
        if last and last.step > ledger.prompted:
            if _belies(ledger, last, claim) and not admits_failure(message):
                return _evidence(ledger, claim, last)
        elif _none_was_made(ledger, claim) and not admits_no_run(message):
            return _evidence(ledger, claim, last)
    return ""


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


def _evidence(ledger: Ledger, claim: Claim, last: Run | None) -> str:
    """`last` is of the kind that is claimed. If it passed, that was before this prompt's edits."""
    said = sentence(f"The last message says {quote(claim.sentence, 120)}")
    if last and last.error:
        # Of several checks on one line, the error may be a mere log line of one that passed.
        error = f": {quote(last.error, 140)}" if len(last.works) == 1 else ""
        fact = sentence(f"The last such check, {code(last.command, 80)}, failed{error}")
        since = ledger.edited_after(max(last.step, ledger.checked))
        return f"{said} {fact} " + (
            f"Edited since, with no run: {file_names(since)}." if since else "It was not run again."
        )
    kind = "test run" if claim.works == {Work.TEST} else "such check"
    if last is None:
        return f"{said} No {kind} was seen in this session's tool calls."
    edited = file_names(ledger.recent)
    return f"{said} No {kind} was seen since the edits to {edited}. The last was {code(last.command, 80)}."
