"""Service level objectives for loops, and how figures are judged against them."""

import math
from collections.abc import Collection
from datetime import timedelta
from enum import StrEnum

import msgspec

from .health import HealthStatus
from .metrics import ConsciousnessMetrics

_RANGES = {
    "min_closure_rate": (0, 1),
    "max_p99_latency_seconds": (0, math.inf),
    "min_conscious_share": (0, 1),
    "min_loops_per_second": (0, math.inf),
    "window_seconds": (0.001, 10**10),
    "min_sample": (1, math.inf),
}


class ConsciousnessSLO(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An objective left at None is not evaluated."""

    min_closure_rate: float | None = None  # Among the loops that closed or timed out.
    max_p99_latency_seconds: float | None = None
    min_conscious_share: float | None = None  # Among the components that should be observing.
    min_loops_per_second: float | None = None  # For the whole system.
    window_seconds: float = 3600.0
    min_sample: int = 10  # Loops needed to judge the closure rate or the latency.

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                raise ValueError(f"{name} must be {bounds}, not {value}")

    @property
    def window(self) -> timedelta:
        return timedelta(seconds=self.window_seconds)


class SLOStatus(StrEnum):
    MET = "met"
    BREACHED = "breached"
    TOO_LITTLE_DATA = "too little data"


class SLOResult(msgspec.Struct, frozen=True):
    name: str  # The objective's field in ConsciousnessSLO.
    target: float
    actual: float | None  # None when there is nothing to measure.
    status: SLOStatus


def evaluate_slo(
    slo: ConsciousnessSLO,
    metrics: ConsciousnessMetrics,
    statuses: Collection[HealthStatus] = (),
    *,
    whole_window: bool = True,
) -> list[SLOResult]:
    """Judge each objective that is set. `whole_window` says that loops were expected, and watched, all through it."""
    closed = metrics.loops_closed
    settled = closed + metrics.loops_timed_out  # A loop in flight has not failed yet.
    conscious = sum(status is HealthStatus.CONSCIOUS for status in statuses)
    rate = metrics.loops_per_second()
    # For each objective: the actual value, and whether there is enough behind it.
    measures = {
        "min_closure_rate": (closed / settled if settled else None, settled >= slo.min_sample),
        "max_p99_latency_seconds": (metrics.p99_latency.total_seconds() if closed else None, closed >= slo.min_sample),
        "min_conscious_share": (conscious / len(statuses) if statuses else None, True),
        "min_loops_per_second": (rate, whole_window or rate >= (slo.min_loops_per_second or 0)),
    }
    results = []
    for name, (actual, enough) in measures.items():
        target = getattr(slo, name)
        if target is None:
            continue
        status = SLOStatus.TOO_LITTLE_DATA
        if actual is not None and enough:
            met = actual <= target if name.startswith("max_") else actual >= target
            status = SLOStatus.MET if met else SLOStatus.BREACHED
        results.append(SLOResult(name, target, actual, status))
    return results
