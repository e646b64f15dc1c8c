"""What the first record of a transcript says of it: whose it is, and what it goes on from."""

from typing import NamedTuple

from context_graph.daemon.clients.fields import Json, milliseconds, object_at, text_at
from context_graph.daemon.lazy import lazy

SLOWEST_START = 2000  # Milliseconds from a session's id to its first transcript.
_CLOCK = lazy(r"([0-9a-f]{8})-([0-9a-f]{4})-7")  # Of a UUID of version 7.


class Base(NamedTuple):
    """Where a session that was rewound or forked left the earlier transcript."""

    name: str  # The id with which that file's name ends.
    ordinal: int  # Of the first record that was taken back,
    offset: int  # and its place in bytes.


class Origin(NamedTuple):
    session_id: str = ""  # A subagent has that of its main agent, as in its hooks.
    agent_id: str = ""
    delegated: bool = False  # An agent gave it its task. The others, such as a guardian, are prompted by Codex itself.
    own_from: int = 0  # The records before this ordinal are copies of its parent's.
    base: Base | None = None
    starts_over: bool = False  # Its session was rewound to before its first prompt.
    forked_from: str = ""


def origin_of(meta: Json) -> Origin:
    own, source = text_at(meta, "id"), object_at(meta, "source")
    if "subagent" in source or "internal" in source or meta.get("thread_source") in ("subagent", "guardian_review"):
        spawn = object_at(source.get("subagent"), "thread_spawn")
        above = (text_at(meta, "session_id"), text_at(meta, "parent_thread_id"), text_at(spawn, "parent_thread_id"))
        session = next((name for name in above if name not in ("", own)), own)
        return Origin(session, own, bool(spawn), _number_at(meta, "subagent_history_start_ordinal"))
    base = object_at(meta, "history_base")
    place = (_number_at(base, key) for key in ("end_ordinal_exclusive", "end_byte_offset"))
    if base:
        return Origin(own, base=Base(text_at(base, "thread_id"), *place), forked_from=text_at(meta, "forked_from_id"))
    return Origin(own, starts_over=_is_begun_again(meta), forked_from=text_at(meta, "forked_from_id"))


def _is_begun_again(meta: Json) -> bool:
    """No field says so. But the session's id tells when that was made, and the transcript is younger."""
    made, begun = _CLOCK.match(text_at(meta, "id")), milliseconds(text_at(meta, "timestamp")) or 0
    return bool(made and "history_mode" in meta and begun > int(made[1] + made[2], 16) + SLOWEST_START)


def _number_at(mapping: Json, key: str) -> int:
    return value if type(value := mapping.get(key)) is int and 0 < value < 1 << 62 else 0
