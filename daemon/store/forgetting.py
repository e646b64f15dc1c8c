"""Forgetting for good. A deleted key lingers in LevelDB's files, so the store is written anew without it."""

from collections.abc import Iterator

import msgspec

from context_graph.daemon.engine.state import Session
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.findings.drift.lexicon import Lexicon
from context_graph.daemon.identity import CorruptedIdentity
from context_graph.daemon.memory import traps
from context_graph.daemon.memory.graph import forget_session
from context_graph.daemon.rules.stored_rules import forget_given
from context_graph.daemon.store import schema
from context_graph.daemon.store.retention import clear_aside, counted_key
from context_graph.daemon.store.store import Store

LINKING = (schema.SNAPSHOT, schema.STATE, schema.PREVIOUS, schema.SUMMARY)
ERASED = "[Erased, since it may have drawn on a session that was forgotten.]"
_INTERVENTION = msgspec.msgpack.encode("loop_id")  # A field that every one has.


def forget_sessions(store: Store, sessions: list[Summary], project: str = "", repository: str = "") -> int:
    """Forget these sessions, and with `project` and `repository` their memory. Returns the copies removed."""
    ids = {summary.session_id for summary in sessions}
    repositories = {summary.repository for summary in sessions}
    related = {summary.session_id for summary in store.summaries() if summary.repository in repositories}
    for name in repositories:
        if shared := store.read_or_report(schema.REPOSITORY, name):
            for session_id in ids:
                forget_session(shared.graph, session_id)
                forget_given(shared.rules, session_id)
                traps.forget(shared.traps, session_id)
            store.write(schema.REPOSITORY, shared, name)
    for root in {summary.project for summary in sessions} | {project} - {""}:
        if own := store.read_or_report(schema.PROJECT, root):
            # Which session taught a word is not kept, so the project learns its common words again.
            own.lexicon = Lexicon()
            store.write(schema.PROJECT, own, root)
            if root == project and not own.off:
                store.database.delete(schema.PROJECT.key(root))
    if repository:
        store.database.delete(schema.REPOSITORY.key(repository))
    if not project:
        for summary in sessions:
            store.database.put(counted_key(summary.project, summary.session_id), b"")
    store.notices = [notice for notice in store.notices if notice.session_id not in ids]
    store.write(schema.NOTICES, store.notices)
    store.commit()
    store.rewrite(_remaining(store, ids, project, related))
    return clear_aside(store, [*ids, project] if project else list(ids))


def _remaining(store: Store, ids: set[str], project: str, related: set[str]) -> Iterator[tuple[bytes, bytes]]:
    for key, value in store.database.scan():
        kind = schema.kind_of(key)
        if kind is None or (kind.of_session and kind.name_in(key) in ids):
            continue
        if kind in (schema.TIME, schema.LATEST) and value.decode(errors="replace") in ids:
            continue
        if project and (key == schema.latest_key(project) or key.startswith(schema.COUNTED.key(project, ""))):
            continue
        yield key, _unlinked(kind, value, ids, kind.of_session and kind.name_in(key) in related)


def _unlinked(kind: schema.Kind, value: bytes, ids: set[str], related: bool) -> bytes:
    """A later session names the one before it, and one of the same repository may have been told what it learned."""
    # Most of a log holds no intervention, and need not be decoded.
    intervenes = kind is schema.EVENT and _INTERVENTION in value
    if kind not in LINKING and not (related and (intervenes or kind is schema.DREAM)):
        return value
    try:
        record = schema.decode(value, kind)
    except CorruptedIdentity:
        return value
    if kind in LINKING and record.previous_session_id in ids:
        record.previous_session_id = None
    if related and kind is schema.DREAM:
        record.recalled = ""
    elif related:
        said = record.said.interventions if isinstance(record, Session) else []
        for sent in [record.moment.intervention] if kind is schema.EVENT else said:
            if sent and sent.recalls:
                sent.text = ERASED
        for agent in getattr(record, "agents", {}).values():
            for trouble in filter(None, (agent.trouble, agent.last_trouble)):
                trouble.brief = ""
    return schema.encode(record)
