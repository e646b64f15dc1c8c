"""Searching the sessions of the asker's repository, and reading the turns around a result."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import structs

from context_graph.daemon.control.search import MAX_QUERY, Found, Turns
from context_graph.daemon.search import excerpts
from context_graph.daemon.search.index import Index
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods import memory
from context_graph.daemon.service.methods.asking import Asking, RefusalError

T = TypeVar("T")

CATCH_UP_SECONDS = 4  # A search waits this long for the index, and then makes do with what it holds.


async def recall(asking: Asking, query: str, limit: int) -> dict[str, Any]:
    """What the sessions say, and beside it what the graph has made of them."""
    if len(query) > MAX_QUERY:
        raise RefusalError(f"A query has at most {MAX_QUERY:,} characters, and this has {len(query):,}.")
    core, where, repository = asking.core, asking.where, asking.place().repository
    remembered = memory.recall(asking, query)
    own = asking.find_session() if where.confined else None
    asker = next((name for name in (own.id if own else where.session_id, where.caller) if name in core.live), "")
    found = await _read(core, lambda index: excerpts.search(index, repository, query, limit, asker))
    if found is None or not core.store.search.is_current:
        found = Found(found.results if found else [], incomplete=_hindrance(core))
    return {**remembered, **structs.asdict(found)}


async def turns(asking: Asking, ref: str, around: int) -> Turns:
    """`ref` is a session's id or the start of it, and perhaps a colon and a step."""
    core, repository = asking.core, asking.place().repository
    start, _, step = ref.rpartition(":")
    if not (start and step.isdecimal() and len(step) < 20):
        start, step = ref, "0"

    def read(index: Index) -> Turns:
        sessions = index.sessions_named(repository, start)
        if not sessions:
            known = "" if core.store.search.is_current else f" {_hindrance(core)}"
            raise RefusalError(f"This repository has no session {start[:80]!r}.{known}")
        if len(sessions) > 1:
            raise RefusalError(f"{len(sessions)} sessions here start with {start!r}. Give more of the id.")
        return excerpts.turns_around(index, sessions[0], int(step), around)

    if found := await _read(core, read):
        return found
    raise RefusalError(_hindrance(core))


async def _read(core: Core, read: Callable[[Index], T]) -> T | None:
    """None if the index cannot be used. One that turns out to be damaged is built again, and asked once more."""
    until = time.monotonic() + CATCH_UP_SECONDS
    for _ in range(2):
        while core.usable and not core.store.search.is_current and time.monotonic() < until:
            if not core.store.search.work():
                break
            await asyncio.sleep(0)
        if not core.usable:
            raise RefusalError("The store is closed for upkeep. Ask again in a moment.")
        if not core.store.search.fault or core.store.search.is_current:
            with core.store.search.guarded():
                return read(core.store.search.index)
    return None


def _hindrance(core: Core) -> str:
    if fault := core.store.search.fault:
        return f"The search index cannot be used just now: {fault}."
    return "Some sessions are still being indexed, and were not searched. Ask again in a moment."
