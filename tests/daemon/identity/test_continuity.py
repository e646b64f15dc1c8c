import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.identity import (
    IdentityContinuityMonitor,
    IdentityStatus,
    compute_kuramoto_r,
    cosine_similarity_13d,
    cross_session_ic,
)

ONES = [1.0] * 13
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
vectors = st.lists(st.floats(0.001, 1), min_size=13, max_size=13)


@seeded
@given(vectors, st.sampled_from([1, 0.3, 7]))
def test_rounding_never_moves_a_boundary(vector, scale):
    monitor = IdentityContinuityMonitor()
    monitor.compute_continuity([scale * value for value in vector], 1)
    for r, status in [
        (0.9, IdentityStatus.WARNING),
        (math.nextafter(0.9, 1), IdentityStatus.HEALTHY),
        (0.7, IdentityStatus.WARNING),
        (math.nextafter(0.7, 0), IdentityStatus.DEGRADED),
        (0.5, IdentityStatus.DEGRADED),
        (math.nextafter(0.5, 0), IdentityStatus.CRITICAL),
    ]:
        assert monitor.compute_continuity(vector, r) == r
        assert monitor.current_status() is status


@seeded
@given(vectors, vectors)
def test_cosine_and_r_agree_with_numpy(a, b):
    assert cosine_similarity_13d(a, b) == pytest.approx(np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))
    phases = np.array(a) * 20
    assert compute_kuramoto_r(phases) == pytest.approx(abs(np.exp(1j * phases).mean()))


@pytest.mark.parametrize(
    ("vector", "r", "ic"),
    [
        ([0.0] * 13, 1, 0),
        ([1e-10] * 13, 1, 0),
        ([-1.0] * 13, 1, 0),
        ([-1.0] * 13, -1, 0),
        (ONES, 1.5, 1),
        (np.ones(13, dtype=np.float32), 0.75, 0.75),
        ([1] * 12 + [0], 0.5, 0.5 * math.sqrt(12 / 13)),
    ],
)
def test_ic_is_cosine_times_r_within_the_unit_range(vector, r, ic):
    assert cross_session_ic(vector, ONES, r) == pytest.approx(ic)


@pytest.mark.parametrize(
    ("vector", "r", "message"),
    [
        ([1.0] * 12, 1, "13 values, not 12"),
        ([1.0] * 14, 1, "13 values, not 14"),
        ([math.nan] * 13, 1, "finite"),
        ([math.inf] * 13, 1, "finite"),
        ([1e200] * 13, 1, "norm"),
        (ONES, math.nan, "r must be"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(vector, r, message):
    monitor = IdentityContinuityMonitor()
    with pytest.raises(ValueError, match=message):
        monitor.compute_continuity(vector, r)
    assert monitor.history() == []
    assert monitor.compute_continuity(ONES, 0.2) == 1


def test_a_list_changed_in_place_is_compared_with_what_it_was():
    monitor = IdentityContinuityMonitor()
    vector = [1.0] + [0.0] * 12
    monitor.compute_continuity(vector, 1)
    vector.reverse()
    assert monitor.compute_continuity(vector, 1) == 0


@pytest.mark.parametrize("count", [3, 1000, 1001, 2020])
def test_history_keeps_the_last_thousand_in_order(count):
    monitor = IdentityContinuityMonitor()
    sent = [[float(index)] * 13 for index in range(count)]
    for vector in sent:
        monitor.compute_continuity(vector, 1)
    assert monitor.history_len() == min(count, 1000)
    assert monitor.history() == sent[-1000:]
    assert monitor.history(50) == sent[-50:]
