"""Decorated functions close the right loop under threads and tasks, and behave as they did undecorated."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_graph.daemon.loops import (
    ConsciousnessContext,
    ConsciousnessLoopAspect,
    ConsciousnessPhase,
    HealthStatus,
)


@pytest.fixture
def aspect(make):
    yield ConsciousnessLoopAspect(make())
    ConsciousnessContext.clear_cycle_id()


def echo(value):
    return value


async def echo_later(value):
    await asyncio.sleep(0)
    return value


def pairs(aspect):
    return sorted((cycle.observed_pattern, cycle.adaptation) for cycle in aspect.detector.cycles())


def test_interleaved_tasks_close_their_own_loops(aspect):
    detect, adjust = aspect.track_observation(echo_later), aspect.track_adaptation(echo_later)

    async def work(name):
        await adjust(await detect(name))

    async def main():
        await asyncio.gather(*map(work, "abcd"))

    asyncio.run(main())
    assert pairs(aspect) == [(name, name) for name in "abcd"]


def test_interleaved_threads_close_their_own_loops(aspect):
    detect, adjust = aspect.track_observation(echo), aspect.track_adaptation(echo)
    all_observed = threading.Barrier(4, timeout=30)

    def work(name):
        detect(name)
        all_observed.wait()
        adjust(name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd"))
    assert pairs(aspect) == [(name, name) for name in "abcd"]


def test_a_loop_is_handed_to_a_thread_and_closes_once(aspect):
    detect, adjust = aspect.track_observation(echo), aspect.track_adaptation(echo)
    detect("seen")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(ConsciousnessContext.bind(adjust), "in the pool").result()
    assert adjust("again") == "again"
    assert pairs(aspect) == [("seen", "in the pool")]


def test_a_scope_brings_an_observation_back_from_a_thread(aspect):
    detect, adjust = aspect.track_observation(echo), aspect.track_adaptation(echo)

    async def work(name):
        with ConsciousnessContext.scope():
            await asyncio.to_thread(detect, name)
            await asyncio.to_thread(adjust, name)

    async def main():
        await asyncio.gather(*map(work, "ab"))

    asyncio.run(main())
    assert pairs(aspect) == [("a", "a"), ("b", "b")]


def test_components_do_not_close_each_others_loops(aspect, make):
    other = ConsciousnessLoopAspect(make())
    aspect.track_observation(echo)("mine")
    other.track_observation(echo)("theirs")
    aspect.track_adaptation(echo)("mine")
    other.track_adaptation(echo)("theirs")
    assert pairs(aspect) + pairs(other) == [("mine", "mine"), ("theirs", "theirs")]


def test_finding_nothing_is_a_heartbeat(aspect):
    aspect.track_observation(echo)(None)
    aspect.track_adaptation(echo)("unprompted")
    assert (pairs(aspect), aspect.detector.get_consciousness_status()) == ([], HealthStatus.CONSCIOUS)


def test_an_adaptation_that_raises_stalls_after_decide(aspect, clock):
    aspect.track_observation(echo)("seen")
    with pytest.raises(ZeroDivisionError):
        aspect.track_adaptation(lambda: 1 / 0)()
    assert ConsciousnessContext.get_cycle_id() is None
    clock.advance(11)
    assert [stall.last_phase for stall in aspect.detector.check_timeouts()] == [ConsciousnessPhase.DECIDE]


def test_an_explicit_loop_can_be_closed_by_a_decorator(aspect, loop):
    ConsciousnessContext.set_cycle_id(loop(aspect.detector, phases=2))
    aspect.track_adaptation(echo)(None)
    assert pairs(aspect) == [("backlog", "echo")]
