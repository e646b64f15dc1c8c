"""The monitor: components that come and go, the baseline, SLOs and the stream."""

import asyncio
from datetime import timedelta

import msgspec
import pytest

from context_graph.daemon.loops import ConsciousnessMonitor, ConsciousnessSLO, LifecycleState, SLOStatus

DAY = timedelta(days=1)


def test_loops_outlive_their_components_and_count_once(make, monitor, loop, decided, clock):
    stored = decided("a", clock(), "back").adapted("x", clock())
    monitor.record(stored)
    monitor.record(decided("a", clock(), "long gone").timed_out(clock()))
    monitor.add(make("back")).record(stored)
    removed = monitor.add(make("removed"))
    loop(removed)
    loop(removed, phases=2)
    monitor.remove("removed")
    loop(removed)
    metrics = monitor.get_system_metrics(DAY)
    assert (metrics.loops_initiated, metrics.loops_closed, metrics.loops_abandoned) == (3, 2, 1)
    assert list(monitor.get_system_consciousness_map()) == ["back"]
    with pytest.raises(ValueError, match="already has a component named 'back'"):
        monitor.add(make("back"))


def test_new_forming_and_terminated_components_raise_no_alarm(make, monitor, clock):
    monitor.add(make(state=LifecycleState.CONCEPTION))
    monitor.add(make()).transition_to(LifecycleState.TERMINATED)
    clock.advance(3600)
    monitor.add(make())
    assert monitor.get_consciousness_anomalies() == []
    (result,) = monitor.check_slo(ConsciousnessSLO(min_conscious_share=0.9))
    assert (result.actual, result.status) == (None, SLOStatus.TOO_LITTLE_DATA)


def test_deviations_are_reported_only_after_the_baseline(make, loop, clock):
    monitor = ConsciousnessMonitor(baseline_period=timedelta(seconds=100), clock=clock)
    detector = monitor.add(make("cache"))

    def kinds_after(count, gap):
        for _ in range(count):
            loop(detector)
            clock.advance(gap)
        return [anomaly.kind for anomaly in monitor.get_consciousness_anomalies()]

    assert (kinds_after(1, 20), monitor.get_baseline("cache")) == ([], None)  # Slow, but still learning.
    assert (kinds_after(150, 1), monitor.get_baseline("cache")) == ([], 0.81)
    assert kinds_after(20, 5) == ["baseline_deviation"]
    assert kinds_after(100, 1) == []
    assert kinds_after(400, 0.25) == ["baseline_deviation"]


def test_latency_share_and_frequency_objectives(make, monitor, loop, clock):
    slo = ConsciousnessSLO(
        max_p99_latency_seconds=3, min_conscious_share=0.95, min_loops_per_second=0.6, window_seconds=99
    )
    detector = monitor.add(make())
    monitor.add(make("silent"))
    loop(detector, latency=2)
    assert [result.status for result in monitor.check_slo(slo)] == ["too little data", "met", "too little data"]
    for _ in range(60):
        loop(detector, latency=2)
    results = [(result.actual, result.status) for result in monitor.check_slo(slo)]
    assert results == [(2, "met"), (0.5, "breached"), (50 / 99, "breached")]


@pytest.mark.parametrize("table", [{"min_closure_rate": 80}, {"window_seconds": 0}, {"min_closure": 0.5}])
def test_a_bad_objective_is_named(table):
    with pytest.raises(msgspec.ValidationError, match=next(iter(table))):
        msgspec.convert(table, ConsciousnessSLO)


def test_the_stream_carries_each_closure_from_another_thread_once(make, monitor, loop):
    detector = monitor.add(make())

    async def main():
        stream = monitor.loop_stream()
        waiting = asyncio.ensure_future(anext(stream))
        loop(detector, phases=3)
        cycle_id = await asyncio.to_thread(loop, detector)
        assert (await waiting).cycle_id == cycle_id
        detector.record(detector.get_cycle(cycle_id))
        asyncio.get_running_loop().call_soon(stream.close)
        assert [cycle async for cycle in stream] == []

    asyncio.run(main())


def test_a_slow_reader_loses_the_oldest(make, monitor, loop):
    detector, stream = monitor.add(make()), monitor.loop_stream(backlog=2)
    ids = [loop(detector) for _ in range(5)]
    stream.close()

    async def read():
        return [cycle.cycle_id async for cycle in stream]

    assert (asyncio.run(read()), stream.dropped) == (ids[3:], 3)
