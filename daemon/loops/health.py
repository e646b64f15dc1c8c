"""The four health statuses, and how a component's recent loops decide between them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from .cycle import FeedbackLoopCycle, Outcome
from .lifecycle import TOLERANCE

RECENT_INTERVALS = 10  # Health looks back this many expected intervals.


class HealthStatus(StrEnum):
    CONSCIOUS = "CONSCIOUS"
    DEGRADED = "DEGRADED"
    UNCONSCIOUS = "UNCONSCIOUS"
    COMATOSE = "COMATOSE"


class Diagnosis(NamedTuple):
    status: HealthStatus
    reason: str


class ConsciousnessHealth(ABC):
    Status = HealthStatus

    @abstractmethod
    def get_consciousness_status(self) -> HealthStatus: ...

    @abstractmethod
    def get_consciousness_depth(self) -> int:
        """How many loops are open at once."""

    @abstractmethod
    def time_since_last_loop(self) -> timedelta | None:
        """Since a loop last closed, or None if none has."""

    @abstractmethod
    def predict_next_loop_closure(self) -> datetime | None:
        """When the next loop is due to close at the recent pace, or None with nothing to go by."""


def judge_outcomes(recent: Sequence[FeedbackLoopCycle]) -> Diagnosis | None:
    """What timeouts among the recent cycles, oldest first, say against a component."""
    settled = [cycle.outcome for cycle in recent if cycle.outcome in (Outcome.CLOSED, Outcome.TIMED_OUT)]
    failed = settled.count(Outcome.TIMED_OUT)
    if not failed:
        return None
    reason = f"{failed} of {len(settled)} recent loops timed out"
    if failed == len(settled):
        return Diagnosis(HealthStatus.UNCONSCIOUS, reason)
    if failed * 2 >= len(settled) or settled[-1] is Outcome.TIMED_OUT:
        return Diagnosis(HealthStatus.DEGRADED, reason)
    return None


def judge_pace(recent: Sequence[FeedbackLoopCycle], interval: timedelta, now: datetime) -> Diagnosis | None:
    """What the pace of closures says against a component that should close a loop every `interval`."""
    closed = [cycle for cycle in recent if cycle.outcome is Outcome.CLOSED]
    expected = f"expected one every {interval.total_seconds():g} s"
    if not closed:
        if any(cycle.outcome is Outcome.OPEN and now - cycle.observe_time > interval for cycle in recent):
            return Diagnosis(HealthStatus.UNCONSCIOUS, f"loops begin and none closes, {expected}")
        return None
    gap = max(now - closed[-1].last_time, mean_gap(closed) or timedelta(0))
    if gap > interval * TOLERANCE:
        return Diagnosis(HealthStatus.DEGRADED, f"{gap.total_seconds():.3g} s between closures, {expected}")
    return None


def mean_gap(closed: Sequence[FeedbackLoopCycle]) -> timedelta | None:
    """The mean time between closures, given oldest first."""
    return (closed[-1].last_time - closed[0].last_time) / (len(closed) - 1) if len(closed) > 1 else None
