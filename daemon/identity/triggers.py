"""Asking an MCP server for a dream or a mental check, without waiting for it.

These serve programs that hold an MCP session. The daemon starts its own directly, at the same thresholds.
"""

import asyncio
import sys
from typing import Any, Protocol

from context_graph.daemon.identity.levels import is_ic_crisis
from context_graph.daemon.identity.vectors import check_finite

HIGH_ENTROPY = 0.7

_pending: set[asyncio.Task[None]] = set()  # An event loop holds its tasks only weakly.


class McpContext(Protocol):
    """The part of the MCP SDK's client session that is needed here."""

    async def call_tool(self, name: str, arguments: dict[str, Any], /) -> object: ...


async def trigger_dream_via_mcp(mcp: McpContext, ic: float) -> None:
    rationale = f"IC crisis: {round(check_finite(ic, 'IC'), 4)}"
    await _start(mcp, "trigger_dream", {"phase": "full_cycle", "rationale": rationale})


async def check_and_trigger_dream(mcp: McpContext, ic: float, auto_dream: bool) -> bool:
    """Ask for a dream if IC is in crisis and `auto_dream` is set. Returns whether it asked."""
    if not (is_ic_crisis(ic) and auto_dream):
        return False
    print(dream_notice(ic), file=sys.stderr)
    await trigger_dream_via_mcp(mcp, ic)
    return True


async def check_entropy_and_trigger(mcp: McpContext, entropy: float) -> bool:
    """Ask for a mental check if entropy is high. Returns whether it asked."""
    if check_finite(entropy, "entropy") <= HIGH_ENTROPY:
        return False
    await _start(mcp, "trigger_mental_check", {})
    return True


async def wait_for_triggers() -> None:
    """Wait for the calls still under way. Closing the session or the event loop sooner cancels them."""
    loop = asyncio.get_running_loop()
    await asyncio.gather(*(task for task in _pending.copy() if task.get_loop() is loop))


def dream_notice(ic: float) -> str:
    return f"IC crisis ({ic:.2f}), dream triggered via MCP"


async def _start(mcp: McpContext, tool: str, arguments: dict[str, Any]) -> None:
    task = asyncio.create_task(_call(mcp, tool, arguments))
    _pending.add(task)
    task.add_done_callback(_pending.discard)
    await asyncio.sleep(0)  # Let the call begin, even if the caller never yields again.


async def _call(mcp: McpContext, tool: str, arguments: dict[str, Any]) -> None:
    # Nobody awaits the outcome, so stderr is the one place left to report a failure.
    try:
        result = await mcp.call_tool(tool, arguments)
    except Exception as error:
        print(f"{tool} failed: {error!r}", file=sys.stderr)
    else:
        if getattr(result, "is_error", False):
            print(f"{tool} failed: {getattr(result, 'content', result)}", file=sys.stderr)
