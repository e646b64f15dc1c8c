"""Every tool, through the SDK's own client, against `cgctl mcp` and a real daemon.

The server is a process of its own where its parent or its standard streams matter, and otherwise in the test's.
"""

import asyncio
import json
import os
import signal
import sys
from contextlib import asynccontextmanager
from unittest import mock

import pytest
from mcp import Client, StdioServerParameters
from mcp.server.mcpserver import MCPServer

from context_graph.daemon import identity
from support import payloads as p
from support.in_process import as_process
from support.instance import BIN, wait_until
from support.scenes import BUILD_ERROR, nudges, opening, stuck, unstuck
from support.work import INVOICES, SPRITES

pytestmark = pytest.mark.anyio

NUMBERS = [
    "get_identity_continuity",
    "get_ego_state",
    "get_kuramoto_state",
    "get_consciousness_state",
    "get_memetic_status",
]
# Each tool, with the least that it needs.
TOOLS = {name: {} for name in NUMBERS} | {
    "get_health_status": {},
    "get_brief": {},
    "audit": {},
    "get_turns": {"ref": "for-us"},
    "recall": {"query": "sprite"},
    "trigger_dream": {},
    "trigger_mental_check": {},
    "session_start": {},
    "post_tool_use": {"tool_name": "Bash", "tool_input": {"command": "ls"}},
    "session_end": {},
}
CHECK = {"quote": "Ne lance pas `make deploy`", "check": {"commands": ["make deploy"]}}  # It takes no session_id.
FAILING = {"tool_name": "Bash", "tool_input": {"command": "make build"}, "error": f"Exit code 2\n{BUILD_ERROR}"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Server:
    def __init__(self, client, meta=None):
        self.client, self._meta = client, meta

    def called_by(self, session_id, **more):
        """The same server, with calls that name their session as those of Codex do."""
        return Server(self.client, {"x-codex-turn-metadata": {"session_id": session_id, **more}})

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments, meta=self._meta)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def error(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments, meta=self._meta)
        assert result.is_error, result.structured_content
        return result.content[0].text


@asynccontextmanager
async def serving(instance, cwd=None, **env):
    """The test's own process is the server's parent, as the client is."""
    command = StdioServerParameters(
        command=str(BIN / "cgctl"), args=["mcp"], env=instance.env | env, cwd=cwd or instance.project
    )
    async with Client(command) as client:
        yield Server(client)


@asynccontextmanager
async def in_process(instance):
    """The server that `cgctl mcp` builds, taken as it is about to run."""
    with mock.patch.object(MCPServer, "run", autospec=True) as run:
        instance.invoke("mcp")
    with as_process(instance.env, instance.project):
        async with Client(run.call_args.args[0]) as client:
            yield Server(client)


def elsewhere(instance, **env):
    """A live session, `foreign`, of another project."""
    project = instance.root / "secret-project"
    project.mkdir()
    instance.play(*opening(SPRITES, session_id="foreign"), project=project, **env)
    instance.ask("dream", session_id="foreign")


async def test_the_tools_are_typed_and_described_and_say_how_to_start_the_daemon(instance):
    async with serving(instance) as server:
        tools = {tool.name: tool for tool in (await server.client.list_tools()).tools}
        needed = TOOLS | {"add_check": CHECK}
        assert tools.keys() == needed.keys()
        for name, tool in tools.items():
            assert len(tool.description) > 60 and ("session_id" in tool.input_schema["properties"]) == (name in TOOLS)
            assert all(each["description"] for each in tool.input_schema["properties"].values())
            assert set(tool.input_schema.get("required", [])) <= needed[name].keys()
            assert tool.output_schema["required"]
            assert "`cgctl start`" in await server.error(name, **needed[name])
        assert tools["get_brief"].annotations.read_only_hint and not tools["session_end"].annotations.read_only_hint

        instance.start()
        assert (await server.call("get_health_status"))["healthy"]


