"""The finding `repeat`: one call gives one result again and again."""

from context_graph.daemon.findings.history import History
from context_graph.daemon.findings.signs import (
    REPEATS,
    WINDOW,
    Sign,
    circling,
    edits_between,
    gaps_with,
    identical_failures,
    is_new,
    latest_error,
    named,
    quoting,
    span,
    with_latest_failure,
)

STRIDES = 15  # So many like key presses or scrolls are a repeat.


def repeated_failure(history: History) -> Sign | None:
    last = history.steps[-1]
    if (
        not last.failure
        or not (steps := identical_failures(history))
        or gaps_with(history, steps, lambda step: step.fresh)
    ):
        return None
    what = "was sent unchanged and failed" if last.edits else "failed the same way"
    between = "" if last.edits else ", " + edits_between(history, steps)
    statement = f"{named(last)} {what} {len(steps)} times in {span(steps)} calls{between}"
    return Sign(last.failure, steps, quoting(statement, latest_error(history)))


def repeated_result(history: History) -> Sign | None:
    last = history.steps[-1]
    steps = [step for step in history.steps[-WINDOW:] if step.is_like(last) and step.intent == last.intent]
    if last.failure or len(steps) < (STRIDES if last.presses_key else REPEATS):
        return None
    # It is sound to confirm after each edit that all is still well, and to take a routine step between new ones.
    # It is not sound to go on editing while a probe of the problem shows no change.
    routine = last.routine or last.undoes
    headway = gaps_with(history, steps, lambda step: step.fresh or bool(routine and is_new(history, step)))
    if headway >= len(steps) - 2 and not (last.probes and last.answer):
        return None
    statement = f"{named(last)} was called {len(steps)} times in {span(steps)} calls"
    if last.path:
        return Sign(last.asked, steps, with_latest_failure(history, steps, statement + ", to the same effect"))
    statement += f", {edits_between(history, steps)}, and gave {'the same result' if last.answer else 'no output'}"
    return Sign(last.asked, steps, quoting(statement, history.excerpt))


def known_results(history: History) -> Sign | None:
    return circling(history, failed=False)


DETECTORS = (repeated_failure, repeated_result, known_results)
