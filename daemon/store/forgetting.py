"""Forgetting for good. A purge must follow, which erases the old values from the files.

The sessions themselves go last but for the project, so that a `forget` that was cut off can be run again.
"""

from contextlib import suppress
from typing import Any

from context_graph.daemon.audit import notes
from context_graph.daemon.engine.interventions import MAX_INTERVENTIONS
from context_graph.daemon.engine.state import Repository, Session
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.findings.drift.lexicon import Lexicon
from context_graph.daemon.identity.errors import CorruptedIdentity
from context_graph.daemon.memory import absences, old_failures, traps
from context_graph.daemon.memory.graph import forget_session
from context_graph.daemon.rules.stored_rules import withdraw
from context_graph.daemon.store import counted, schema
from context_graph.daemon.store.retention import clear_aside, remove_session
from context_graph.daemon.store.store import Store

ERASED = "[Erased, since it may have drawn on a session that was forgotten.]"
_INTERVENTION = b"loop_id"  # A field that every one has.


def forget_sessions(store: Store, sessions: list[Summary], project: str = "", repository: str = "") -> int:
    """Forget these sessions, and with `project` and `repository` their memory. Returns the copies removed."""
    ids = {summary.session_id for summary in sessions}
    _forget_their_shares(store, sessions, ids)
    _forget_mentions(store, sessions, ids)
    removed = clear_aside(store, [*ids, project] if project else list(ids))
    for summary in sessions:
        remove_session(store, summary)
        counted.bar(store, summary.session_id)
        for key in (schema.listing_key(summary), *(kind.key(summary.session_id) for kind in schema.SESSION_KINDS)):
            store.linger(key)
        store.commit()
    for root in {project, *(summary.project for summary in sessions)} if project else ():
        counted.move(store, root, "")
        store.linger(schema.COUNTED.key(root))
        _erase(store, schema.latest_key(root))
        if not ((own := store.read_or_report(schema.PROJECT, root)) and own.off):
            _erase(store, schema.PROJECT.key(root))
    if repository:
        shared = store.read_or_report(schema.REPOSITORY, repository)
        _erase(store, schema.REPOSITORY.key(repository))
        if shared and store.database.get(schema.PROJECT.key(repository)):  # It is off, and stays so wherever it moves.
            store.write(schema.REPOSITORY, Repository(repository, mark=shared.mark), repository)
    store.commit()
    return removed


def _forget_their_shares(store: Store, sessions: list[Summary], ids: set[str]) -> None:
    for name in {summary.repository for summary in sessions}:
        if shared := store.read_or_report(schema.REPOSITORY, name):
            for session_id in ids:
                store.database.attend()
                forget_session(shared.graph, session_id)
                withdraw(shared.rules, session_id)
                traps.forget(shared.traps, session_id)
                notes.forget(shared.audit, session_id)
                absences.forget(shared.absences, session_id)
                old_failures.forget(shared.old_failures, session_id)
            _overwrite(store, schema.REPOSITORY.key(name), shared)
    for root in {summary.project for summary in sessions}:
        if own := store.read_or_report(schema.PROJECT, root):
            # Which session taught a word is not kept, so the project learns its common words again.
            own.lexicon = Lexicon()
            _overwrite(store, schema.PROJECT.key(root), own)
    store.notices = [notice for notice in store.notices if notice.session_id not in ids]
    _overwrite(store, schema.NOTICES.key(), store.notices)
    store.linger(schema.LATEST.prefix)
    for key, value in store.database.scan(schema.LATEST.prefix):
        if value.decode(errors="replace") in ids:
            store.database.delete(key)
    store.commit()


def _forget_mentions(store: Store, sessions: list[Summary], ids: set[str]) -> None:
    """A later session names the one before it, and one of the same repository may have been told what it learned."""
    repositories = {summary.repository for summary in sessions}
    since = min((summary.started for summary in sessions), default=0)
    for other in store.summaries():
        follows = other.previous_session_id in ids
        may_have_heard = other.repository in repositories and other.listed_at >= since
        if other.session_id not in ids and (follows or may_have_heard):
            _unlink(store, other.session_id, ids)
            store.commit()


def _unlink(store: Store, session_id: str, ids: set[str]) -> None:
    reads_log = False
    for kind in (schema.SNAPSHOT, schema.STATE, schema.PREVIOUS, schema.SUMMARY):
        with suppress(CorruptedIdentity):
            record = schema.decode(store.database.get(key := kind.key(session_id)) or b"", kind)
            if changed := record.previous_session_id in ids:
                record.previous_session_id = None
            if isinstance(record, Session):
                said = record.said.interventions
                reads_log |= len(said) >= MAX_INTERVENTIONS or any(sent.recalls for sent in said)
                troubles = [each for agent in record.agents.values() for each in (agent.trouble, agent.last_trouble)]
                changed |= _blank([sent for sent in said if sent.recalls], "text", ERASED)
                changed |= _blank([*filter(None, troubles)], "brief", "")
            if changed:
                _overwrite(store, key, record)
    for key, data in store.database.scan(schema.DREAM.key(session_id, "")):
        with suppress(CorruptedIdentity):
            if _blank([dream := schema.decode(data, schema.DREAM)], "recalled", ""):
                _overwrite(store, key, dream)
                store.linger(schema.STATE.key(session_id))  # An earlier state may have held it as a brief.
                store.linger(schema.PREVIOUS.key(session_id))
    for key, data in store.database.scan(schema.EVENT.key(session_id, "")) if reads_log else ():
        with suppress(CorruptedIdentity):
            entry = schema.decode(data, schema.EVENT) if _INTERVENTION in data else None
            if entry and (sent := entry.moment.intervention) and sent.recalls and _blank([sent], "text", ERASED):
                _overwrite(store, key, entry)


def _blank(records: list[Any], field: str, text: str) -> bool:
    """Whether any changed."""
    filled = [record for record in records if getattr(record, field) != text]
    for record in filled:
        setattr(record, field, text)
    return bool(filled)


def _overwrite(store: Store, key: bytes, record: object) -> None:
    store.database.put(key, schema.encode(record))
    store.linger(key)


def _erase(store: Store, key: bytes) -> None:
    store.database.delete(key)
    store.linger(key)
