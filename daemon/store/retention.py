"""Keeping the store within its age and size. Sessions go oldest first, and pinned rules never do."""

import hashlib
import shutil
from collections.abc import Container, Iterator

from context_graph.daemon.engine.state import Project, Repository
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.rules.stored_rules import StoredRules, kept_for_good
from context_graph.daemon.store import schema
from context_graph.daemon.store.store import Store

DAY = 86400
MAX_DREAMS = 200  # For each session.
MAX_EVENTS_ASIDE = 100


def counted_key(project: str, record_id: str) -> bytes:
    return schema.COUNTED.key(project, hashlib.blake2b(record_id.encode(errors="replace"), digest_size=8).hexdigest())


def keys_of(store: Store, session_id: str) -> Iterator[tuple[bytes, int]]:
    """Each key of a session, with the size of its value."""
    for kind in schema.SESSION_KINDS:
        key = kind.key(session_id)
        if (value := store.database.get(key)) is not None:
            yield key, len(value)
        yield from ((key, len(value)) for key, value in store.database.scan(key + b"\0"))


def remove_session(store: Store, summary: Summary) -> int:
    """Stage its removal, and return the bytes that it held."""
    session_id, held = summary.session_id, 0
    store.database.delete(schema.listing_key(summary))
    store.search.note(session_id)
    for key, size in list(keys_of(store, session_id)):
        store.database.delete(key)
        held += size
    if not summary.learned:
        # Its share of the graph stays, so learning from its transcript would count it twice.
        store.database.put(counted_key(summary.project, session_id), b"")
    return held


def trim_log(store: Store, summary: Summary, keep: int) -> int:
    """Stage the removal of all but the last `keep` events. Those past the stored state always stay."""
    prefix, freed = schema.EVENT.key(summary.session_id, ""), 0
    if summary.events > keep:
        store.search.note(summary.session_id)
        for key, value in store.database.scan(prefix):
            if key > prefix + b"%012x" % (summary.events - keep):
                break
            store.database.delete(key)
            freed += len(value)
    if summary.dreams > MAX_DREAMS:
        for key in [key for key, _ in store.database.scan(schema.DREAM.key(summary.session_id, ""))][:-MAX_DREAMS]:
            store.database.delete(key)
    return freed


def expire(store: Store, now: float, days: float, live: Container[str]) -> Iterator[Summary]:
    """Remove the sessions older than `days`. Yields each session, so the caller can pause."""
    for summary in store.summaries(reverse=False):
        if summary.last_at > now:  # The clock has stepped back, and older sessions may be listed after it.
            continue
        if summary.last_at >= now - days * DAY:
            break
        if summary.session_id not in live:
            remove_session(store, summary)
            store.commit()
            yield summary


def expire_memory(store: Store, now: float, days: float) -> None:
    """Of a project that has not been used for `days`, only what the user set stays: rules, mutes and `off`."""
    for project in store.records(schema.PROJECT):
        if project.saved_at < now - days * DAY:
            bare = Project(project.root, off=project.off, muted=project.muted, saved_at=now)
            _reduce(store, schema.PROJECT, project.root, bare if project.off or project.muted else None)
            store.database.delete(schema.latest_key(project.root))
            for key, _ in store.database.scan(schema.COUNTED.key(project.root, "")):
                store.database.delete(key)
    for shared in store.records(schema.REPOSITORY):
        if shared.saved_at < now - days * DAY:
            pinned = Repository(shared.name, shared.pins, saved_at=now, rules=kept_for_good(shared.rules))
            _reduce(
                store, schema.REPOSITORY, shared.name, pinned if shared.pins or pinned.rules != StoredRules() else None
            )
    store.commit()


def shrink(store: Store, excess: int, live: Container[str]) -> Iterator[Summary]:
    """Free about `excess` bytes of values: ended sessions first, then the logs of live ones."""
    for ended_only in (True, False):
        for summary in store.summaries(reverse=False):
            if excess <= 0:
                return
            if summary.session_id not in live:
                excess -= remove_session(store, summary)
            elif not ended_only:
                excess -= trim_log(store, summary, keep=0)
            store.commit()
            yield summary


def tidy_aside(store: Store) -> None:
    """Events that were set aside are capped. Damaged data is the user's to remove."""
    for file in sorted(store.aside.glob("event-*"))[:-MAX_EVENTS_ASIDE]:
        file.unlink(missing_ok=True)


def clear_aside(store: Store, words: list[str]) -> int:
    """Remove what was set aside if it could hold any of `words`. A damaged store cannot be searched, so it goes."""
    removed = 0
    shutil.rmtree(store.path.with_name("transfer"), ignore_errors=True)  # Left by an export that was cut off.
    for path in store.aside.glob("*"):
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name.startswith("event-") and not any(word.encode() in path.read_bytes() for word in words):
            continue
        else:
            path.unlink()
        removed += 1
    return removed


def _reduce(store: Store, kind: schema.Kind, name: str, remainder: object) -> None:
    if remainder is None:
        store.database.delete(kind.key(name))
    else:
        store.write(kind, remainder, name)
