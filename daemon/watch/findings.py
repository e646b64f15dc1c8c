"""The patterns of trouble in an agent's latest calls, and the words that report them.

Each detector looks at the history just after a step was added, and speaks only if that step is part of its pattern.
"""

from collections.abc import Callable
from dataclasses import dataclass

from context_graph.daemon.watch.excerpts import one_line
from context_graph.daemon.watch.history import LINE_LIMIT, History, Step
from context_graph.daemon.watch.reading import Kind

REPEATS, REPEAT_WINDOW = 4, 20
CYCLE_ROUNDS, LONGEST_CYCLE = 3, 8
SAME_FAILURES = 4
FLIPS, UNDOS = 3, 4


@dataclass(slots=True, frozen=True)
class Sign:
    """A pattern that the latest step completes or continues."""

    key: int  # The same for as long as it is the same trouble.
    steps: list[Step]
    evidence: str


def quoted(output: str, limit: int = LINE_LIMIT) -> str:
    """Tool output, which must not be able to close its own quotation."""
    return '"' + one_line(output, limit).replace('"', "'") + '"'


def named(step: Step) -> str:
    return "`" + step.summary.replace("`", "'") + "`"


def _span(steps: list[Step]) -> int:
    return steps[-1].number - steps[0].number + 1


def _said(history: History) -> str:
    return quoted(history.failure.line) if history.failure else ""


def standing(history: History, alike: Callable[[Step], bool]) -> list[Step]:
    """The failures of one sort, back to the last time that a call which met them went well."""
    found: list[Step] = []
    passed: set[int] = set()
    for step in reversed(history.steps):
        if not step.signature:
            if step.check and any(other.check for other in found):
                break
            passed.add(step.asked)
        elif alike(step):
            if step.asked in passed:
                break
            found.append(step)
    return found[::-1]


def same_failure(history: History) -> Sign | None:
    last = history.steps[-1]
    if not last.signature:
        return None
    steps = standing(history, lambda step: step.signature == last.signature)
    if len(steps) < SAME_FAILURES:
        return None
    return Sign(last.wall, steps, f"{named(last)} has failed {len(steps)} times with {_said(history)}.")


def repeat(history: History) -> Sign | None:
    last = history.steps[-1]
    steps = [step for step in history.steps[-REPEAT_WINDOW:] if step.is_like(last)]
    if len(steps) < REPEATS or last.signature:
        return None
    if sum(step.fresh for step in history.since(steps[0])) >= len(steps) - 1:
        return None
    return Sign(last.asked, steps, f"{named(last)} ran {len(steps)} times in {_span(steps)} calls, with one result.")


def cycle_in(steps: list[Step]) -> tuple[int, int]:
    """The period that the latest steps keep to for the most rounds, and how many steps keep to it."""
    best = (1, 1)
    for period in range(2, min(LONGEST_CYCLE, len(steps) - 1) + 1):
        length = period
        while length < len(steps) and steps[period - length - 1].is_like(steps[-length - 1]):
            length += 1
        if length * best[0] > best[1] * period and len({step.asked for step in steps[-period:]}) > 1:
            best = (period, length)
    return best


def cycle(history: History) -> Sign | None:
    period, length = cycle_in(history.steps)
    if length < max(CYCLE_ROUNDS * period, 7):
        return None
    round_ = history.steps[-period:]
    calls = ", ".join(map(named, round_[:3]))
    evidence = f"The same {period} calls have gone round {length // period} times with the same results: {calls}."
    return Sign(min(step.asked for step in round_), history.steps[-length:], evidence)


def revert(history: History) -> Sign | None:
    last = history.steps[-1]
    steps = [step for step in history.steps if step.undoes == last.undoes]
    if not last.undoes or len(steps) < FLIPS:
        return None
    return Sign(last.undoes, steps, f"{last.path} was changed back and forth {len(steps) + 1} times.")


@dataclass(slots=True, frozen=True)
class Detector:
    kind: Kind
    facet: str  # The facet that stands at zero while the finding holds.
    detect: Callable[[History], Sign | None]


# The most telling first.
DETECTORS = (
    Detector(Kind.REVERT, "edits_that_stay", revert),
    Detector(Kind.CYCLE, "freedom_from_cycles", cycle),
    Detector(Kind.REPEAT, "result_novelty", repeat),
    Detector(Kind.SAME_FAILURE, "failure_novelty", same_failure),
)
