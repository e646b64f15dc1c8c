"""The server: every public method of `Tools` is a tool, described by its docstring and typed by its annotations."""

import asyncio
import inspect
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations

from context_graph.daemon.clients.read_only_tools import READING_TOOLS
from context_graph.daemon.mcp.caller import Caller, calling
from context_graph.daemon.mcp.tools import Tools
from context_graph.shm import VERSION

INSTRUCTIONS = (
    "Context Graph records this project's sessions from their prompts and tool calls. get_brief returns the goal, "
    "the user's rules and the state of the work. recall searches earlier sessions for how something "
    "was done, decided or fixed."
)


class _Server(MCPServer):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        meta = context.request_context.meta if context else None
        with calling(dict(meta or {})):
            return await super().call_tool(name, arguments, context)


async def _guide() -> str:
    from context_graph.daemon.ingest.guide import guide_for  # It brings the grammar, which no tool needs.

    return await asyncio.to_thread(guide_for, Caller().folder)


def serve() -> None:
    server = _Server("context-graph", instructions=INSTRUCTIONS, version=VERSION, log_level="WARNING")
    for name, tool in inspect.getmembers(Tools(Caller()), inspect.ismethod):
        if not name.startswith("_"):
            hints = ToolAnnotations(read_only_hint=name in READING_TOOLS, destructive_hint=False, open_world_hint=False)
            server.add_tool(tool, description=" ".join((tool.__doc__ or "").split()), annotations=hints)
    server.prompt("compile_rules", description="Turn this repository's instructions into exact checks.")(_guide)
    server.run("stdio")