async def test_the_numbers_are_the_daemons_and_fill_the_librarys_cache(running):
    running.play(*opening(), *stuck(6))
    [agent] = running.ask("why")["agents"]
    async with in_process(running) as server:
        results = [await server.call(name) for name in NUMBERS]
        health = await server.call("get_health_status")
    for result in results:
        shared = result.keys() & agent.keys()
        assert len(shared) >= 4 and all(result[name] == agent[name] for name in shared)
        assert result["session_id"] == p.SESSION
    continuity, ego, kuramoto, consciousness, memetic = results
    assert continuity["ic"] < 0.5 and continuity["is_crisis"] and "make build" in continuity["findings"][0]["evidence"]
    assert ego["goal"] == INVOICES.request and len(ego["purpose_vector"]) == len(kuramoto["phases"]) == 13
    assert memetic["dreams"] >= 1 and memetic["graph"]["failures"] == 1
    assert health["hooks_firing"] and [loop["loops_initiated"] for loop in health["loops"]] == [1]

    identity.update_cache_from_mcp(ego, kuramoto, consciousness)
    cached = identity.IdentityCache.get()
    identity.clear_cache()
    assert cached == (agent["ic"], agent["r"], identity.ConsciousnessState(agent["state"]), p.SESSION)


async def test_dreams_checks_the_brief_and_recall(running):
    running.play(*opening(), *stuck(5))
    async with in_process(running) as server:
        check = await server.call("trigger_mental_check")
        assert not check["on_course"] and "make build" in check["findings"][0]["evidence"]
        assert "cannot find -lzebra" in (await server.call("get_brief"))["brief"]

        running.play(*unstuck())
        dreamt = (await server.call("trigger_dream", rationale="The build is fixed", phase="nrem"))["dream"]
        assert (dreamt["rationale"], dreamt["phase"]) == ("The build is fixed", "nrem") and dreamt["changes"]
        assert not (await server.call("trigger_dream"))["dreamed"]
        assert (await server.call("trigger_dream", force=True))["dreamed"]
        assert (await server.call("trigger_mental_check"))["on_course"]
        assert "edits to Makefile" in (await server.call("recall", query="lzebra"))["memories"][0]["text"]


async def test_add_check_takes_only_what_the_user_typed_in_this_project(running):
    running.play(p.session_start(), p.prompt(f"Corrige la TVA. {CHECK['quote']} ce soir."))
    elsewhere(running)
    async with in_process(running) as server:
        assert "has not typed" in await server.error("add_check", **CHECK | {"quote": SPRITES.request})
        assert "unknown field `run_this`" in await server.error("add_check", **CHECK | {"check": {"run_this": "x"}})
        assert (await server.call("add_check", **CHECK))["meaning"] == ["Stops `make deploy`."]
    assert running.ask("try", command="make deploy", session_id=p.SESSION)["stopped"]


async def test_the_prompt_compile_rules_is_the_guide_and_needs_no_daemon(instance):
    (instance.project / "CLAUDE.md").write_text("- Always keep prices in whole cents.\n")
    async with in_process(instance) as server:
        assert [prompt.name for prompt in (await server.client.list_prompts()).prompts] == ["compile_rules"]
        (message,) = (await server.client.get_prompt("compile_rules")).messages
    assert "whole cents" in message.content.text and message.content.text == instance.cgctl("rules", "guide").stdout


async def test_the_librarys_triggers_reach_the_daemon(running):
    running.play(*opening())
    async with in_process(running) as server:
        assert await identity.check_and_trigger_dream(server.client, 0.42, auto_dream=True)
        await identity.wait_for_triggers()
        assert await identity.check_entropy_and_trigger(server.client.session, 0.9)
        await identity.wait_for_triggers()
    crisis, check = running.ask("why")["dreams"]
    assert (crisis["rationale"], crisis["phase"], check["trigger"]) == ("IC crisis: 0.42", "full_cycle", "mental check")


