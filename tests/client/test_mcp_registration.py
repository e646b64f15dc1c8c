"""The real client calls the MCP server that the installer registered."""

import json

import pytest

from context_graph.daemon.mcp.tools import Tools
from support import payloads as p
from support.client import bash, call, say
from support.coding import BUILD, REQUEST
from support.scenes import opening

pytestmark = pytest.mark.client
ASK = call("mcp__context-graph__get_identity_continuity")


def answers(session):
    return [json.loads(result) for result in session.tool_results() if result.startswith("{")]


def test_it_gets_its_own_ic_beside_another_live_session_and_after_clear(desk):
    desk.daemon.play(*opening(session_id="neighbour"))
    known = []

    def ask_once_the_neighbour_is_the_latest(_request):
        known.append(desk.daemon.ask("why")["session"])
        desk.daemon.play(p.bash(f"echo {len(known)}", session_id="neighbour"))
        assert desk.daemon.ask("why")["session"]["session_id"] == "neighbour"
        return ASK

    ask = ask_once_the_neighbour_is_the_latest
    session = desk.run([*[bash(BUILD)] * 6, ask, say("stuck"), bash("ls"), ask], [REQUEST, "/clear", "List the files."])
    stuck, cleared = answers(session)
    assert [(each["session_id"], each["ic"]) for each in (stuck, cleared)] == [
        (each["session_id"], each["ic"]) for each in known
    ]
    assert stuck["ic"] < 0.5 and BUILD in stuck["findings"][0]["evidence"] and session.model_saw('"is_crisis":true')
    assert cleared["ic"] >= 0.9 and stuck["session_id"] != cleared["session_id"] == session.session_id
    assert desk.daemon.session("neighbour")["live"]


def test_it_accepts_every_tools_schema_and_result(desk):
    arguments = {"recall": {"query": "lzebra"}, "post_tool_use": {"tool_name": "Bash", "tool_input": {"command": "ls"}}}
    arguments["add_check"] = {"quote": REQUEST, "check": {"commands": ["make deploy"]}}
    arguments["get_turns"] = {"ref": "earlier"}
    desk.daemon.play(p.prompt("List the files.", session_id="earlier"), p.session_end(session_id="earlier"))
    names = [name for name in vars(Tools) if not name.startswith("_")]
    session = desk.run(
        [bash(BUILD), *(call(f"mcp__context-graph__{name}", **arguments.get(name, {})) for name in names)]
    )
    results = dict(zip(names, answers(session), strict=True))
    assert REQUEST in results["get_brief"]["brief"] and BUILD in results["recall"]["memories"][0]["text"]
    assert results.pop("get_turns")["turns"][0]["passages"][0]["text"] == "List the files."
    assert {each["session_id"] for each in results.values() if "session_id" in each} == {session.session_id}
    # Not even the tools that are meant for other clients have harmed the session.
    row = desk.daemon.session(session.session_id)
    assert (row["goal"], row["nudges"]) == (REQUEST, 0)
