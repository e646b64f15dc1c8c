"""What the detectors of loops share: a sign of trouble in the latest calls, and the words that report it.

Each detector looks at the history just after a step was added, and speaks only if that step is part of its pattern.
Evidence states what happened. It gives no orders, and tool output stands in it only inside quotation marks.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from msgspec import Struct

from context_graph.daemon.findings.history import History, Step
from context_graph.daemon.text.excerpts import one_line
from context_graph.daemon.text.quoting import counted

WINDOW = 20
REPEATS = 4  # One call with one result.

WASTE = 6.5  # Calls that went over old ground, of any sort, in the whole history.
WHOLLY_WASTED = 3  # Of those, the ones that brought nothing new at all.

EVIDENCE_LIMIT = 280


class Sign(Struct, frozen=True):
    """A pattern that the latest step completes or continues."""

    key: int  # The same for as long as it is the same trouble.
    steps: list[Step]
    evidence: str


def named(step: Step) -> str:
    return "`" + step.summary.replace("`", "'") + "`"


def quoting(statement: str, output: str) -> str:
    """The statement, then as much of the output as fits. The output cannot close its own quotation."""
    room = EVIDENCE_LIMIT - len(statement) - 4
    if not output or room < 20:
        return statement + "."
    return statement + ': "' + one_line(output, room).replace('"', "'") + '"'


def latest_error(history: History) -> str:
    return history.failure.line if history.failure else ""


def with_latest_failure(history: History, steps: Sequence[Step], statement: str) -> str:
    if any(step.failure for step in history.after(steps[0].number)):
        return quoting(f"{statement}. The latest failure", latest_error(history))
    return statement + "."


def span(steps: Sequence[Step]) -> int:
    return steps[-1].number - steps[0].number + 1


def edits_between(history: History, steps: Sequence[Step]) -> str:
    edits = [step for step in history.after(steps[0].number) if step.path]
    names = list(dict.fromkeys(step.path.rpartition("/")[2][:30] for step in edits))
    if not names:
        return "with no edit seen in between"
    files = " and ".join(names) if len(names) < 3 else f"{names[-1]} and {len(names) - 1} other files"
    return f"across {counted(len(edits), 'edit')} to {files}"


def gaps_with(history: History, steps: Sequence[Step], wanted: Callable[[Step], bool]) -> int:
    """How many of the gaps between these steps held such a step."""
    numbers = [step.number for step in history.after(steps[0].number) if wanted(step)]
    return sum(any(a.number < number < b.number for number in numbers) for a, b in pairwise(steps))


def is_new(history: History, step: Step) -> bool:
    """Whether no other step had this call and result, or this failure."""
    others = (other for other in history.steps if other is not step)
    return not any(other.is_like(step) or (step.failure and other.failure == step.failure) for other in others)


def identical_failures(history: History) -> list[Step]:
    last = history.steps[-1]
    recent = history.count - WINDOW
    steps = [step for step in history.standing(last) if step.is_like(last) and step.number > recent]
    return steps if len(steps) >= REPEATS else []


def _wasted(history: History) -> list[Step]:
    """The calls that went over old ground since a failing program last came right."""
    mended = max((step.number for step in history.steps if step.mends), default=0)
    return [step for step in history.steps if step.waste and step.number > mended]


def circling(history: History, failed: bool) -> Sign | None:
    """A near-loop: no one call has come often enough, but together they make no headway."""
    last = history.steps[-1]
    if not last.waste or bool(last.failure) != failed:
        return None
    steps = _wasted(history)
    # Halves alone are what mending one mistake in place after place looks like.
    if sum(step.waste for step in steps) < WASTE or sum(step.waste == 1 for step in steps) < WHOLLY_WASTED:
        return None
    statement = f"{len(steps)} of the last {span(steps)} calls repeated an earlier failure, result or edit. "
    if failed:
        times = sum(step.wall == last.wall for step in history.steps)
        return Sign(
            0,
            steps,
            quoting(f"{statement}This failure has come {times} times, now from {named(last)}", latest_error(history)),
        )
    if last.path:
        return Sign(0, steps, f"{statement}{named(last)} {'undid an edit' if last.undoes else 'had been made before'}.")
    return Sign(0, steps, quoting(f"{statement}{named(last)} gave the same result as before", history.excerpt))