async def test_a_client_without_hooks_has_a_whole_session_of_its_own(running):
    running.play(*opening())
    async with in_process(running) as server:
        started = await server.call("session_start")
        assert not started["resumed"] and started["previous_session_id"] == p.SESSION != started["session_id"]
        assert "## Consciousness State" in started["context"] and INVOICES.request in started["context"]

        running.play(p.bash("echo the hooked session is the latest now"))
        for _ in range(2):
            listed = await server.call("post_tool_use", **TOOLS["post_tool_use"], tool_response="a.c", tool_use_id="1")
            assert (listed["calls"], listed["context"]) == (1, "")
        scored = [await server.call("post_tool_use", **FAILING) for _ in range(6)]
        assert len(nudges(each["context"] for each in scored)) == 1
        assert scored[-1]["ic"] < 0.5 and any(each["dream_triggered"] for each in scored)

        ended = await server.call("session_end", reason="done")
        assert (ended["session_id"], ended["calls"], ended["nudges"]) == (started["session_id"], 7, 1)
        assert not running.session(started["session_id"])["live"] and running.session(p.SESSION)["calls"] == 5

        fresh = await server.call("session_start", session_id=p.SESSION[:4], fresh=True)
        assert fresh["session_id"] == p.SESSION[:4] and "[context-graph]" not in fresh["context"]


async def test_session_start_never_wipes_or_replaces_a_hooked_session(running):
    running.play(*opening(), CLAUDE_PID=str(os.getpid()))
    async with serving(running) as server:
        started = await server.call("session_start")
        assert started["resumed"] and started["session_id"] == p.SESSION
        assert "Leave out fresh" in await server.error("session_start", session_id=p.SESSION, fresh=True)
        await server.call("session_start", fresh=True)
        continuity = await server.call("get_identity_continuity")
        assert (continuity["session_id"], continuity["calls"]) == (p.SESSION, 4)


async def test_the_caller_is_found_by_its_client_then_by_its_variable_then_by_its_folder(running):
    async def found(server, **arguments):
        return (await server.call("get_identity_continuity", **arguments))["session_id"]

    subfolder = running.project / "src"
    for folder in (subfolder, running.project / ".git"):
        folder.mkdir()
    async with serving(running, subfolder, CLAUDE_CODE_SESSION_ID="first") as server:
        assert "No session has been seen" in await server.error("get_identity_continuity")
        assert await server.call("get_brief") == {"session_id": None, "brief": ""}
        running.play(p.session_start(session_id="neighbour"))
        assert await found(server) == "neighbour"
        running.play(p.session_start(session_id="first"), p.bash("ls", session_id="neighbour"))
        assert await found(server) == "first"
        cleared = p.session_end("clear", session_id="first"), p.session_start("clear", session_id="second")
        running.play(*cleared, CLAUDE_PID=str(os.getpid()))
        running.play(p.bash("pwd", session_id="neighbour"))
        assert await found(server) == "second"
        assert await found(server, session_id="neigh") == "neighbour"


async def test_nothing_of_another_project_shows_or_changes(running):
    running.play(*opening(session_id="for-us"))
    # A client further up the tree of processes, whose variable has come down to us.
    elsewhere(running, CLAUDE_PID=str(os.getppid()))
    before = running.session("foreign")
    async with serving(running, CLAUDE_CODE_SESSION_ID="foreign") as server:
        assert (await server.call("get_ego_state", session_id="for"))["session_id"] == "for-us"
        unknown = await server.error("get_brief", session_id="missing")
        assert await server.error("get_brief", session_id="foreign") == unknown.replace("missing", "foreign")
        for name, arguments in TOOLS.items():
            refusal = await server.error(name, **arguments, session_id="foreign")
            assert "leave" in refusal.lower() and "secret-project" not in refusal
            answer = json.dumps(await server.call(name, **arguments)).lower()
            assert not [word for word in ("foreign", "secret-project", "sprite") if word in answer], name
    assert running.session("foreign") == before


async def test_under_one_client_process_no_tool_reaches_the_other_project(running):
    shared = {"CLAUDE_PID": str(os.getppid())}
    running.play(*opening(session_id="for-us"), **shared)
    elsewhere(running, **shared)
    before = running.session("foreign")
    async with in_process(running) as server:
        for caller in (server, server.called_by("for-us", thread_id="foreign")):
            await caller.call("session_start")
            for name, arguments in TOOLS.items():
                assert "leave" in (await caller.error(name, **arguments, session_id="foreign")).lower()
                answer = json.dumps(await caller.call(name, **arguments)).lower()
                assert not [word for word in ("foreign", "secret-project", "sprite") if word in answer], name
        assert "cannot hold" in await server.error("session_start", session_id="foreign+nested")
        for name, arguments in {**TOOLS, "session_start": {}}.items():
            for named in ({}, {"session_id": "for-us"}):
                assert "not on record" in await server.called_by("unseen").error(name, **arguments, **named), name
    assert running.session("foreign") == before


