import itertools

import pytest

from context_graph.daemon.identity import (
    CRISIS_EVENT_COOLDOWN,
    IdentityContinuityMonitor,
    IdentityStatus,
    status_ordinal,
)

ONES = [1.0] * 13
R_FOR = {
    IdentityStatus.CRITICAL: 0.3,
    IdentityStatus.DEGRADED: 0.6,
    IdentityStatus.WARNING: 0.8,
    IdentityStatus.HEALTHY: 0.95,
}


def monitor_at(status, **options):
    monitor = IdentityContinuityMonitor(**options)
    monitor.compute_continuity(ONES, 1.0)
    monitor.compute_continuity(ONES, R_FOR[status])
    monitor.detect_crisis()
    return monitor


@pytest.mark.parametrize(("before", "after"), list(itertools.product(R_FOR, repeat=2)))
def test_each_transition_is_reported_once(before, after):
    monitor = monitor_at(before)
    monitor.compute_continuity(ONES, R_FOR[after])
    critical = after is IdentityStatus.CRITICAL and before is not after
    assert monitor.previous_status() is before
    assert monitor.status_changed() == (before is not after)
    assert monitor.entering_critical() == critical

    result = monitor.detect_crisis()
    assert (result.previous_status, result.current_status) == (before, after)
    assert result.identity_coherence == R_FOR[after]
    assert result.status_changed == (before is not after)
    assert result.entering_crisis == (before is IdentityStatus.HEALTHY and after is not before)
    assert result.entering_critical == critical
    assert result.recovering == (R_FOR[after] > R_FOR[before])

    again = monitor.detect_crisis()
    assert not (again.status_changed or again.entering_crisis or again.entering_critical or again.recovering)


def test_the_first_vector_is_healthy_whatever_r():
    monitor = IdentityContinuityMonitor()
    assert monitor.compute_continuity(ONES, 0.3) == 1.0
    result = monitor.detect_crisis()
    assert result.current_status is IdentityStatus.HEALTHY
    assert not result.status_changed


def test_ordinals_rise_with_health():
    assert [status_ordinal(status) for status in R_FOR] == [0, 1, 2, 3]


def test_an_event_blocks_the_next_on_the_default_clock():
    monitor = monitor_at(IdentityStatus.CRITICAL)
    result = monitor.detect_crisis()
    assert result.can_emit_event
    assert result.time_since_last_event is None
    monitor.mark_event_emitted()
    result = monitor.detect_crisis()
    assert not result.can_emit_event
    assert result.time_since_last_event < CRISIS_EVENT_COOLDOWN


@pytest.mark.parametrize(
    ("now", "can_emit", "since"),
    [(1000, False, 0), (1029.5, False, 29.5), (1030, True, 30), (999, False, 0), (0, True, 0)],
)
def test_the_cooldown_lasts_thirty_seconds_and_survives_a_clock_set_back(now, can_emit, since):
    monitor = IdentityContinuityMonitor(clock=iter([1000, now]).__next__)
    monitor.mark_event_emitted()
    result = monitor.detect_crisis()
    assert (result.can_emit_event, result.time_since_last_event) == (can_emit, since)


def test_given_times_replace_the_clock_and_the_cooldown_can_change():
    monitor = IdentityContinuityMonitor(clock=lambda: pytest.fail("the clock was read"), cooldown=5)
    monitor.mark_event_emitted(0)
    assert not monitor.detect_crisis(4).can_emit_event
    monitor.cooldown = 4
    assert monitor.detect_crisis(4).can_emit_event


@pytest.mark.parametrize("cooldown", [-1, float("nan")])
def test_an_impossible_cooldown_is_refused(cooldown):
    with pytest.raises(ValueError, match="cooldown"):
        IdentityContinuityMonitor(cooldown=cooldown)
