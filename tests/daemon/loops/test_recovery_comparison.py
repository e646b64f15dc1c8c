"""The comparison of recovery with and without an intervention, and the coverage of its interval."""

import math
import random

import pytest

from context_graph.daemon.loops import Verdict, compare_recovery


def episodes(rng, count, chance, never):
    """Each call recovers with `chance`, a share `never` cannot, and sessions end at random."""
    result = []
    for _ in range(count):
        recovery = math.inf if rng.random() < never else 1 + int(math.log(1 - rng.random()) / math.log(1 - chance))
        end = rng.randint(1, 100)
        result.append((min(recovery, end), recovery <= end))
    return result


def true_mean(chance, never, horizon):
    return sum(never + (1 - never) * (1 - chance) ** calls for calls in range(horizon))


@pytest.mark.parametrize(
    ("sizes", "treated", "withheld"),
    [
        ((20, 20), (0.1, 0.2), (0.1, 0.2)),
        ((180, 20), (0.25, 0.1), (0.1, 0.3)),
        ((180, 20), (0.2, 0.05), (0.2, 0.05)),
        ((180, 20), (0.25, 0.05), (0.1, 0.1)),
        ((100, 100), (0.25, 0.1), (0.1, 0.3)),
    ],
)
def test_the_interval_covers_the_truth(sizes, treated, withheld):
    rng, covered = random.Random(1), []
    for _ in range(1000):
        result = compare_recovery(episodes(rng, sizes[0], *treated), episodes(rng, sizes[1], *withheld))
        truth = true_mean(*treated, result.horizon) - true_mean(*withheld, result.horizon)
        if result.interval:
            covered.append(result.interval[0] <= truth <= result.interval[1])
    print(f"coverage {sum(covered) / len(covered):.3f}")
    assert len(covered) > 950
    assert sum(covered) / len(covered) >= 0.935  # Two standard errors of this simulation below 95%.


def test_the_interval_is_narrow_enough_to_show_a_real_effect():
    rng = random.Random(3)
    results = [compare_recovery(episodes(rng, 100, 0.25, 0.1), episodes(rng, 100, 0.1, 0.3)) for _ in range(200)]
    assert sum(result.verdict is Verdict.FASTER for result in results) >= 190


def test_means_worked_out_by_hand():
    # Unrecovered: all until call 2, then 3/4; the episode cut off at 3 leaves, and call 4 halves the rest.
    result = compare_recovery([(2, True), (3, False), (4, True), (30, False)], [(5, True), (20, True)], horizon=10)
    assert (result.treated_mean, result.withheld_mean) == (2 + 2 * 0.75 + 6 * 0.375, 7.5)
    assert (result.difference, result.interval, result.verdict) == (-1.75, None, Verdict.TOO_LITTLE_DATA)


def test_verdicts():
    rng = random.Random(2)
    quick, slow = episodes(rng, 60, 0.3, 0), episodes(rng, 60, 0.08, 0.3)
    assert compare_recovery(quick, slow).verdict is Verdict.FASTER
    assert compare_recovery(slow, quick).verdict is Verdict.SLOWER
    assert compare_recovery(slow, slow).verdict is Verdict.NO_CLEAR_DIFFERENCE
    assert compare_recovery(quick, []).verdict is Verdict.TOO_LITTLE_DATA
    assert compare_recovery([(9, False)] * 50, [(9, False)] * 50).verdict is Verdict.TOO_LITTLE_DATA


def test_the_horizon_shrinks_to_what_was_watched():
    assert compare_recovery([(3, True), (40, True)], [(3, True), (12, False)]).horizon == 12


def test_a_negative_count_is_refused():
    with pytest.raises(ValueError, match="-1 calls"):
        compare_recovery([(-1, True)], [])