async def test_each_call_is_answered_for_the_session_that_it_names(running):
    async def found(caller):
        return (await caller.call("get_brief"))["session_id"]

    shared, names = {"CLAUDE_PID": str(os.getppid())}, ["one", "two", "foreign"]
    running.play(p.session_start(session_id="one"), p.session_start(session_id="two"), **shared)
    elsewhere(running, **shared)
    async with in_process(running) as server:
        assert await asyncio.gather(*(found(server.called_by(name)) for name in names)) == names
        assert [await found(each) for each in (server, server.called_by(7))] == ["two", "two"]


async def test_a_caller_whose_client_has_no_hooks_starts_its_own_session(running):
    async def found(caller):
        return (await caller.call("get_brief"))["session_id"]

    running.play(p.session_start(session_id="one"))
    async with in_process(running) as server:
        unseen = server.called_by("unseen")
        assert await found(unseen) is None
        assert "`cgctl doctor`" in await unseen.error("session_end")
        assert (await unseen.call("session_start"))["session_id"] == "unseen"
        fresh = (await unseen.call("session_start", fresh=True))["session_id"]
        assert [await found(each) for each in (unseen, server.called_by("other"))] == [fresh, None]


async def test_a_call_that_names_its_session_ignores_the_variables_of_a_client_above(running):
    elsewhere(running)
    above = {"CLAUDE_PROJECT_DIR": str(running.root / "secret-project"), "CLAUDE_CODE_SESSION_ID": "foreign"}
    with mock.patch.dict(running.env, above):
        async with in_process(running) as server:
            assert await server.called_by("unseen").call("get_brief") == {"session_id": None, "brief": ""}


async def test_a_bad_argument_is_named(running):
    running.play(*opening(session_id="twin-1"), p.session_start(session_id="twin-2"))
    async with in_process(running) as server:
        assert "'nrem', 'rem' or 'full_cycle'" in await server.error("trigger_dream", phase="deep")
        assert "Say what to recall" in await server.error("recall", query=" ")
        assert "tool_name" in await server.error("post_tool_use")
        assert "Give more of the id" in await server.error("get_ego_state", session_id="twin")
        assert "not a line of text" in await server.error("session_start", session_id="a\nb")
        running.ask("switch", off=True)
        assert "`cgctl on`" in await server.error("session_start")


async def test_a_session_whose_hooks_have_stopped_is_unknown_and_not_healthy(instance):
    instance.configure("[timers]\nsilence_seconds = 0.2\n")
    transcript = instance.root / "transcript.jsonl"
    transcript.touch()
    instance.start().play(*opening(transcript_path=str(transcript)))
    unheard = [{"type": "tool_result", "tool_use_id": f"unheard-{n}", "content": "ok"} for n in range(3)]
    transcript.write_text(json.dumps({"type": "user", "message": {"role": "user", "content": unheard}}) + "\n")
    wait_until(lambda: instance.session(p.SESSION)["ic"] is None)
    async with in_process(instance) as server:
        for name in (*NUMBERS, "trigger_mental_check"):
            assert "`cgctl doctor`" in await server.error(name)
        health = await server.call("get_health_status")
        assert health["hooks_firing"] is health["healthy"] is False


async def test_the_server_answers_while_a_call_waits_for_the_daemon(running):
    running.play(*opening())
    async with serving(running) as server:
        running.process.send_signal(signal.SIGSTOP)
        waiting = asyncio.create_task(server.call("get_identity_continuity"))
        for _ in range(5):
            assert "phase" in await server.error("trigger_dream", phase="deep")
        assert not waiting.done()
        running.process.send_signal(signal.SIGCONT)
        assert (await waiting)["calls"] == 4


def test_the_command_can_be_listed_without_importing_the_sdk(instance):
    code = "import sys, context_graph.daemon.cgctl.commands.mcp; print('mcp' in sys.modules)"
    assert instance.run([sys.executable, "-c", code]).stdout == "False\n"
