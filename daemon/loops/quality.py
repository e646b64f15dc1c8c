"""How much a closed loop is worth, so that a component cannot look well by closing empty ones."""

from collections import Counter
from collections.abc import Callable, Iterable

from .cycle import FeedbackLoopCycle, Outcome

Significance = Callable[[FeedbackLoopCycle], float]

_MEMORY = 100  # A pattern is novel again once this many loops have closed without it.
_NO_CHANGE = ("", "none", "nothing", "no change", "no-op", "noop")


def changed_something(cycle: FeedbackLoopCycle) -> float:
    return float((cycle.adaptation or "").strip().lower() not in _NO_CHANGE)


def score_loops(
    cycles: Iterable[FeedbackLoopCycle], significance: Significance = changed_something
) -> dict[str, float]:
    """Score each closed cycle from 0 to 1, by id: the novelty of its pattern times the significance of its adaptation.

    Novelty is 1/n for a pattern's nth appearance among the latest closed loops.
    """
    closed = sorted((cycle for cycle in cycles if cycle.outcome is Outcome.CLOSED), key=lambda cycle: cycle.last_time)
    seen: Counter[str | None] = Counter()
    scores = {}
    for index, cycle in enumerate(closed):
        if index >= _MEMORY:
            seen[closed[index - _MEMORY].observed_pattern] -= 1
        seen[cycle.observed_pattern] += 1
        scores[cycle.cycle_id] = min(max(significance(cycle), 0.0), 1.0) / seen[cycle.observed_pattern]
    return scores
