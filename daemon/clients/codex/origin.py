"""What the first record of a transcript says of it: whose it is, and what it goes on from."""

from typing import NamedTuple

from context_graph.daemon.clients.fields import Json, object_at, text_at


class Base(NamedTuple):
    """Where a rewound session left its earlier transcript."""

    name: str  # The id with which that file's name ends.
    ordinal: int  # Of the first record that was taken back,
    offset: int  # and its place in bytes.


class Origin(NamedTuple):
    session_id: str = ""  # A subagent has that of its main agent, as in its hooks.
    agent_id: str = ""
    delegated: bool = False  # An agent gave it its task. The others, such as a guardian, are prompted by Codex itself.
    own_from: int = 0  # The records before this ordinal are copies of its parent's.
    base: Base | None = None


def origin_of(meta: Json) -> Origin:
    own, source = text_at(meta, "id"), object_at(meta, "source")
    if "subagent" in source or "internal" in source or meta.get("thread_source") in ("subagent", "guardian_review"):
        spawn = object_at(source.get("subagent"), "thread_spawn")
        above = (text_at(meta, "session_id"), text_at(meta, "parent_thread_id"), text_at(spawn, "parent_thread_id"))
        session = next((name for name in above if name not in ("", own)), own)
        return Origin(session, own, bool(spawn), _number_at(meta, "subagent_history_start_ordinal"))
    base = object_at(meta, "history_base")
    place = (_number_at(base, key) for key in ("end_ordinal_exclusive", "end_byte_offset"))
    return Origin(own, base=Base(text_at(base, "thread_id"), *place) if base else None)


def _number_at(mapping: Json, key: str) -> int:
    return value if type(value := mapping.get(key)) is int and 0 < value < 1 << 62 else 0
