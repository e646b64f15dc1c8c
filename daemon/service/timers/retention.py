"""Holding the store to its retention, a session at a time, so that hooks are answered meanwhile."""

import asyncio
import logging
from itertools import islice

from context_graph.daemon.engine.views import Summary
from context_graph.daemon.service.core import MAX_LIVE, Core
from context_graph.daemon.store import Store, folder, retention, schema, thinning
from context_graph.daemon.store.indexer import FOLDER as INDEX_FOLDER

log = logging.getLogger(__name__)

MEGABYTE = 1 << 20
# Shrinking starts at the first share of the cap and aims for the second. The rest is room for what is written
# between two looks.
HIGH_WATER, LOW_WATER = 0.75, 0.55
LOOK_EVERY = 0.1
PASSES = 8


def is_due(core: Core, written_at_last_look: int) -> bool:
    return abs(core.store.written - written_at_last_look) > LOOK_EVERY * _cap(core)


async def keep_house(core: Core) -> None:
    store, limits, now = core.store, core.config.retention, core.dates.believed()
    for summary in list(islice(store.summaries(), 2 * MAX_LIVE)):
        if summary.events > limits.session_events or summary.dreams > retention.MAX_DREAMS:
            thinning.thin_log(store, summary, limits.session_events)
            retention.trim_dreams(store, summary.session_id)
            core.tidy()
            await asyncio.sleep(0)
    expired = 0
    if limits.days:
        for summary in retention.expire(store, now, limits.days, _Wanted(core)):
            expired += 1
            await _pause(core, summary)
        retention.expire_memory(store, now, limits.days)
        core.sessions.drop_memory()
    if expired:
        log.info("Removed %d sessions older than %g days.", expired, limits.days)
    if expired or folder.size_at_flush(store.path) > HIGH_WATER * _cap(core):
        await _make_room(core)


async def _make_room(core: Core) -> None:
    """Each remedy is for every session, oldest first, before the next and harsher one is for any."""
    store, remedies, lost = core.store, [_thin, _remove, _cut], set[str]()
    await _compact(store)  # Only now does the size say what the sessions take.
    for _ in range(PASSES):
        size = folder.size_of(store.path)
        if not remedies or size <= (LOW_WATER + LOOK_EVERY if remedies[0] is _thin else HIGH_WATER) * _cap(core):
            break
        core.persist()
        remedy = remedies[0]
        if remedy is _thin:  # Values are counted before compression, which about halves them.
            excess = 2 * (size - LOW_WATER * _cap(core))
        else:  # The search index shrinks along with them.
            share = 1 - folder.size_of(store.path / INDEX_FOLDER) / size
            excess = 2 * share * (size - (LOW_WATER + LOOK_EVERY) * _cap(core))
        for name in list(dict.fromkeys(store.records(schema.TIME))):
            if excess > 0 and (summary := store.summary(name)):
                excess -= (freed := remedy(store, summary, name in _Wanted(core)))
                if freed and remedy is not _thin:
                    lost.add(name)
                await _pause(core, summary)
        if excess > 0:
            remedies.pop(0)
        await _compact(store)
        log.info("Shrank the store from %.1f to %.1f MB.", size / MEGABYTE, folder.size_of(store.path) / MEGABYTE)
    if lost:
        log.warning("Removed the history of %d sessions for want of room.", len(lost))
        store.notify(
            f"The store reached a cap of {core.config.retention.store_megabytes:g} MB, and its oldest sessions "
            "were removed. Raise `retention.store_megabytes`, and `cgctl learn` brings back those that still "
            "have a transcript.",
            urgent=True,
        )
        store.commit()


def _thin(store: Store, summary: Summary, wanted: bool) -> int:
    if thinning.thinned_to(store, summary.session_id) >= summary.events - 1:
        return 0
    return thinning.thin_log(store, summary) + (0 if wanted else thinning.thin_state(store, summary.session_id))


def _remove(store: Store, summary: Summary, wanted: bool) -> int:
    return 0 if wanted else retention.let_go(store, summary)


def _cut(store: Store, summary: Summary, _wanted: bool) -> int:
    return retention.cut_log(store, summary)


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


async def _pause(core: Core, changed: Summary) -> None:
    if changed.session_id not in _Wanted(core):
        core.sessions.discard(changed.session_id)
    await asyncio.sleep(0)


def _cap(core: Core) -> float:
    return core.config.retention.store_megabytes * MEGABYTE
