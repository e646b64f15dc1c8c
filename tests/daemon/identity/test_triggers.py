import asyncio

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer

from context_graph.daemon.identity import check_and_trigger_dream, check_entropy_and_trigger, wait_for_triggers


class StalledServer:
    """Never answers, so a caller that waited for it would hang."""

    def __init__(self):
        self.calls = []

    async def call_tool(self, name, arguments):
        self.calls.append((name, arguments))
        await asyncio.Event().wait()


def test_a_crisis_asks_for_a_dream_without_waiting(capsys):
    server = StalledServer()
    assert asyncio.run(check_and_trigger_dream(server, 0.45, True))
    assert server.calls == [("trigger_dream", {"phase": "full_cycle", "rationale": "IC crisis: 0.45"})]
    assert capsys.readouterr() == ("", "IC crisis (0.45), dream triggered via MCP\n")


@pytest.mark.parametrize(("ic", "auto_dream"), [(0.5, True), (0.9, True), (0.1, False)])
def test_no_dream_otherwise(ic, auto_dream, capsys):
    server = StalledServer()
    assert not asyncio.run(check_and_trigger_dream(server, ic, auto_dream))
    assert server.calls == []
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(("entropy", "calls"), [(0.7, []), (0.71, [("trigger_mental_check", {})])])
def test_high_entropy_asks_for_a_mental_check(entropy, calls):
    server = StalledServer()
    assert asyncio.run(check_entropy_and_trigger(server, entropy)) == bool(calls)
    assert server.calls == calls


def test_a_broken_connection_is_reported_and_not_raised(capsys):
    class Broken:
        async def call_tool(self, name, arguments):
            raise ConnectionError("gone")

    assert asyncio.run(check_entropy_and_trigger(Broken(), 0.9))
    assert capsys.readouterr().err == "trigger_mental_check failed: ConnectionError('gone')\n"


def test_the_sdks_client_carries_a_dream_and_reports_a_refusal(capsys):
    server, dreams = MCPServer("dreams-only"), []

    @server.tool()
    def trigger_dream(phase: str, rationale: str) -> str:
        dreams.append((phase, rationale))
        return "started"

    async def main():
        async with Client(server) as client:
            await check_and_trigger_dream(client, 0.25, True)
            await check_entropy_and_trigger(client, 0.9)
            await wait_for_triggers()

    asyncio.run(main())
    assert dreams == [("full_cycle", "IC crisis: 0.25")]
    assert "trigger_mental_check failed" in capsys.readouterr().err
