from context_graph.daemon.engine.receipts import confirm
from context_graph.daemon.engine.records import Arm, Receipt, Request, Response
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import MemoryWorld
from context_graph.daemon.engine.step import step
from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.loops import Outcome
from support import payloads as p
from support.scenes import BUILD_ERROR, opening, stuck, unstuck
from support.work import INVOICES


def play(*payloads, playback=None, **settings):
    playback = playback or Playback(Settings(**settings))
    return playback, [effects for payload in payloads for _, effects in playback.play(payload)]


def responses(results):
    return [effects.intervention.response for effects in results if effects.intervention]


def only_loop(playback):
    (loop,) = playback.loops.values()
    return loop


def test_sound_work_adds_nothing_and_opens_no_loop():
    playback, results = play(*opening(calls=40))
    assert [effects.context for effects in results[2:]] == [""] * 40
    assert {effects.moment.status for effects in results} == {"Healthy"}
    assert not playback.loops


def test_a_repeated_failure_is_nudged_with_evidence_and_then_dreams():
    playback, results = play(*opening(), *stuck(7))
    nudged = next(effects for effects in results if effects.intervention)
    assert nudged.moment.call <= 4 + 5
    assert nudged.moment.ic < 0.7
    assert BUILD_ERROR in nudged.context
    assert "rounding of VAT" in nudged.context
    assert len(nudged.context) <= 600
    assert results[-1].moment.status == "Critical"
    assert [dream.rationale[:10] for dream in playback.dreams] == ["IC crisis:"]
    assert responses(results) == [Response.NUDGE, Response.BRIEF]


def test_stderr_warns_under_0_7_and_announces_the_dream_once():
    _, results = play(*opening(), *stuck(6))
    assert [effects.warning for effects in results[:6]] == [""] * 6
    warnings = [effects.warning for effects in results if effects.warning]
    assert warnings[0].startswith("IC warning: 0.")
    assert sum(text.endswith("), dream triggered via MCP") for text in warnings) == 1


def test_without_auto_dream_a_crisis_asks_for_none():
    world = MemoryWorld()
    for event in p.events(*opening(), *stuck(8)):
        step(world, Request(event, auto_dream=False), Settings())
    assert world.session(p.SESSION).main.identity.ic < 0.5
    assert not world.session(p.SESSION).dreaming.due


def test_a_loop_closes_on_delivery_and_a_change_of_course():
    playback, results = play(*opening(), *stuck(5), *unstuck())
    cycle = only_loop(playback).cycle
    assert cycle.outcome is Outcome.CLOSED
    assert cycle.observe_time < cycle.recognize_time <= cycle.decide_time < cycle.adapt_time
    assert BUILD_ERROR in cycle.rationale
    assert results[-1].moment.status == "Healthy"


def test_an_agent_that_changes_course_at_once_hears_no_more():
    playback, results = play(*opening(), *stuck(4), *INVOICES.calls(14)[4:])
    assert responses(results) == [Response.NUDGE]
    assert only_loop(playback).cycle.outcome is Outcome.CLOSED


def test_calls_sent_in_one_message_with_the_nudged_one_neither_answer_nor_ignore_it():
    for message in ([*stuck(4), *unstuck(0)], stuck(9)):
        playback, results = play(*opening(), *message, p.batch(*message), p.session_end(), cooldown_seconds=3600)
        assert responses(results)[0] is Response.NUDGE
        assert only_loop(playback).cycle.outcome is Outcome.ABANDONED


def test_a_batch_after_each_call_changes_nothing():
    calls = [*stuck(5), *unstuck()]
    playback, results = play(*opening(), *[each for call in calls for each in (call, p.batch(call))])
    assert responses(results) == [Response.NUDGE, Response.BRIEF]
    assert only_loop(playback).cycle.outcome is Outcome.CLOSED


