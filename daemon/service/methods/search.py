"""Searching the sessions of the asker's repository or of all, and reading the turns around a result."""

import asyncio
import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import structs

from context_graph.daemon.control.search import MAX_QUERY, Changers, Found, Turns
from context_graph.daemon.ingest import workspace
from context_graph.daemon.search import excerpts, files
from context_graph.daemon.search.index import Index
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods import memory
from context_graph.daemon.service.methods.asking import Asking, RefusalError

T = TypeVar("T")

CATCH_UP_SECONDS = 4  # A search waits this long for the index, and then makes do with what it holds.
ANSWER_FOR_MODEL, ANSWER_FOR_USER = 24_000, 100_000  # Characters of an answer that is asked for by its reference.


async def recall(asking: Asking, query: str, limit: int, everywhere: bool) -> dict[str, Any]:
    """What the sessions say, and beside it what the graph has made of them."""
    if len(query) > MAX_QUERY:
        raise RefusalError(f"A query has at most {MAX_QUERY:,} characters, and this has {len(query):,}.")
    core, where, repository = asking.core, asking.where, _scope(asking, everywhere)
    remembered = memory.recall(asking, query)
    own = asking.find_session() if where.confined else None
    asker = next((name for name in (own.id if own else where.session_id, where.caller) if name in core.live), "")
    found = await _read(core, lambda index: excerpts.search(index, repository, query, limit, asker))
    if found is None or not core.store.search.is_current:
        found = Found(found.results if found else [], incomplete=_hindrance(core))
    if everywhere:
        remembered["memories"] = []  # They are one repository's.
    return {**remembered, **structs.asdict(found)}


async def turns(asking: Asking, ref: str, around: int, everywhere: bool) -> Turns:
    """`ref` is a session's id or the start of it, and perhaps a colon and a step."""
    core, repository = asking.core, _scope(asking, everywhere)
    confined = asking.where.confined
    start, _, step = ref.rpartition(":")
    if not (start and step.isdecimal() and len(step) < 20):
        start, step = ref, "0"

    def read(index: Index) -> Turns:
        # The user who gives a whole id means that session, wherever it ran.
        named = None if confined else index.session(start)
        sessions = [named] if named else index.sessions_named(index.span(repository), start)
        if not sessions:
            known = "" if core.store.search.is_current else f" {_hindrance(core)}"
            lacks = "There is" if everywhere else "This repository has"
            raise RefusalError(f"{lacks} no session {start[:80]!r}.{known}")
        if len(sessions) > 1:
            raise RefusalError(f"{len(sessions)} sessions here start with {start!r}. Give more of the id.")
        return excerpts.turns_around(
            index, sessions[0], int(step), around, ANSWER_FOR_MODEL if confined else ANSWER_FOR_USER
        )

    if found := await _read(core, read):
        return found
    raise RefusalError(_hindrance(core))


async def changers(asking: Asking, path: str, limit: int, everywhere: bool) -> Changers:
    core, names = asking.core, _names_of(asking, path, everywhere)
    found = await _read(core, lambda index: files.changers(index, names, limit))
    if found is None or not core.store.search.is_current:
        return structs.replace(found or Changers(), incomplete=_hindrance(core))
    return found


def _names_of(asking: Asking, path: str, everywhere: bool) -> list[tuple[str | None, str]]:
    """A repository's sessions name its own files from the root of their worktree, and any other in full."""
    here, written = asking.place(), os.path.normpath(os.path.join(asking.where.folder, path))
    folder, name = os.path.split(written)
    names: list[tuple[str | None, str]] = []
    for each in dict.fromkeys((written, os.path.join(os.path.realpath(folder), name), os.path.realpath(written))):
        names.append((None if everywhere else here.repository, each))
        for place in (here, workspace.locate(os.path.dirname(each))):
            if each.startswith(f"{place.project}/") and (everywhere or place.repository == here.repository):
                names.append((place.repository, each.removeprefix(f"{place.project}/")))
    return list(dict.fromkeys(names))


def _scope(asking: Asking, everywhere: bool) -> str | None:
    if everywhere and asking.where.confined:
        raise RefusalError("Only the user can search other repositories.")
    return None if everywhere else asking.place().repository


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
