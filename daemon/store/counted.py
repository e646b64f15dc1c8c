"""What `cgctl learn` must not take again: the records that are stored, and whatever the user forgot.

A resumed transcript repeats the records of its parent, so records are known by id and not by position. Marks are
digests. They stand under their project, and those of what was forgotten under none.
"""

import hashlib
from functools import lru_cache

from context_graph.daemon.store import schema
from context_graph.daemon.store.store import Store

_LISTED = b"+"  # A session lists this mark, and takes it along when it goes. An empty mark may have outlived its own.
_RELEASED = b"-"  # Of a session that retention removed. It counts only once its project has been forgotten.


def is_barred(store: Store, project: str, session_id: str) -> bool:
    get = store.database.get
    return get(_key("", session_id)) is not None or get(_key(project, session_id)) == b""


def is_counted(store: Store, project: str, session_id: str, record_id: str) -> bool:
    get = store.database.get
    marks = [get(_key(place, record_id)) for place in (project, "")]
    if _LISTED in marks or b"" not in marks:
        return _LISTED in marks
    return get(schema.LEARNED.key(session_id)) is None and get(schema.SUMMARY.key(session_id)) is not None


def count(store: Store, project: str, session_id: str, record_id: str, first: bool) -> None:
    store.database.put(_key(project, record_id), _LISTED)
    store.database.put(schema.LEARNED.key(session_id, _digest(record_id)), b"")
    if first:
        store.database.put(schema.LEARNED.key(session_id), b"")


def release(store: Store, project: str, session_id: str) -> None:
    """Its records can be learned again."""
    store.database.put(_key(project, session_id), _RELEASED)
    prefix = schema.LEARNED.key(session_id, "")
    for key, _ in store.database.scan(prefix):
        store.database.delete(schema.COUNTED.key(project, "") + key.removeprefix(prefix))


def is_released(store: Store, project: str, session_id: str) -> bool:
    return store.database.get(_key(project, session_id)) == _RELEASED


def bar(store: Store, session_id: str) -> None:
    store.database.put(_key("", session_id), b"")


def move(store: Store, project: str, to: str) -> None:
    prefix = schema.COUNTED.key(project, "")
    for key, mark in store.database.scan(prefix):
        store.database.delete(key)
        store.database.put(schema.COUNTED.key(to, "") + key.removeprefix(prefix), mark)


def _key(project: str, name: str) -> bytes:
    return schema.COUNTED.key(project, _digest(name))


@lru_cache(maxsize=8)  # Several keys are made of one record's name.
def _digest(name: str) -> str:
    return hashlib.blake2b(name.encode(errors="replace"), digest_size=8).hexdigest()
