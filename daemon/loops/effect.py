"""Whether an intervention speeds recovery, from episodes that got it and episodes from which it was withheld.

Some episodes end before they recover. Leaving them out would flatter the group that recovers less, so each group's
mean is the area under its Kaplan-Meier curve up to a horizon (the restricted mean), with Greenwood's variance.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum

import msgspec

Episode = tuple[int, bool]  # Calls watched, and whether the last of them was the recovery.

_Z = 1.959964  # The normal quantile for 95%.


class Verdict(StrEnum):
    FASTER = "faster"
    SLOWER = "slower"
    NO_CLEAR_DIFFERENCE = "no clear difference"
    TOO_LITTLE_DATA = "too little data"


class RecoveryComparison(msgspec.Struct, frozen=True):
    verdict: Verdict  # About the treated group.
    horizon: int
    treated_count: int
    withheld_count: int
    treated_mean: float | None = None
    withheld_mean: float | None = None
    difference: float | None = None  # Treated minus withheld: below zero, the intervention saves calls.
    interval: tuple[float, float] | None = None  # 95%, of the difference. None with too little data.


def compare_recovery(
    treated: Iterable[Episode], withheld: Iterable[Episode], *, horizon: int = 50, min_sample: int = 20
) -> RecoveryComparison:
    """Compare mean calls to recovery, counting no episode beyond `horizon` calls.

    The horizon shrinks to what both groups were followed for. A verdict needs `min_sample` episodes in each.
    """
    if horizon < 1 or min_sample < 2:
        raise ValueError(f"horizon must be at least 1 and min_sample at least 2, not {horizon} and {min_sample}")
    groups = list(treated), list(withheld)
    for calls, _ in groups[0] + groups[1]:
        if not calls >= 0:
            raise ValueError(f"an episode cannot last {calls} calls")
    counts = len(groups[0]), len(groups[1])
    if not all(counts):
        return RecoveryComparison(Verdict.TOO_LITTLE_DATA, horizon, *counts)

    horizon = min(_reach(group, horizon) for group in groups)
    first, second = (_restricted_mean(group, horizon)[0] for group in groups)
    difference = first - second
    # An episode that was cut off before its first call says nothing.
    sample = min(sum(calls > 0 or recovered for calls, recovered in group) for group in groups)
    recoveries = sum(recovered and calls < horizon for group in groups for calls, recovered in group)
    if sample < min_sample or recoveries < min_sample / 2:
        return RecoveryComparison(Verdict.TOO_LITTLE_DATA, horizon, *counts, first, second, difference)

    # A small group often holds none of the rare episodes that never recover, and then looks far surer than it is.
    # So each variance is taken as if the group held one more of them.
    variance = sum(_restricted_mean([*group, (horizon, False)], horizon)[1] for group in groups)
    margin = _student(sample - 1) * math.sqrt(variance * sample / (sample - 1))
    low, high = difference - margin, difference + margin
    verdict = Verdict.FASTER if high < 0 else Verdict.SLOWER if low > 0 else Verdict.NO_CLEAR_DIFFERENCE
    return RecoveryComparison(verdict, horizon, *counts, first, second, difference, (low, high))


def _reach(episodes: Sequence[Episode], horizon: int) -> int:
    """How far the curve is known: all the way if the longest episodes recovered, else to where they were cut off."""
    longest = max(calls for calls, _ in episodes)
    cut_off = any(calls == longest and not recovered for calls, recovered in episodes)
    return min(longest, horizon) if cut_off else horizon


def _restricted_mean(episodes: Sequence[Episode], horizon: int) -> tuple[float, float]:
    """The mean and its variance."""
    leaving = Counter(calls for calls, _ in episodes)
    recovering = Counter(calls for calls, recovered in episodes if recovered)
    at_risk, unrecovered, area, previous = len(episodes), 1.0, 0.0, 0
    steps = []
    for calls in sorted(calls for calls in leaving if calls < horizon):
        area += unrecovered * (calls - previous)
        previous = calls
        recovered = recovering[calls]
        unrecovered *= 1 - recovered / at_risk
        if recovered < at_risk:
            steps.append((area, recovered / (at_risk * (at_risk - recovered))))
        at_risk -= leaving[calls]
    area += unrecovered * (horizon - previous)
    return area, sum((area - before) ** 2 * weight for before, weight in steps)


def _student(degrees: int) -> float:
    """Student's t for 95%, by its expansion about the normal quantile."""
    return _Z + (_Z**3 + _Z) / (4 * degrees) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * degrees**2)
