"""Stalls and their recovery, and the health of components that are quiet for good and bad reasons."""

from datetime import timedelta

import pytest

from context_graph.daemon.loops import ConsciousnessPhase, HealthStatus, LifecycleState, LoopTimeoutHandler, Outcome

DAY = timedelta(days=1)


def test_each_stall_gets_its_recovery_once(make, loop, clock):
    done = []
    actions = {
        name: lambda stall, name=name: done.append((name, stall.cycle_id))
        for name in ("escalate", "retry", "verify_health")
    }
    detector = make("cache", timeout_handler=LoopTimeoutHandler(**actions))
    ids = [loop(detector, phases=phases) for phases in (1, 2, 3)]
    for _ in range(10):
        clock.advance(11)
        detector.check_timeouts()
    assert done == [("escalate", ids[1]), ("retry", ids[2]), ("verify_health", "cache")]
    detector.heartbeat()
    clock.advance(31)
    detector.check_timeouts()
    assert done[3:] == [("verify_health", "cache")]


def test_the_handler_says_what_it_did():
    handler = LoopTimeoutHandler(retry=lambda stall: "wrote again")
    handler.on_loop_timeout("a", ConsciousnessPhase.DECIDE, DAY)
    assert [handler.attempt_recovery("a") for _ in range(2)] == ["wrote again", None]
    phases = [None, *ConsciousnessPhase]
    assert [handler.is_consciousness_failure("a", phase) for phase in phases] == [True, False, True, True, False]


def test_a_retry_may_use_the_detector_and_a_broken_action_stops_nothing(make, loop, clock, caplog):
    detector = make(timeout_handler=LoopTimeoutHandler(escalate=lambda _: 1 / 0, retry=lambda _: loop(detector)))
    loop(detector, phases=2)
    loop(detector, phases=3)
    clock.advance(11)
    metrics = detector.get_metrics(DAY)
    assert (metrics.loops_timed_out, metrics.loops_closed) == (2, 1)
    assert "ZeroDivisionError" in caplog.text


def test_a_late_adaptation_neither_raises_nor_closes(make, loop):
    detector = make()
    cycle_id = loop(detector, latency=11)
    detector.complete_adaptation(cycle_id, "later still")
    assert detector.get_cycle(cycle_id).outcome is Outcome.TIMED_OUT


def test_the_owner_can_decide_when_a_cycle_times_out(make, decided, clock):
    detector = make(owner_times_out=True)
    cycle = decided("a", clock())
    detector.record(cycle)
    detector.heartbeat(clock.advance(3600))
    assert (detector.get_consciousness_status(), detector.get_consciousness_depth()) == (HealthStatus.CONSCIOUS, 1)
    detector.record(cycle.timed_out(clock()))
    assert detector.diagnose() == (HealthStatus.UNCONSCIOUS, "1 of 1 recent loops timed out")
    assert detector.get_metrics(DAY).loops_initiated == 1
    detector.record(decided("b", clock()).adapted("x", clock.advance(1)))
    assert detector.get_consciousness_status() is HealthStatus.DEGRADED
    detector.heartbeat(clock.advance(101))
    assert detector.get_consciousness_status() is HealthStatus.CONSCIOUS


def test_an_idle_component_is_well_until_it_works_and_falls_silent(make, monitor, clock):
    detector = monitor.add(make())
    for _ in range(5):
        detector.heartbeat(clock.advance(10))
    detector.mark_idle()
    clock.advance(86400)
    assert detector.diagnose() == (HealthStatus.CONSCIOUS, "idle")
    assert detector.validate_consciousness_for_state() == monitor.get_consciousness_anomalies() == []
    detector.heartbeat()
    assert monitor.get_consciousness_anomalies() == []
    clock.advance(31)
    assert detector.diagnose() == (HealthStatus.COMATOSE, "no observation for 31 s")


def test_the_owner_can_mark_a_component_comatose(make, monitor):
    detector = monitor.add(make())
    detector.mark_idle()
    detector.mark_comatose("no hook fires")
    assert [(each.kind, each.message) for each in monitor.get_consciousness_anomalies()] == [
        ("comatose", "no hook fires")
    ]
    detector.heartbeat()
    assert detector.get_consciousness_status() is HealthStatus.CONSCIOUS


def test_sampling_does_not_make_a_sound_component_look_slow(make, loop, clock):
    detector = make(sample_every=10)
    statuses = set()
    for _ in range(300):
        clock.advance(10)
        loop(detector)
        statuses.add(detector.get_consciousness_status())
    assert statuses == {HealthStatus.CONSCIOUS}
    assert len(detector.cycles()) == 30


def test_termination_abandons_only_the_loops_still_in_time(make, loop):
    detector = make()
    late = loop(detector, phases=3, latency=11)
    fresh = loop(detector, phases=3)
    with pytest.raises(ValueError, match="is active, not conception"):
        detector.on_lifecycle_transition(LifecycleState.CONCEPTION, LifecycleState.TERMINATED)
    detector.transition_to(LifecycleState.TERMINATED)
    assert [detector.get_cycle(each).outcome for each in (late, fresh)] == [Outcome.TIMED_OUT, Outcome.ABANDONED]


def test_stored_cycles_break_no_rule_of_the_present_state(make, decided, clock):
    stored = decided("a", clock()).adapted("x", clock())
    clock.advance(1)
    detector = make(state=LifecycleState.CONCEPTION)
    detector.record(stored)
    assert detector.validate_consciousness_for_state() == []
