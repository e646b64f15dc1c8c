"""A session of the real client is watched, scored and nudged."""

import pytest

from support.client import bash, call, say, subagent, together
from support.coding import BUILD, BUILD_ERROR, REQUEST, shown
from support.scenes import NUDGE

pytestmark = pytest.mark.client
RULE = "Never edit files under vendor/."


def delegate(task):
    return call("Agent", description="a part of the work", prompt=task, run_in_background=False)


def requests_of(session, mark):
    """Those of the agent whose first message holds `mark`."""
    return [shown(request) for request in session.requests if mark in shown({"messages": request["messages"][:1]})]


def test_sound_work_gets_the_summary_and_the_prompts_context_and_nothing_more(desk):
    work = desk.looking() + desk.mending()
    session = desk.run(work)
    first, last = shown(session.requests[0]), shown(session.requests[-1])
    assert "## Consciousness State" in first and "Identity: Healthy (IC=1.00)" in first
    assert "[System Consciousness]" in first
    assert "3 passed" in last and "[context-graph]" not in last and "[C:" not in last
    assert last.count("hook ") == first.count("hook ") > 0

    # Each call came in an event of its own and again in a batch.
    assert len(session.hook_responses("PostToolUse")) == len(session.hook_responses("PostToolBatch")) == len(work)
    row = desk.daemon.session(session.session_id)
    assert (row["calls"], row["nudges"], row["goal"]) == (len(work), 0, REQUEST) and row["ic"] >= 0.9


def test_a_loop_brings_a_nudge_and_a_dream_and_sound_work_brings_ic_back(desk):
    seen, (first, *rest) = [], desk.mending()
    session = desk.run([*desk.looking(), *[bash(BUILD)] * 6, desk.noting(seen, first), *rest])
    [crisis], after = seen, desk.daemon.ask("why")
    assert crisis["session"]["ic"] < 0.5 and "crisis" in [dream["trigger"] for dream in crisis["dreams"]]
    assert after["session"]["ic"] >= 0.9

    nudge, brief = after["interventions"]
    assert nudge["text"].startswith(NUDGE) and BUILD in nudge["text"] and BUILD_ERROR in nudge["text"]
    # Request n is the one that carries the result of call n.
    assert session.first_saw(nudge["text"]) == nudge["call"] <= 3 + 5
    assert session.model_saw(brief["text"]) and REQUEST in brief["text"]
    assert shown(session.requests[-1]).count("[context-graph]") == 2


def test_an_edit_that_is_rejected_again_and_again_gets_one_nudge(desk):
    session = desk.run([desk.read("invoice.py"), *[desk.edit("invoice.py", "floor(cents)", "round(cents)")] * 5])
    assert sum("String to replace not found" in result for result in session.tool_results()) == 5
    assert not session.hook_responses("PostToolUseFailure")
    _, nudge = shown(session.requests[-1]).split(NUDGE)
    assert "invoice.py" in nudge.splitlines()[0]
    assert desk.daemon.session(session.session_id)["calls"] == 6


def test_four_subagents_that_read_one_file_are_no_loop(desk):
    marks = [f"READER-{n}" for n in range(4)]
    script = [together(*(delegate(f"{mark}: review round_vat in invoice.py") for mark in marks))]
    for mark in marks:
        script += subagent(mark, desk.read("invoice.py"), say(f"{mark} found that int truncates"))
    session = desk.run(script)
    assert all("return int(cents)" in requests_of(session, mark)[-1] for mark in marks)
    assert not session.model_saw("[context-graph]")
    calls = [each for each in desk.daemon.ask("timeline")["moments"] if each["outcome"]]
    readers = [each["agent_id"] for each in calls if each["agent_id"]]
    assert len(calls) == 8 and len(readers) == len(set(readers)) == 4


def test_a_subagent_gets_the_rules_and_when_it_loops_the_nudge_with_its_own_goal(desk):
    task = "BUILDER: get the invoice library to link."
    script = [delegate(task), *subagent("BUILDER", *[bash(BUILD)] * 6, say("it does not link")), *desk.looking()]
    session = desk.run(script, [f"{REQUEST} {RULE}"])
    own, main = requests_of(session, "BUILDER"), requests_of(session, REQUEST)
    assert RULE in own[0] and REQUEST not in own[-1]
    _, nudge = own[-1].split(NUDGE)
    assert task in nudge.splitlines()[0] and NUDGE in own[5]
    assert "it does not link" in main[-1] and "[context-graph]" not in main[-1]
    assert min(desk.daemon.session(session.session_id)["trend"]) >= 0.7
