"""Holding the store to its retention, a session at a time, so that hooks are answered meanwhile."""

import asyncio
import logging
from collections.abc import Iterable
from itertools import islice

from context_graph.daemon.engine.views import Summary
from context_graph.daemon.service.core import MAX_LIVE, Core
from context_graph.daemon.store import Store, folder, retention
from context_graph.daemon.store.indexer import FOLDER as INDEX_FOLDER

log = logging.getLogger(__name__)

MEGABYTE = 1 << 20
# Shrinking starts at the first share of the cap and aims for the second. The rest is room for what is written
# between two looks.
HIGH_WATER, LOW_WATER = 0.75, 0.55
LOOK_EVERY = 0.1
PASSES = 4


def is_due(core: Core, written_at_last_look: int) -> bool:
    return abs(core.store.written - written_at_last_look) > LOOK_EVERY * _cap(core)


async def keep_house(core: Core) -> None:
    store, limits, now = core.store, core.config.retention, core.clock.wall()
    for summary in list(islice(store.summaries(), 2 * MAX_LIVE)):
        if summary.events > limits.session_events or summary.dreams > retention.MAX_DREAMS:
            retention.trim_log(store, summary, limits.session_events)
            core.tidy()
            await asyncio.sleep(0)
    expired = await _drive(core, retention.expire(store, now, limits.days, _Wanted(core)))
    retention.expire_memory(store, now, limits.days)
    core.sessions.drop_memory()
    if expired:
        log.info("Removed %d sessions older than %g days.", expired, limits.days)
    if expired or folder.size_at_flush(store.path) > HIGH_WATER * _cap(core):
        await _make_room(core)


async def _make_room(core: Core) -> None:
    store = core.store
    await _compact(store)  # Only now does the size say what the sessions take.
    for _ in range(PASSES):
        size = folder.size_of(store.path)
        if size <= (LOW_WATER + LOOK_EVERY) * _cap(core):
            break
        core.persist()
        # Values are counted before compression, which about halves them. The next pass takes any rest.
        # The search index shrinks along with them.
        share = 1 - folder.size_of(store.path / INDEX_FOLDER) / size
        await _drive(core, retention.shrink(store, int(2 * share * (size - LOW_WATER * _cap(core))), _Wanted(core)))
        await _compact(store)
        log.info("Shrank the store from %.1f to %.1f MB.", size / MEGABYTE, folder.size_of(store.path) / MEGABYTE)


async def _compact(store: Store) -> None:
    await asyncio.to_thread(store.database.compact)
    while store.search.work():
        await asyncio.sleep(0)


class _Wanted:
    """The sessions that must stay, as of each moment: events go on arriving."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def __contains__(self, session_id: object) -> bool:
        core = self._core
        return session_id in core.live or session_id in core.dreamers or session_id in core.sessions.changed


async def _drive(core: Core, removals: Iterable[Summary]) -> int:
    count = 0
    for summary in removals:
        count += 1
        if summary.session_id not in _Wanted(core):
            core.sessions.discard(summary.session_id)
        await asyncio.sleep(0)
    return count


def _cap(core: Core) -> float:
    return core.config.retention.store_megabytes * MEGABYTE
