"""Headless, with no tool allowed but by the installer, the agent finds what an earlier session decided."""

import json

import pytest

from support.client import bash, call, say, text_of

pytestmark = pytest.mark.client
DECISION = "We settled on banker's rounding for VAT, because the tax office audits the sum of the lines."


def test_it_finds_a_decision_and_reads_around_it_without_a_permission_prompt(desk):
    earlier = desk.run([bash("grep -c round_vat invoice.py"), say(DECISION)], ["Choose how invoices treat half cents."])
    desk.run([*desk.looking(), *desk.mending()], ["Get the build to work."])
    found = []

    def read_around(request):
        blocks = [block for message in request["messages"] for block in message["content"] if isinstance(block, dict)]
        result = next(block for block in blocks if block["type"] == "tool_result")
        found.extend(json.loads(text_of(result["content"]).removeprefix("text\n").partition("\n")[0])["results"])
        return call("mcp__context-graph__get_turns", ref=found[0]["ref"])

    question = "why did we settle on that way to round VAT?"
    script = [call("mcp__context-graph__recall", query=question), read_around, call("mcp__context-graph__get_brief")]
    session = desk.run([*script, call("mcp__context-graph__trigger_dream")], [question], tools=())
    assert (found[0]["session_id"], found[0]["kind"], found[0]["text"]) == (earlier.session_id, "answer", DECISION)
    assert session.first_saw(DECISION) == 1, "nothing of it was injected unasked"
    (turn,) = json.loads(session.tool_results()[1])["turns"]
    assert [each["kind"] for each in turn["passages"]] == ["prompt", "command", "answer"]
    denied = [denial["tool_name"] for event in session.events for denial in event.get("permission_denials", [])]
    assert denied == ["mcp__context-graph__trigger_dream"]
