"""A clock that moves only when told, and short ways to make detectors and loops on it."""

import functools
from datetime import UTC, datetime, timedelta

import pytest

from context_graph.daemon.loops import ConsciousnessMonitor, DefaultLoopDetector, FeedbackLoopCycle


class FakeClock:
    def __init__(self):
        self.now = datetime(2026, 1, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)
        return self.now


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def make(clock):
    """Makes detectors that expect an observation every ten seconds."""
    return functools.partial(DefaultLoopDetector, clock=clock, expected_interval=timedelta(seconds=10))


@pytest.fixture
def monitor(clock):
    return ConsciousnessMonitor(clock=clock)


@pytest.fixture
def loop(clock):
    """Takes a loop through its first `phases` phases, and returns its id."""

    def run(detector, *, phases=4, latency=0, pattern="backlog", adaptation="added a worker"):
        cycle_id = detector.begin_observation("queue")
        if phases > 1:
            detector.record_recognition(cycle_id, pattern)
        if phases > 2:
            detector.record_decision(cycle_id, "scale", "the queue grows")
        clock.advance(latency)
        if phases > 3:
            detector.complete_adaptation(cycle_id, adaptation)
        return cycle_id

    return run


@pytest.fixture
def decided():
    """Makes a cycle that lacks only its adaptation."""

    def build(cycle_id, at, component="agent"):
        begun = FeedbackLoopCycle.begin(cycle_id, component, "calls", at)
        return begun.recognized("repeat", at).decided("nudge", "four times", at)

    return build
