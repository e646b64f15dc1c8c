"""A cycle as a value: its order of phases, its times and its stored form."""

from datetime import datetime, timedelta

import msgspec
import pytest

from context_graph.daemon.loops import ConsciousnessPhase, FeedbackLoopCycle, Outcome, PhaseOrderError


@pytest.mark.parametrize("codec", [msgspec.json, msgspec.msgpack])
def test_every_outcome_round_trips(codec, decided, clock):
    cycle = decided("a", clock())
    later = clock.advance(1.000001)
    cycles = [cycle, cycle.adapted("stopped", later), cycle.timed_out(later), cycle.abandoned(later)]
    decoded = codec.decode(codec.encode(cycles), type=list[FeedbackLoopCycle])
    assert decoded == cycles
    assert [each.outcome for each in decoded] == list(Outcome)
    assert [each.last_phase for each in decoded[:2]] == [ConsciousnessPhase.DECIDE, ConsciousnessPhase.ADAPT]


def test_seven_fields_make_a_closed_cycle(clock):
    cycle = FeedbackLoopCycle(*(clock.advance(1) for _ in range(4)), "pattern", "decision", "adaptation")
    assert cycle.is_complete()
    assert (cycle.outcome, cycle.total_latency()) == (Outcome.CLOSED, timedelta(seconds=3))


def test_phases_out_of_order_name_the_cause(decided, clock):
    with pytest.raises(PhaseOrderError, match="'a' cannot ADAPT after OBSERVE"):
        FeedbackLoopCycle.begin("a", "agent", "calls", clock()).adapted("x", clock())
    with pytest.raises(PhaseOrderError, match="cannot RECOGNIZE after DECIDE"):
        decided("a", clock()).recognized("x", clock())
    with pytest.raises(PhaseOrderError, match=r"already ended \(timed_out\)"):
        decided("a", clock()).timed_out(clock()).adapted("x", clock())


def test_a_time_without_a_zone_is_refused(decided, clock):
    with pytest.raises(ValueError, match="no time zone"):
        decided("a", datetime(2026, 1, 1))
    with pytest.raises(ValueError, match="no time zone"):
        decided("a", clock()).abandoned(datetime(2026, 1, 1))


def test_a_clock_set_back_gives_no_negative_latency(decided, clock):
    assert decided("a", clock()).adapted("x", clock.advance(-60)).total_latency() == timedelta(0)
