"""The detector's counts: exact, bounded, safe under threads and the same after a restart."""

import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from context_graph.daemon.loops import DefaultLoopDetector, PhaseOrderError, UnknownCycleError, score_loops
from context_graph.daemon.loops.history import CycleLog, Entry

DAY = timedelta(days=1)


def test_metrics_as_json(make, loop, clock):
    detector = make(timeout=timedelta(seconds=100))
    for latency in range(1, 101):
        loop(detector, latency=latency)
    detector.abandon(loop(detector, phases=1))
    for _ in range(25):
        loop(detector, phases=2, pattern="leak")
    clock.advance(101)
    assert json.loads(json.dumps(detector.get_metrics(DAY).to_dict())) == {
        "window": 86400,
        "loops_initiated": 125,
        "loops_closed": 100,
        "loops_timed_out": 25,
        "loops_abandoned": 1,
        "average_latency": 50.5,
        "p50_latency": 50,
        "p99_latency": 99,
        "closure_rate": 0.8,
        "observation_interval": 10,
        "pattern_frequency": {"backlog": 100, "leak": 25},
        "adaptation_frequency": {"added a worker": 100},
        "loops_per_second": 100 / 86400,
        "effectiveness_ratio": 0.8,
        "is_operationally_conscious": True,
    }


def test_heartbeats_are_not_loops(make):
    detector = make()
    detector.heartbeat()
    metrics = detector.get_metrics(timedelta.max)
    assert (metrics.loops_initiated, metrics.closure_rate, metrics.is_operationally_conscious()) == (0, 0, False)


def test_mistakes_are_named_and_lose_nothing(make, loop):
    detector = make("cache")
    with pytest.raises(UnknownCycleError, match="unknown cycle 'nope': component 'cache'"):
        detector.record_recognition("nope", "x")
    cycle_id = loop(detector, phases=3)
    with pytest.raises(PhaseOrderError):
        detector.record_recognition(cycle_id, "x")
    detector.complete_adaptation(cycle_id, "done")
    assert detector.is_loop_closed(cycle_id)
    with pytest.raises(PhaseOrderError, match="already ended"):
        detector.complete_adaptation(cycle_id, "again")
    with pytest.raises(TypeError, match="window must be a timedelta"):
        detector.get_metrics(60)


@pytest.mark.parametrize("option", [{"sample_every": 0.1}, {"capacity": 0}, {"timeout": timedelta(0)}])
def test_bad_options_are_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        DefaultLoopDetector(**option)


def test_threads_lose_no_loop(monitor, make, loop):
    detector = monitor.add(make(capacity=500))

    def work(_):
        for _ in range(500):
            loop(detector)
        return monitor.get_system_consciousness_map()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert detector.get_metrics(DAY).loops_closed == monitor.get_system_metrics(DAY).loops_closed == 4000


@pytest.mark.parametrize("capacity", [50, 5000])
def test_stored_cycles_come_back_in_any_order(make, decided, clock, capacity):
    cycles = [decided(str(index), clock()).adapted("x", clock.advance(2)) for index in range(3000)]
    random.Random(1).shuffle(cycles)
    detector = make(capacity=capacity, owner_times_out=True)
    for cycle in cycles:
        detector.record(cycle)
    for seconds in (300, 1000, 5000):
        metrics = detector.get_metrics(timedelta(seconds=seconds))
        assert metrics.loops_closed == pytest.approx(seconds / 2, rel=0.01)
        assert metrics.p99_latency.total_seconds() == pytest.approx(2, rel=0.025)
    assert detector.time_since_last_loop() == timedelta(0)
    assert detector.predict_next_loop_closure() == clock() + timedelta(seconds=2)


def test_loops_left_open_do_not_pile_up(make, loop):
    detector = make(capacity=20)
    for _ in range(1000):
        loop(detector, phases=1)
    assert detector.get_consciousness_depth() == 20
    assert len(detector.cycles()) <= 45
    assert detector.get_metrics(DAY).loops_initiated == 1000


def test_ten_times_the_loops_barely_grow_the_history(decided, clock):
    history, sizes = CycleLog(100), []
    for index in range(1, 50_001):
        cycle = decided(str(index), clock()).adapted(f"change {index}", clock.advance(1))
        history.put(cycle.cycle_id, Entry(cycle, 1), clock())
        if index in (5000, 50_000):
            sizes.append(len(pickle.dumps(history)))
    assert sizes[1] < 3 * sizes[0]
    assert sum(history.tally(DAY, clock()).to_metrics(DAY, DAY).adaptation_frequency.values()) == 50_000


def test_repetitive_and_empty_loops_score_near_zero(make, loop):
    detector = make()
    repeats = [loop(detector, latency=1) for _ in range(200)]
    novel = loop(detector, latency=1, pattern="leak")
    empty = loop(detector, latency=1, pattern="stall", adaptation="No change")
    scores = score_loops(detector.cycles())
    assert [scores[key] for key in (repeats[0], repeats[-1], novel, empty)] == [1, 0.01, 1, 0]
    assert score_loops(detector.cycles(), significance=lambda cycle: 0.5)[novel] == 0.5
