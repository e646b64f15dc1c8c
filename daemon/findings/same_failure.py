"""The finding `same_failure`: the calls differ, and the failure does not."""

from collections.abc import Sequence

from context_graph.daemon.findings.history import History, Step
from context_graph.daemon.findings.signs import (
    WINDOW,
    Sign,
    circling,
    edits_between,
    identical_failures,
    latest_error,
    named,
    quoting,
)

ATTEMPTS = 5  # At one failure, or at one file's edits.


def lasting_failure(history: History) -> Sign | None:
    last = history.steps[-1]
    if not last.failure:
        return None
    steps = history.standing(last)
    aims = {step.aim for step in steps}
    # Another failure from the same call shows that the attempts were having an effect.
    others = [step.number for step in history.steps if step.aim in aims and step.failure not in (0, last.failure)]
    unbroken = [step for step in steps if step.number > max(others, default=0)]
    if len(unbroken) < ATTEMPTS and not identical_failures(history):
        return None
    return Sign(last.failure, steps, quoting(_failures(history, steps), latest_error(history)))


def _failures(history: History, steps: Sequence[Step]) -> str:
    last, variants = steps[-1], len({step.asked for step in steps})
    if last.edits:
        return f"{len(steps)} edits, the last {named(last)}, failed the same way"
    if variants > 1:
        return f"{variants} different calls, the last {named(last)}, met the same failure {len(steps)} times"
    return f"{named(last)} failed the same way {len(steps)} times, {edits_between(history, steps)}"


def failing_edits(history: History) -> Sign | None:
    last = history.steps[-1]
    if not (last.edits and last.failure):
        return None
    attempts = [step for step in history.steps[-WINDOW:] if step.aim == last.aim]
    landed = max((step.number for step in attempts if not step.failure), default=0)
    steps = [step for step in attempts if step.number > landed]
    if len(steps) < ATTEMPTS:
        return None
    statement = f"{named(last)} has failed {len(steps)} times running, the last time with"
    return Sign(last.aim, steps, quoting(statement, latest_error(history)))


def known_failures(history: History) -> Sign | None:
    return circling(history, failed=True)


DETECTORS = (lasting_failure, failing_edits, known_failures)
