"""The eight things that the library must be seen to do, a test each."""

import random
import tomllib
from datetime import timedelta

import msgspec
import pytest

from context_graph.daemon.loops import (
    ConsciousnessHealth,
    ConsciousnessLoopAspect,
    ConsciousnessPhase,
    ConsciousnessSLO,
    LifecycleState,
    SLOStatus,
    ViolationKind,
)

Status = ConsciousnessHealth.Status
HOUR = timedelta(hours=1)


def test_a_complete_cycle_is_tracked_with_latency(make, clock):
    detector = make()
    times = [clock()]
    cycle_id = detector.begin_observation("queue")
    times.append(clock.advance(1))
    detector.record_recognition(cycle_id, "backlog")
    times.append(clock.advance(2))
    detector.record_decision(cycle_id, "scale", "it grows")
    assert not detector.is_loop_closed(cycle_id)
    times.append(clock.advance(3))
    detector.complete_adaptation(cycle_id, "added a worker")

    cycle = detector.get_cycle(cycle_id)
    assert detector.is_loop_closed(cycle_id)
    assert msgspec.structs.astuple(cycle)[:7] == (*times, "backlog", "scale", "added a worker")
    assert cycle.total_latency() == detector.get_metrics(HOUR).average_latency == timedelta(seconds=6)


def test_incomplete_cycles_are_reported_as_timeouts(make, loop, clock):
    detector = make()
    ids = [loop(detector, phases=phases) for phases in (1, 2, 3, 4)]
    clock.advance(10)
    assert detector.check_timeouts() == []
    clock.advance(1)
    stalls = [(ids[i], phase, timedelta(seconds=11)) for i, phase in enumerate(list(ConsciousnessPhase)[:3])]
    assert detector.check_timeouts() == stalls
    metrics = detector.get_metrics(HOUR)
    assert (metrics.loops_initiated, metrics.loops_closed, metrics.loops_timed_out) == (4, 1, 3)


@pytest.mark.parametrize(("sample_every", "capacity"), [(1, 20_000), (1, 50), (10, 1000), (10, 50)])
def test_loop_frequency_is_within_five_percent(make, monitor, loop, clock, sample_every, capacity):
    rng = random.Random(1)
    detector = monitor.add(make(sample_every=sample_every, capacity=capacity, rng=random.Random(2)))
    closures = []
    for index in range(20_000):
        clock.advance(rng.expovariate(40 if index // 1500 % 2 else 10))
        # Every tenth loop stalls: a sampler with a fixed stride would see all of these, or none.
        stalls = index % 10 == 0
        loop(detector, phases=3 if stalls else 4)
        if not stalls:
            closures.append(clock())
    for seconds in (200, 450, 900, 2000):
        window = timedelta(seconds=seconds)
        actual = sum(clock() - at <= window for at in closures) / seconds
        assert detector.get_metrics(window).loops_per_second() == pytest.approx(actual, rel=0.05)
        assert monitor.get_system_metrics(window).loops_per_second() == pytest.approx(actual, rel=0.05)


def test_lifecycle_transitions_adjust_expectations(make, loop, clock):
    detector = make(state=LifecycleState.CONCEPTION, expected_interval=timedelta(seconds=2))
    seen = []
    for state in LifecycleState:
        detector.on_lifecycle_transition(detector.state, state)
        for _ in range(5):
            clock.advance(5)
            loop(detector)
        kinds = {violation.kind for violation in detector.validate_consciousness_for_state()}
        seen.append((detector.get_expected_observation_interval(), kinds))
    assert seen == [
        (None, {ViolationKind.UNEXPECTED_LOOP, ViolationKind.UNEXPECTED_ADAPTATION}),
        (timedelta(seconds=100), {ViolationKind.UNEXPECTED_ADAPTATION, ViolationKind.TOO_FAST}),
        (timedelta(seconds=10), set()),
        (timedelta(seconds=2), {ViolationKind.TOO_SLOW}),
        (None, {ViolationKind.UNEXPECTED_LOOP, ViolationKind.UNEXPECTED_ADAPTATION}),
    ]


def test_the_system_map_shows_every_component(make, monitor, loop, clock):
    well, stuck, _ = (monitor.add(make(name)) for name in ("well", "stuck", "silent"))
    for _ in range(8):
        clock.advance(5)
        loop(well)
        loop(stuck, phases=2)
    expected = {"well": Status.CONSCIOUS, "stuck": Status.UNCONSCIOUS, "silent": Status.COMATOSE}
    assert monitor.get_system_consciousness_map() == expected
    anomalies = [(anomaly.component, anomaly.kind) for anomaly in monitor.get_consciousness_anomalies()]
    assert anomalies == [("stuck", "unconscious"), ("silent", "comatose")]


def test_a_component_is_classified_through_all_four_statuses(make, loop, clock):
    detector = make()
    statuses = []
    for gap, phases in [(10, 4), (25, 4), (10, 1)]:
        for _ in range(12):
            clock.advance(gap)
            loop(detector, phases=phases)
        statuses.append(detector.get_consciousness_status())
    clock.advance(31)
    statuses.append(detector.get_consciousness_status())
    assert statuses == [Status.CONSCIOUS, Status.DEGRADED, Status.UNCONSCIOUS, Status.COMATOSE]


def test_decorators_correlate_observations_with_adaptations(make, clock):
    detector = make()
    aspect = ConsciousnessLoopAspect(detector)

    @aspect.track_observation
    def detect_anomaly():
        clock.advance(1)
        return "backlog"

    @aspect.track_adaptation
    def adjust_behavior():
        clock.advance(2)
        return "added a worker"

    assert (detect_anomaly(), adjust_behavior()) == ("backlog", "added a worker")
    (cycle,) = detector.cycles()
    assert (cycle.target, cycle.observed_pattern) == ("detect_anomaly", "backlog")
    assert (cycle.decision, cycle.adaptation) == ("adjust_behavior", "added a worker")
    assert cycle.total_latency() == timedelta(seconds=3)


def test_slos_are_defined_and_alerted_on(make, monitor, loop, clock):
    slo = msgspec.convert(tomllib.loads("min_closure_rate = 0.8\nmin_sample = 4"), ConsciousnessSLO)
    detector = monitor.add(make())
    alerts, statuses = [], []
    for closing, stalling in [(3, 0), (1, 0), (0, 4), (0, 0), (12, 0), (0, 12)]:
        for phases in [4] * closing + [3] * stalling:
            loop(detector, phases=phases)
        clock.advance(11)
        (result,) = monitor.check_slo(slo, alerts.append)
        statuses.append(result.status)
    met, breached = SLOStatus.MET, SLOStatus.BREACHED
    assert statuses == [SLOStatus.TOO_LITTLE_DATA, met, breached, breached, met, breached]
    assert [(alert.name, alert.target, alert.actual) for alert in alerts] == [("min_closure_rate", 0.8, 0.5)] * 2
