"""What Codex sends with each call of an MCP tool."""

from context_graph.daemon.clients.fields import NAME_LIMIT, Json, object_at, text_at


def calling_session(meta: Json) -> str:
    """A subagent has a `thread_id` of its own, and the `session_id` of its main agent, as in its hooks."""
    return text_at(object_at(meta, "x-codex-turn-metadata"), "session_id")[:NAME_LIMIT]
