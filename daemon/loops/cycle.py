"""One feedback loop as a value: its four phases, and the moves allowed between them.

Every transition takes the time and returns a new cycle, so a program may keep cycles in its own state and store them.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Self

import msgspec
from msgspec.structs import force_setattr, replace

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


def require_aware(at: datetime) -> datetime:
    if not isinstance(at, datetime):
        raise TypeError(f"a time must be a datetime, not {at!r}")
    if at.tzinfo is None:
        raise ValueError(f"the time {at} has no time zone; use datetime.now(UTC), for example")
    return at


def require_positive(name: str, duration: timedelta) -> timedelta:
    if not isinstance(duration, timedelta):
        raise TypeError(f"{name} must be a timedelta, not {duration!r}")
    if duration <= timedelta(0):
        raise ValueError(f"{name} must be positive, not {duration.total_seconds():g} s")
    return duration


class LoopError(Exception):
    """The base of the errors about a cycle."""


class PhaseOrderError(LoopError, ValueError):
    """A phase was skipped or repeated, or the cycle had already ended."""


class UnknownCycleError(LoopError, LookupError):
    """The detector holds no cycle with this id."""


class ConsciousnessPhase(StrEnum):
    OBSERVE = "observe"
    RECOGNIZE = "recognize"
    DECIDE = "decide"
    ADAPT = "adapt"


class Outcome(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    TIMED_OUT = "timed_out"
    ABANDONED = "abandoned"  # Someone else took over: neither a success nor a failure.


_NEXT_PHASE = {
    ConsciousnessPhase.OBSERVE: ConsciousnessPhase.RECOGNIZE,
    ConsciousnessPhase.RECOGNIZE: ConsciousnessPhase.DECIDE,
    ConsciousnessPhase.DECIDE: ConsciousnessPhase.ADAPT,
}


class FeedbackLoopCycle(msgspec.Struct, frozen=True):
    observe_time: datetime
    recognize_time: datetime | None = None
    decide_time: datetime | None = None
    adapt_time: datetime | None = None
    observed_pattern: str | None = None
    decision: str | None = None
    adaptation: str | None = None
    cycle_id: str = ""
    component: str = ""
    target: str = ""
    rationale: str | None = None
    outcome: Outcome = Outcome.OPEN
    end_time: datetime | None = None

    def __post_init__(self) -> None:
        require_aware(self.observe_time)
        for at in (self.recognize_time, self.decide_time, self.adapt_time, self.end_time):
            if at is not None:
                require_aware(at)
        # A cycle built from its four times alone is a closed one.
        if self.outcome is Outcome.OPEN and self.is_complete():
            force_setattr(self, "outcome", Outcome.CLOSED)
            force_setattr(self, "end_time", self.adapt_time)

    @classmethod
    def begin(cls, cycle_id: str, component: str, target: str, at: datetime) -> Self:
        return cls(at, cycle_id=cycle_id, component=component, target=target)

    def recognized(self, pattern: str, at: datetime) -> Self:
        at = self._allow(ConsciousnessPhase.RECOGNIZE, at)
        return replace(self, recognize_time=at, observed_pattern=pattern)

    def decided(self, decision: str, rationale: str, at: datetime) -> Self:
        at = self._allow(ConsciousnessPhase.DECIDE, at)
        return replace(self, decide_time=at, decision=decision, rationale=rationale)

    def adapted(self, adaptation: str, at: datetime) -> Self:
        at = self._allow(ConsciousnessPhase.ADAPT, at)
        return replace(self, adapt_time=at, adaptation=adaptation, outcome=Outcome.CLOSED, end_time=at)

    def timed_out(self, at: datetime) -> Self:
        return replace(self, outcome=Outcome.TIMED_OUT, end_time=self._allow(None, at))

    def abandoned(self, at: datetime) -> Self:
        return replace(self, outcome=Outcome.ABANDONED, end_time=self._allow(None, at))

    @property
    def last_phase(self) -> ConsciousnessPhase:
        if self.adapt_time:
            return ConsciousnessPhase.ADAPT
        if self.decide_time:
            return ConsciousnessPhase.DECIDE
        return ConsciousnessPhase.RECOGNIZE if self.recognize_time else ConsciousnessPhase.OBSERVE

    @property
    def last_time(self) -> datetime:
        """When the cycle ended or, while it is open, last moved."""
        return self.end_time or self.adapt_time or self.decide_time or self.recognize_time or self.observe_time

    def is_complete(self) -> bool:
        return bool(self.recognize_time and self.decide_time and self.adapt_time)

    def total_latency(self) -> timedelta:
        """From observation to adaptation; for a loop that has not closed, to its last move."""
        return self.last_time - self.observe_time

    def _allow(self, phase: ConsciousnessPhase | None, at: datetime) -> datetime:
        """Check a move to `phase` (None: an early end), and return the time to record for it."""
        if self.outcome is not Outcome.OPEN:
            raise PhaseOrderError(f"cycle {self.cycle_id!r} has already ended ({self.outcome})")
        if phase is not None and phase is not _NEXT_PHASE.get(self.last_phase):
            raise PhaseOrderError(
                f"cycle {self.cycle_id!r} cannot {phase.name} after {self.last_phase.name}: "
                "the order is OBSERVE, RECOGNIZE, DECIDE, ADAPT"
            )
        # Wall clocks get set back. That is not the caller's mistake, and must not give a negative latency.
        return max(require_aware(at), self.last_time)
