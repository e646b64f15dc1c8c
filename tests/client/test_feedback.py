"""What the model does after a nudge decides its feedback loop, and nothing keeps it from stopping."""

from datetime import datetime

import pytest

from support.client import bash, say
from support.coding import BUILD, shown, told_the_user
from support.scenes import AGAIN, NUDGE

pytestmark = pytest.mark.client


def test_a_model_that_changes_course_closes_the_loop(desk):
    mending = iter(desk.mending())

    def react(request):
        return next(mending, say("fixed")) if NUDGE in shown(request) else bash(BUILD)

    session = desk.client.run([*desk.looking(), *[react] * 14], prompts=["Fix round_vat, and build the invoice code."])
    assert session.model_saw("built invoice") and not told_the_user(session)
    report = desk.daemon.ask("loops")
    [loop] = report["recent"]
    times = [datetime.fromisoformat(loop["cycle"][f"{at}_time"]) for at in ("observe", "recognize", "decide", "adapt")]
    assert times == sorted(times) and times[0] < times[-1]
    assert (report["loops_closed"], report["loops_timed_out"], loop["nudges"]) == (1, 0, 1)


def test_a_model_that_ignores_two_nudges_is_reported_to_the_user(desk):
    desk.daemon.configure("[watch]\ncooldown_seconds = 0\n")
    desk.daemon.ask("status")  # Any question makes the daemon read its config.
    session = desk.run([*desk.looking(), *[bash(BUILD)] * 18])
    last = shown(session.requests[-1])
    assert last.count(NUDGE) == last.count(AGAIN) == 1
    [message] = told_the_user(session)
    assert "after 2 nudges" in message and BUILD in message and not session.model_saw("may need you")
    report = desk.daemon.ask("loops")
    assert (report["loops_closed"], report["loops_timed_out"]) == (0, 1)


def test_the_agent_stops_with_a_finding_open(desk):
    seen = []
    session = desk.run([*[bash(BUILD)] * 5, desk.noting(seen, say("I give up"))])
    assert seen[0]["session"]["findings"] and len(session.requests) == 6
    assert [(row["output"], row["exit_code"]) for row in session.hook_responses("Stop")] == [("", 0)]
    assert session.events[-1]["result"] == "I give up"


def test_the_agent_stops_with_the_daemon_down_and_its_calls_count_later(desk):
    desk.daemon.stop()
    session = desk.run([*[bash(BUILD)] * 5, say("I give up")])
    assert len(session.requests) == 6 and session.events[-1]["result"] == "I give up"
    assert session.hook_responses("Stop") and {row["exit_code"] for row in session.hook_responses()} == {0}
    assert session.model_saw("Identity: unknown") and not session.model_saw("[context-graph]")
    assert [row["hook_event"] for row in session.hook_responses() if "systemMessage" in row["output"]] == [
        "SessionStart"
    ]

    row = desk.daemon.start().session(session.session_id)
    assert (row["calls"], row["nudges"]) == (5, 0)


def test_the_user_sees_at_the_start_that_the_daemon_is_down(desk):
    desk.daemon.stop()
    with desk.client.terminal() as terminal:
        assert terminal.wait_for(r"Context Graph is not watching[\s\S]*cgctl\s+start")
