"""The kinds of finding, a row for each. A name that is not here is an error wherever it is read."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple, Self

from context_graph.daemon.findings import cycle, repeat, revert, same_failure
from context_graph.daemon.findings.history import History
from context_graph.daemon.findings.signs import Sign


class InCalls(NamedTuple):
    """A pattern in an agent's latest calls. It lowers IC, and so earns a nudge."""

    facet: str  # The facet that stands at zero while the finding holds.
    detectors: tuple[Callable[[History], Sign | None], ...]  # The first that speaks gives the evidence.


class Kind(StrEnum):
    """Of those that hold at once, the earlier row is told first. A row with no finder names what raises it."""

    finder: InCalls | None

    REVERT = "revert", InCalls("edits_that_stay", revert.DETECTORS)
    CYCLE = "cycle", InCalls("freedom_from_cycles", cycle.DETECTORS)
    REPEAT = "repeat", InCalls("result_novelty", repeat.DETECTORS)
    SAME_FAILURE = "same_failure", InCalls("failure_novelty", same_failure.DETECTORS)
    DRIFT = "drift"  # findings/drift/goal.py
    WAITING = "waiting"  # findings/waiting.py. It is shown, and is no trouble.
    STILL_BROKEN = "still_broken"  # engine/complaints.py. It outlives prompts.
    UNFOUNDED_CLAIM = "unfounded_claim"  # engine/turn_end.py
    NOT_RERUN = "not_rerun"  # engine/turn_end.py. It is shown, and nobody is told.
    SKIPPED_TEST = "skipped_test"  # findings/skipped_test.py. Only the user is told.
    RULE = "rule"  # engine/denials.py
    REMINDER = "reminder"  # engine/hints.py. A rule of the user's, quoted at its moment.
    TRAP = "trap"  # engine/hints.py
    RECURRING = "recurring"  # engine/hints.py. Five sessions have met one failure. Only the user is told.
    OVERLAP = "overlap"  # engine/hints.py. Another live session has changed the file. Only the user is told.
    OLD_FAILURE = "old_failure"  # memory/old_failures.py
    SLOW_RERUN = "slow_rerun"  # memory/reruns.py
    MISSING = "missing"  # memory/absences.py. It is told in briefs.

    def __new__(cls, name: str, finder: InCalls | None = None) -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.finder = name, finder
        return kind


IN_CALLS = {kind: kind.finder for kind in Kind if isinstance(kind.finder, InCalls)}
