"""Other clients, such as Cursor, run the hooks in Claude Code's settings with payloads of their own.

The hook tells them apart itself, since it must keep silent without a daemon too: Cursor stops a call whose hook prints
plain text.
"""

import posix

from context_graph.shm.home import Home

# Claude Code sends these with every event. A person who runs a hook by hand may leave them out.
ALWAYS = {b"session_id", b"transcript_path", b"cwd", b"hook_event_name"}
# What else it sends with the events that we take, and what a recording of them adds.
SOMETIMES = b"""
    agent_id agent_transcript_path agent_type background_tasks context_tokens context_window custom_instructions
    duration_ms effort error error_details estimated_cache_write_usd is_interrupt last_assistant_message mcp_server
    model permission_mode prompt prompt_cache_likely_expired prompt_id reason seconds_since_last_response session_crons
    source stop_hook_active tool_calls tool_input tool_name tool_response tool_use_id trigger
    alone attended automatic rewinds ts_ms
"""
# Of clients that send those four as well.
MARKS = {b"conversation_id", b"cursor_version", b"generation_id", b"workspace_roots", b"timestamp", b"turn_id"}
_MOST_QUOTES = 20_000


def turned_away(home: Home, payload: bytes) -> bool:
    """Whether the payload is a stranger's. Of such a one nothing is kept but a count, for `cgctl doctor`."""
    if not is_strangers(payload):
        return False
    from context_graph.shm.spool import count

    count(home, home.strangers)
    if posix.isatty(2):
        posix.write(2, b"context-graph: ignored a payload that is not in Claude Code's form\n")
    return True


def is_strangers(payload: bytes) -> bool:
    fields = _fields(payload)
    if fields.get(b"hook_event_name", b"")[:1].islower() or not MARKS.isdisjoint(fields):
        return True
    is_named = ALWAYS.difference(fields) <= {b"transcript_path"}
    return not is_named and not ALWAYS.union(SOMETIMES.split()).issuperset(fields)


def _fields(payload: bytes) -> dict[bytes, bytes]:
    """The keys of the outermost object, each with its value if that is a string. A tool's own keys lie deeper."""
    pieces = payload.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', _MOST_QUOTES)
    fields, depth = {}, 0
    for at in range(1, len(pieces) - 1, 2):
        depth += pieces[at - 1].count(b"{") - pieces[at - 1].count(b"}")
        if depth == 1 and (after := pieces[at + 1].strip()).startswith(b":"):
            fields[pieces[at]] = pieces[at + 2] if after == b":" and at + 2 < len(pieces) else b""
    return fields
