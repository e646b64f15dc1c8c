"""Checking every record, for `cgctl repair`. Opening the store has already dealt with damaged files."""

from contextlib import suppress
from typing import Any

from context_graph.daemon.identity import CorruptedIdentity, temporal_key
from context_graph.daemon.store import schema
from context_graph.daemon.store.store import Store


def mend(store: Store) -> dict[str, Any]:
    """Set corrupt records aside, and hand over the notices of damage, which then no longer show in status."""
    corrupt = [
        (kind, key)
        for key, value in store.database.scan()
        if (kind := schema.kind_of(key)) and not schema.is_sound(key, value)
    ]
    for kind, key in corrupt:
        with suppress(CorruptedIdentity):
            store.read_key(kind, key)
        if kind.of_session:
            # Whatever is marked open is loaded next, which rebuilds it from what is left.
            store.write(schema.OPEN, kind.name_in(key), kind.name_in(key))
        elif kind is schema.TIME:
            store.database.put(key, key[len(temporal_key(0)) :])
    notices, store.notices = [notice.text for notice in store.notices], []
    store.database.delete(schema.NOTICES.key())
    store.sync()
    store.search.start_over()  # SQLite has no checksums, so only a new index is known to be sound.
    return {
        "records": store.database.keys,
        "corrupt": [kind.name for kind, _ in corrupt],
        "notices": notices,
        "set_aside": str(store.aside),
    }
