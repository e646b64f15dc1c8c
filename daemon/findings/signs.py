"""The patterns of trouble in an agent's latest calls, and the words that report them.

Each detector looks at the history just after a step was added, and speaks only if that step is part of its pattern.
Evidence states what happened. It gives no orders, and tool output stands in it only inside quotation marks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from context_graph.daemon.findings.history import History, Step
from context_graph.daemon.findings.reading import Kind
from context_graph.daemon.text.excerpts import one_line

WINDOW = 20
REPEATS = 4  # One call with one result.
STRIDES = 15  # The same, for a key press or a scroll.
ATTEMPTS = 5  # One failure, or one file's failed edits, however the calls differ.

WASTE = 6.5  # Calls that went over old ground, of any sort, in the whole history.
WHOLLY_WASTED = 3  # Of those, the ones that brought nothing new at all.
CYCLE_ROUNDS, LONGEST_CYCLE, FEWEST_IN_CYCLE = 3, 8, 7
FLIPS, DISCARDS = 3, 4

EVIDENCE_LIMIT = 280


@dataclass(slots=True, frozen=True)
class Sign:
    """A pattern that the latest step completes or continues."""

    key: int  # The same for as long as it is the same trouble.
    steps: list[Step]
    evidence: str


def named(step: Step) -> str:
    return "`" + step.summary.replace("`", "'") + "`"


def _quoting(statement: str, output: str) -> str:
    """The statement, then as much of the output as fits. The output cannot close its own quotation."""
    room = EVIDENCE_LIMIT - len(statement) - 4
    if not output or room < 20:
        return statement + "."
    return statement + ': "' + one_line(output, room).replace('"', "'") + '"'


def _error(history: History) -> str:
    return history.failure.line if history.failure else ""


def _with_latest_failure(history: History, steps: Sequence[Step], statement: str) -> str:
    if any(step.failure for step in history.after(steps[0].number)):
        return _quoting(f"{statement}. The latest failure", _error(history))
    return statement + "."


def _span(steps: Sequence[Step]) -> int:
    return steps[-1].number - steps[0].number + 1


def _edits_between(history: History, steps: Sequence[Step]) -> str:
    edits = [step for step in history.after(steps[0].number) if step.path]
    names = list(dict.fromkeys(step.path.rpartition("/")[2][:30] for step in edits))
    if not names:
        return "with no edit seen in between"
    files = " and ".join(names) if len(names) < 3 else f"{names[-1]} and {len(names) - 1} other files"
    return f"across {len(edits)} edit{'s' * (len(edits) > 1)} to {files}"


def _gaps_with(history: History, steps: Sequence[Step], wanted: Callable[[Step], bool]) -> int:
    """How many of the gaps between these steps held such a step."""
    numbers = [step.number for step in history.after(steps[0].number) if wanted(step)]
    return sum(any(a.number < number < b.number for number in numbers) for a, b in pairwise(steps))


def _is_fresh(step: Step) -> bool:
    return step.fresh


def _is_new(history: History, step: Step) -> bool:
    """Whether no other step had this call and result, or this failure."""
    others = (other for other in history.steps if other is not step)
    return not any(other.is_like(step) or (step.failure and other.failure == step.failure) for other in others)


def _identical_failures(history: History) -> list[Step]:
    last = history.steps[-1]
    recent = history.count - WINDOW
    steps = [step for step in history.standing(last) if step.is_like(last) and step.number > recent]
    return steps if len(steps) >= REPEATS else []


def repeated_failure(history: History) -> Sign | None:
    last = history.steps[-1]
    if not last.failure or not (steps := _identical_failures(history)) or _gaps_with(history, steps, _is_fresh):
        return None
    what = "was sent unchanged and failed" if last.edits else "failed the same way"
    between = "" if last.edits else ", " + _edits_between(history, steps)
    statement = f"{named(last)} {what} {len(steps)} times in {_span(steps)} calls{between}"
    return Sign(last.failure, steps, _quoting(statement, _error(history)))


def repeated_result(history: History) -> Sign | None:
    last = history.steps[-1]
    steps = [step for step in history.steps[-WINDOW:] if step.is_like(last) and step.intent == last.intent]
    if last.failure or len(steps) < (STRIDES if last.advances else REPEATS):
        return None
    # It is sound to confirm after each edit that all is still well, and to take a routine step between new ones.
    # It is not sound to go on editing while a probe of the problem shows no change.
    routine = last.routine or last.undoes
    headway = _gaps_with(history, steps, lambda step: step.fresh or bool(routine and _is_new(history, step)))
    if headway >= len(steps) - 2 and not (last.probes and last.answer):
        return None
    statement = f"{named(last)} was called {len(steps)} times in {_span(steps)} calls"
    if last.path:
        return Sign(last.asked, steps, _with_latest_failure(history, steps, statement + ", to the same effect"))
    statement += f", {_edits_between(history, steps)}, and gave {'the same result' if last.answer else 'no output'}"
    return Sign(last.asked, steps, _quoting(statement, history.excerpt))


def lasting_failure(history: History) -> Sign | None:
    last = history.steps[-1]
    if not last.failure:
        return None
    steps = history.standing(last)
    aims = {step.aim for step in steps}
    # Another failure from the same call shows that the attempts were having an effect.
    others = [step.number for step in history.steps if step.aim in aims and step.failure not in (0, last.failure)]
    unbroken = [step for step in steps if step.number > max(others, default=0)]
    if len(unbroken) < ATTEMPTS and not _identical_failures(history):
        return None
    return Sign(last.failure, steps, _quoting(_failures(history, steps), _error(history)))


def _failures(history: History, steps: Sequence[Step]) -> str:
    last, variants = steps[-1], len({step.asked for step in steps})
    if last.edits:
        return f"{len(steps)} edits, the last {named(last)}, failed the same way"
    if variants > 1:
        return f"{variants} different calls, the last {named(last)}, met the same failure {len(steps)} times"
    return f"{named(last)} failed the same way {len(steps)} times, {_edits_between(history, steps)}"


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
    return Sign(last.aim, steps, _quoting(statement, _error(history)))


def _wasted(history: History) -> list[Step]:
    """The calls that went over old ground since a failing program last came right."""
    mended = max((step.number for step in history.steps if step.mends), default=0)
    return [step for step in history.steps if step.waste and step.number > mended]


def _circling(history: History, failed: bool) -> Sign | None:
    """A near-loop: no one call has come often enough, but together they make no headway."""
    last = history.steps[-1]
    if not last.waste or bool(last.failure) != failed:
        return None
    steps = _wasted(history)
    # Halves alone are what mending one mistake in place after place looks like.
    if sum(step.waste for step in steps) < WASTE or sum(step.waste == 1 for step in steps) < WHOLLY_WASTED:
        return None
    statement = f"{len(steps)} of the last {_span(steps)} calls repeated an earlier failure, result or edit. "
    if failed:
        times = sum(step.wall == last.wall for step in history.steps)
        return Sign(
            0,
            steps,
            _quoting(f"{statement}This failure has come {times} times, now from {named(last)}", _error(history)),
        )
    if last.path:
        return Sign(0, steps, f"{statement}{named(last)} {'undid an edit' if last.undoes else 'had been made before'}.")
    return Sign(0, steps, _quoting(f"{statement}{named(last)} gave the same result as before", history.excerpt))


def known_failures(history: History) -> Sign | None:
    return _circling(history, failed=True)


def known_results(history: History) -> Sign | None:
    return _circling(history, failed=False)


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
    error = _error(history) if any(step.failure for step in members) else ""
    return Sign(min(step.asked for step in members), history.steps[-length:], _quoting(statement, error))


def flipped_edit(history: History) -> Sign | None:
    last = history.steps[-1]
    if not last.undoes or len(steps := [step for step in history.steps if step.undoes == last.undoes]) < FLIPS:
        return None
    # Trying other things with and without a change is a comparison.
    runs = [step for step in history.after(steps[0].number) if step.runs]
    if runs and all(_is_new(history, step) for step in runs):
        return None
    statement = f"{last.path} has been changed {len(steps) + 1} times back and forth between the same two versions"
    return Sign(last.aim, steps, _with_latest_failure(history, steps, statement))


def discarded_edits(history: History) -> Sign | None:
    last = history.steps[-1]
    if not last.discards:
        return None
    # Breaking the code to see a test fail, and restoring it to see it pass, is sound.
    green = max((step.number for step in history.steps if step.check and not step.failure), default=0)
    steps = [step for step in history.steps if step.discards and step.path == last.path and step.number > green]
    if len({step.undoes for step in steps}) < DISCARDS:
        return None
    # So is putting in a probe, learning something from a run that goes well, and taking the probe out.
    runs = [step for step in history.after(steps[0].number) if step.runs]
    if runs and all(not step.failure and not step.check and _is_new(history, step) for step in runs):
        return None
    statement = f"Edits to {last.path} have been undone {len(steps)} times in {_span(steps)} calls"
    return Sign(last.aim, steps, _with_latest_failure(history, steps, statement))


@dataclass(slots=True, frozen=True)
class Detector:
    kind: Kind
    facet: str  # The facet that stands at zero while the finding holds.
    detect: Callable[[History], Sign | None]


# The most telling first. Of several with one kind, the first that speaks gives the evidence.
DETECTORS = (
    Detector(Kind.REVERT, "edits_that_stay", flipped_edit),
    Detector(Kind.REVERT, "edits_that_stay", discarded_edits),
    Detector(Kind.CYCLE, "freedom_from_cycles", cycle),
    Detector(Kind.REPEAT, "result_novelty", repeated_failure),
    Detector(Kind.REPEAT, "result_novelty", repeated_result),
    Detector(Kind.SAME_FAILURE, "failure_novelty", lasting_failure),
    Detector(Kind.SAME_FAILURE, "failure_novelty", failing_edits),
    Detector(Kind.SAME_FAILURE, "failure_novelty", known_failures),
    Detector(Kind.REPEAT, "result_novelty", known_results),
)