def test_asking_for_the_score_does_not_move_it():
    asks = [p.tool("mcp__context-graph__get_identity_continuity", {}, [{"text": f"ic {n}"}]) for n in range(5)]
    playback, results = play(*opening(), *stuck(5), *asks)
    assert len({effects.moment.ic for effects in results[-6:]}) == 1
    assert only_loop(playback).cycle.outcome is Outcome.OPEN


def test_a_finding_that_outlives_two_nudges_goes_to_the_human_once():
    playback, results = play(*opening(), *stuck(60))
    assert responses(results) == [Response.NUDGE, Response.BRIEF, Response.NUDGE, Response.ESCALATION]
    (told,) = [effects for effects in results if effects.notice]
    assert not told.context
    assert "after 2 nudges" in told.notice
    assert only_loop(playback).cycle.outcome is Outcome.TIMED_OUT


def test_the_cooldown_keeps_nudges_apart():
    _, results = play(*opening(), *stuck(40), cooldown_seconds=100)
    first, second = (each.moment.at for each in results if each.intervention and each.intervention.response == "nudge")
    assert second - first == 100


def test_the_loop_timeout_tells_the_human_when_a_second_nudge_cannot_come():
    _, results = play(*opening(), *stuck(20), cooldown_seconds=3600, loop_timeout_seconds=40)
    assert responses(results) == [Response.NUDGE, Response.BRIEF, Response.ESCALATION]


def test_a_finding_that_keeps_coming_straight_back_is_escalated_too():
    pause = INVOICES.calls(40)
    rounds = [call for n in range(8) for call in (*stuck(4), *pause[5 * n : 5 * n + 5])]
    _, results = play(*opening(), *rounds, cooldown_seconds=0)
    assert responses(results).count(Response.NUDGE) == 2
    assert responses(results).count(Response.ESCALATION) == 1


def test_a_nudge_without_a_receipt_is_offered_again_and_counts_once():
    world, offers = MemoryWorld(), []
    for event in p.events(*opening(), *stuck(6), p.stop(), p.pre_compact(), p.batch()):
        if sent := step(world, Request(event, auto_dream=False), Settings()).intervention:
            offers.append((event.name, sent.id))
    assert len(offers) >= 3
    assert len({name for _, name in offers}) == 1
    assert {event for event, _ in offers} == {"PostToolUseFailure", "PostToolBatch"}
    for _ in range(2):
        confirm(world.session(p.SESSION), Receipt(p.SESSION, "", offers[0][1]))
    assert world.session(p.SESSION).said.nudges == 1


def test_recovery_without_delivery_closes_no_loop():
    world = MemoryWorld()
    loops = [
        loop
        for event in p.events(*opening(), *stuck(5), *unstuck())
        for loop in step(world, Request(event), Settings()).loops
    ]
    assert loops[-1].recovered
    assert loops[-1].cycle.outcome is Outcome.ABANDONED


def test_a_backlog_nudges_nobody_and_the_next_live_call_does():
    world, (*backlog, live) = MemoryWorld(), p.events(*opening(), *stuck(200))
    results = [step(world, Request(event, late=True), Settings()) for event in backlog]
    assert not any(effects.context or effects.notice for effects in results)
    assert step(world, Request(live), Settings()).intervention.response is Response.NUDGE


def test_observing_scores_and_says_nothing():
    _, results = play(*opening(), *stuck(30), p.session_start("compact"), mode="observe")
    assert not any(effects.context or effects.notice for effects in results)
    assert results[-2].moment.status == "Critical"


def test_the_users_prompt_ends_a_loop_without_blame():
    playback, results = play(*opening(), *stuck(5), p.prompt("Leave the build, and tidy the invoice tests."))
    assert only_loop(playback).cycle.outcome is Outcome.ABANDONED
    assert not results[-1].moment.findings


