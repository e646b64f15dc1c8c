"""Erasing from the files what was deleted or overwritten. LevelDB and SQLite would keep it for a long time."""

from collections.abc import Callable, Iterator
from functools import partial

from context_graph.daemon.store import schema
from context_graph.daemon.store.store import Store

MAX_RANGES = 40  # With more, one pass over everything is quicker.


def purge(store: Store) -> Iterator[Callable[[], None] | None]:
    """Yields wherever the caller may take events. A job that it yields must be run, which another thread may do."""
    ranges, store.lingering = store.lingering, set()
    try:
        store.commit()
        while store.search.work():
            yield None
        if store.search.fault:
            store.search.start_over()
        yield partial(store.database.erase_under, sorted(ranges) if len(ranges) <= MAX_RANGES else [b""])
        store.database.renew_manifest()
    except BaseException:
        store.lingering |= ranges
        raise
    store.tally.lingering = bool(store.lingering)
    store.write(schema.TALLY, store.tally)
    store.sync()


def purge_at_once(store: Store) -> None:
    for job in filter(None, purge(store)):
        job()
