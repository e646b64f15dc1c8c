"""The finding `cycle`: a few calls go round in a fixed order, with the same results."""

from collections.abc import Sequence

from context_graph.daemon.findings.history import History, Step
from context_graph.daemon.findings.signs import (
    Sign,
    latest_error,
    named,
    quoting,
)

CYCLE_ROUNDS, LONGEST_CYCLE, FEWEST_IN_CYCLE = 3, 8, 7


def cycle_in(steps: Sequence[Step]) -> tuple[int, int]:
    """The period that the latest steps keep to for the most rounds, and how many steps keep to it."""
    best = (1, 1)
    for period in range(2, min(LONGEST_CYCLE, len(steps) - 1) + 1):
        if steps[-1 - period].asked != steps[-1].asked:
            continue
        length = period
        while length < len(steps) and steps[period - length - 1].is_like(steps[-length - 1]):
            length += 1
        if length * best[0] > best[1] * period and len({step.asked for step in steps[-period:]}) > 1:
            best = (period, length)
    return best


def cycle(history: History) -> Sign | None:
    period, length = cycle_in(history.steps)
    if length < max(CYCLE_ROUNDS * period, FEWEST_IN_CYCLE):
        return None
    members = history.steps[-period:]
    calls = ", ".join(map(named, members[:2])) + (", …" if period > 2 else "")
    statement = f"The same {period} calls ({calls}) have gone round {length // period} times with the same results"
    error = latest_error(history) if any(step.failure for step in members) else ""
    return Sign(min(step.asked for step in members), history.steps[-length:], quoting(statement, error))


DETECTORS = (cycle,)