def test_an_ignored_nudge_times_out_when_the_session_ends():
    playback, results = play(*opening(), *stuck(9), p.stop(), p.session_end(), cooldown_seconds=3600)
    assert only_loop(playback).cycle.outcome is Outcome.TIMED_OUT
    assert not any(effects.context or effects.notice for effects in results[-2:])


def test_a_call_that_several_events_deliver_counts_once():
    calls = stuck(2)
    playback, results = play(*opening(calls=0), *[each for call in calls for each in (call, call, p.batch(call))])
    assert playback.world.session(p.SESSION).calls == 2
    assert not responses(results)


def test_subagents_that_read_one_file_are_not_a_loop():
    reads = [p.read("billing/invoice.py", agent_id=f"agent{n}") for n in range(8)]
    playback, results = play(*opening(), *reads)
    assert not responses(results)
    assert [agent.calls for agent in playback.world.session(p.SESSION).agents.values()] == [4] + [1] * 8


def test_only_the_looping_subagent_is_nudged_and_with_its_own_goal():
    start = p.subagent_start("a1", "Make the native library link.")
    mixed = [call for pair in zip(stuck(7, agent_id="a1"), INVOICES.calls(11)[4:], strict=True) for call in pair]
    playback, results = play(*opening(), start, *mixed)
    (sent,) = [effects.intervention for effects in results if effects.intervention]
    assert sent.agent_id == "a1"
    assert "native library" in sent.text
    assert playback.world.session(p.SESSION).main.identity.ic > 0.9


def test_subagents_that_never_stop_are_bounded():
    playback, _ = play(*opening(), *[p.read("a.py", agent_id=f"agent{n}") for n in range(300)])
    assert len(playback.world.session(p.SESSION).agents) == 32


def test_a_share_of_nudges_is_withheld_at_random_and_recoveries_are_counted():
    playback = Playback(Settings(withhold_share=0.3))
    for number in range(100):
        fields = {"session_id": f"session-{number}"}
        _, results = play(*opening(calls=1, **fields), *stuck(6, **fields), *unstuck(2, **fields), playback=playback)
        loop = list(playback.loops.values())[-1]
        assert (Response.NUDGE in responses(results)) == (loop.arm is Arm.NUDGED)
        assert loop.recovered
        assert loop.calls > 1
    assert 18 <= sum(loop.arm is Arm.WITHHELD for loop in playback.loops.values()) <= 42


def test_a_run_of_unfamiliar_failures_brings_one_silent_mental_check():
    words = [
        "socket",
        "parser",
        "linker",
        "kernel",
        "locale",
        "cursor",
        "driver",
        "buffer",
        "schema",
        "thread",
        "signal",
        "mutex",
        "codec",
        "cipher",
    ]
    failures = [p.failed_bash(f"{word} --check", f"{word.title()}Error: bad {word}") for word in words]
    playback, results = play(*opening(calls=12), *failures)
    assert [dream.trigger for dream in playback.dreams] == ["mental check"]
    assert not responses(results)


def test_a_clock_that_steps_back_neither_silences_nudges_nor_reverses_a_loop():
    payloads = [*opening(), *stuck(12), *unstuck()]
    for number, payload in enumerate(payloads):
        payload["ts_ms"] = 1000 * (1_700_000_000 + 10 * number - 7200 * (number > 10))
    playback, results = play(*payloads, answer_calls=5)
    assert responses(results).count(Response.NUDGE) == 2
    cycle = only_loop(playback).cycle
    assert cycle.observe_time <= cycle.decide_time <= cycle.adapt_time


def test_a_night_of_sleep_after_a_nudge_is_no_timeout():
    payloads = [*opening(), *stuck(6), *unstuck()]
    for number, payload in enumerate(payloads):
        payload["ts_ms"] = 1000 * (1_700_000_000 + 5 * number + 36_000 * (number > 10))
    playback, results = play(*payloads)
    assert Response.ESCALATION not in responses(results)
    assert only_loop(playback).cycle.outcome is Outcome.CLOSED
