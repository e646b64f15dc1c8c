"""Removing sessions and what was set aside. Rules never go."""

import shutil
from collections.abc import Container, Iterator

from context_graph.daemon.engine.state import Project, Repository
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.rules.stored_rules import StoredRules
from context_graph.daemon.store import counted, schema
from context_graph.daemon.store.calendar import DAY
from context_graph.daemon.store.store import Store

MAX_DREAMS = 200  # For each session.
MAX_EVENTS_ASIDE = 100


def keys_of(store: Store, session_id: str) -> Iterator[tuple[bytes, int]]:
    """Each key of a session, with the size of its value."""
    for kind in schema.SESSION_KINDS:
        key = kind.key(session_id)
        if (value := store.database.get(key)) is not None:
            yield key, len(value)
        yield from ((key, len(value)) for key, value in store.database.scan(key + b"\0"))


def remove_session(store: Store, summary: Summary) -> int:
    """Stage its removal, and return the bytes that it held."""
    store.database.delete(schema.listing_key(summary))
    store.search.note(summary.session_id)
    keys = dict(keys_of(store, summary.session_id))
    for key in keys:
        store.database.delete(key)
    return sum(keys.values())


def let_go(store: Store, summary: Summary) -> int:
    """Remove it so that it can be learned again."""
    counted.release(store, summary.project, summary.session_id)
    held = remove_session(store, summary)
    store.commit()
    return held


def cut_log(store: Store, summary: Summary) -> int:
    """Remove its log up to the stored state, and return the bytes that it held."""
    prefix, freed = schema.EVENT.key(summary.session_id, ""), 0
    store.search.note(summary.session_id)
    for key, value in store.database.scan(prefix):
        if key > prefix + b"%012x" % summary.events:
            break
        store.database.delete(key)
        freed += len(value)
    store.commit()
    return freed


def trim_dreams(store: Store, session_id: str) -> None:
    for key in [key for key, _ in store.database.scan(schema.DREAM.key(session_id, ""))][:-MAX_DREAMS]:
        store.database.delete(key)


def expire(store: Store, now: float, days: float, live: Container[str]) -> Iterator[Summary]:
    """Remove the sessions older than `days`. Yields each session, so the caller can pause."""
    for summary in store.summaries(reverse=False):
        if summary.last_at > now:  # The clock has stepped back, and older sessions may be listed after it.
            continue
        if summary.last_at >= now - days * DAY:
            break
        if summary.session_id not in live:
            let_go(store, summary)
            yield summary


def expire_memory(store: Store, now: float, days: float) -> None:
    """Of a project that has not been used for `days`, only what the user set stays: rules, mutes and `off`."""
    for project in store.records(schema.PROJECT):
        if project.saved_at < now - days * DAY:
            bare = Project(project.root, off=project.off, muted=project.muted, saved_at=now)
            _reduce(store, schema.PROJECT, project.root, bare if project.off or project.muted else None)
            store.database.delete(schema.latest_key(project.root))
    for shared in store.records(schema.REPOSITORY):
        if shared.saved_at < now - days * DAY:
            pinned = Repository(
                shared.name, shared.pins, saved_at=now, rules=shared.rules, mark=shared.mark, replaced=shared.replaced
            )
            _reduce(
                store, schema.REPOSITORY, shared.name, pinned if shared.pins or pinned.rules != StoredRules() else None
            )
    store.commit()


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
