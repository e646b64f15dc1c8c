"""Erasing from the files what was deleted or overwritten. LevelDB and SQLite would keep it for a long time."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial

from context_graph.daemon.store import schema
from context_graph.daemon.store.store import Store

MAX_RANGES = 12  # Of one kind of record. With more, one pass over that kind is quicker.
_KIND = 2  # The bytes of a key that tell its kind.


def purge(store: Store) -> Iterator[Callable[[], None] | None]:
    """Yields wherever the caller may take events. A job that it yields must be run, which another thread may do."""
    ranges, store.lingering = store.lingering, set()
    try:
        store.commit()
        while store.search.work():
            yield None
        if store.search.fault:
            store.search.start_over()
        yield partial(store.database.erase_under, fewest(ranges))
        store.database.renew_manifest()
    except BaseException:
        store.lingering |= ranges
        raise
    store.tally.lingering = bool(store.lingering)
    store.write(schema.TALLY, store.tally)
    store.sync()


def fewest(ranges: Collection[bytes]) -> list[bytes]:
    """Starts of keys that cover all of these, and none of which covers another."""
    counts = Counter(start[:_KIND] for start in ranges)
    starts = {start[:_KIND] if counts[start[:_KIND]] > MAX_RANGES else start for start in ranges}
    return sorted(start for start in starts if not any(start[:end] in starts for end in range(len(start))))


def purge_at_once(store: Store) -> None:
    for job in filter(None, purge(store)):
        job()
