"""The figures for a window of time, and the tally of cycles from which they are worked out."""

import math
from collections import defaultdict
from datetime import timedelta
from typing import Any, TypeVar

import msgspec

from .cycle import FeedbackLoopCycle, Outcome

OTHER = "(other)"
_NAMES_KEPT = 32  # Patterns, and adaptations, that a coarsened tally tells apart.
_LATENCY_STEP = 1.05  # A coarsened latency is a power of this, so it is off by 2.5% at most.

_Key = TypeVar("_Key")


class ConsciousnessMetrics(msgspec.Struct, frozen=True):
    window: timedelta
    loops_initiated: int
    loops_closed: int
    loops_timed_out: int
    average_latency: timedelta
    p50_latency: timedelta
    p99_latency: timedelta
    closure_rate: float
    observation_interval: timedelta
    pattern_frequency: dict[str, int]
    adaptation_frequency: dict[str, int]
    loops_abandoned: int = 0

    def loops_per_second(self) -> float:
        return self.loops_closed / self.window.total_seconds()

    def effectiveness_ratio(self) -> float:
        return self.loops_closed / self.loops_initiated if self.loops_initiated else 0.0

    def is_operationally_conscious(self) -> bool:
        return self.closure_rate > 0.5 and self.loops_closed > 0

    def to_dict(self) -> dict[str, Any]:
        """The fields and the three derived values, ready for JSON. Durations are in seconds."""
        fields = {
            name: value.total_seconds() if isinstance(value, timedelta) else value
            for name, value in msgspec.structs.asdict(self).items()
        }
        return fields | {
            "loops_per_second": self.loops_per_second(),
            "effectiveness_ratio": self.effectiveness_ratio(),
            "is_operationally_conscious": self.is_operationally_conscious(),
        }


class Tally:
    """Weighted counts of the cycles between two times (`first` and `last`, in seconds since the epoch)."""

    def __init__(self) -> None:
        self.first = math.inf
        self.last = -math.inf
        self.outcomes: dict[Outcome, float] = defaultdict(float)
        self.latencies: dict[float, float] = defaultdict(float)
        self.latency_sum = 0.0
        self.patterns: dict[str, float] = defaultdict(float)
        self.adaptations: dict[str, float] = defaultdict(float)

    def add(self, cycle: FeedbackLoopCycle, weight: int, *, coarse: bool = False) -> None:
        """Count a cycle `weight` times. A coarse count rounds its latency and caps the names, to stay small."""
        at = cycle.last_time.timestamp()
        self.first, self.last = min(self.first, at), max(self.last, at)
        self.outcomes[cycle.outcome] += weight
        if cycle.observed_pattern is not None:
            _count_name(self.patterns, cycle.observed_pattern, weight, coarse)
        if cycle.outcome is Outcome.CLOSED:
            _count_name(self.adaptations, cycle.adaptation or "", weight, coarse)
            latency = cycle.total_latency().total_seconds()
            self.latency_sum += latency * weight
            if coarse and latency > 0:
                latency = _LATENCY_STEP ** round(math.log(latency, _LATENCY_STEP))
            self.latencies[latency] += weight

    def absorb(self, other: "Tally", share: float = 1.0, *, coarse: bool = False) -> None:
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.latency_sum += other.latency_sum * share
        _count_all(self.outcomes, other.outcomes, share)
        _count_all(self.latencies, other.latencies, share)
        for mine, theirs in ((self.patterns, other.patterns), (self.adaptations, other.adaptations)):
            for name, count in theirs.items():
                _count_name(mine, name, count * share, coarse)

    def to_metrics(self, window: timedelta, observation_interval: timedelta) -> ConsciousnessMetrics:
        count = {outcome: round(self.outcomes[outcome]) for outcome in Outcome}
        closed = count[Outcome.CLOSED]
        initiated = closed + count[Outcome.TIMED_OUT] + count[Outcome.OPEN]
        return ConsciousnessMetrics(
            window=window,
            loops_initiated=initiated,
            loops_closed=closed,
            loops_timed_out=count[Outcome.TIMED_OUT],
            average_latency=timedelta(seconds=self.latency_sum / self.outcomes[Outcome.CLOSED] if closed else 0),
            p50_latency=self._percentile(50),
            p99_latency=self._percentile(99),
            closure_rate=closed / initiated if initiated else 0.0,
            observation_interval=observation_interval,
            pattern_frequency=_commonest_first(self.patterns),
            adaptation_frequency=_commonest_first(self.adaptations),
            loops_abandoned=count[Outcome.ABANDONED],
        )

    def _percentile(self, percent: int) -> timedelta:
        """By nearest rank, so the answer is a latency that occurred."""
        rank = sum(self.latencies.values()) * percent / 100
        seen = 0.0
        for latency in sorted(self.latencies):
            seen += self.latencies[latency]
            if seen >= rank:
                return timedelta(seconds=latency)
        return timedelta(0)


def _count_name(counts: dict[str, float], name: str, weight: float, capped: bool) -> None:
    full = capped and len(counts) >= _NAMES_KEPT and name not in counts
    counts[OTHER if full else name] += weight


def _count_all(counts: dict[_Key, float], more: dict[_Key, float], share: float) -> None:
    for key, count in more.items():
        counts[key] += count * share


def _commonest_first(counts: dict[str, float]) -> dict[str, int]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return {name: round(count) for name, count in ranked if round(count)}
