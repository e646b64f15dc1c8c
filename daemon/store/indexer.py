"""Keeping the search index equal to the event logs, a slice at a time.

The index notes how far it has read each log, in the transaction that adds the passages, and it reads only what
LevelDB has committed. So after a crash it is merely behind. Each time the store opens, every log is compared.
"""

import logging
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import msgspec

from context_graph.daemon.identity import CorruptedIdentity
from context_graph.daemon.search.changes import deeds_of
from context_graph.daemon.search.index import LAST_STEP, Index, IndexedSession
from context_graph.daemon.search.passages import PassageKind, passages_of
from context_graph.daemon.store import schema
from context_graph.daemon.store.database import Database

log = logging.getLogger(__name__)

FOLDER = "search"  # Inside the store's, so that whatever replaces the store takes the index with it.
SLICE = 128  # Entries read or passages removed in one transaction: a few milliseconds.
COST_OF_A_LOOK = 3  # At one session's log, in those units.
DEED_BYTES = 60  # Beside its path.
# These say nothing against the file.
DISK_FAULTS = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_BUSY,
}


class _Entry(msgspec.Struct):
    request: msgspec.Raw


class _Place(msgspec.Struct):
    repository: str


_REQUEST, _PLACE = msgspec.msgpack.Decoder(_Entry), msgspec.msgpack.Decoder(_Place)


class Indexer:
    def __init__(self, database: Database, store_folder: Path) -> None:
        self.index = Index(store_folder / FOLDER)
        self.fault = ""  # Why the last use of the index failed.
        self.stale: dict[str, None] = {}  # The sessions whose logs may differ from it. The last goes first.
        self.written = 0  # About the bytes that it has gained, since it was opened.
        self._database = database
        self._unlisted: Iterator[str] | None = self._every_session()
        self._void: set[str] = set()
        self._untidy = True

    @property
    def is_current(self) -> bool:
        return not (self.stale or self._unlisted)

    def note(self, session_id: str) -> None:
        """Its log has changed, or will with the next commit."""
        self.stale.pop(session_id, None)
        self.stale[session_id] = None

    def redo(self, session_id: str) -> None:
        """Entries that it has read have changed."""
        self._void.add(session_id)
        self.note(session_id)

    def move(self, repository: str, to: str) -> None:
        """It saves reading the sessions again, which is what happens otherwise."""
        with self.guarded():
            self.index.move(repository, to)

    def work(self) -> bool:
        """One slice. False if there was nothing to do, or if it failed."""
        self.fault = ""
        with self.guarded():
            if self._unlisted:
                names = list(islice(self._unlisted, 6 * SLICE))
                self.stale.update(dict.fromkeys(names))
                self._unlisted = self._unlisted if names else None
            elif self.stale:
                self._follow_stale()
            elif self._untidy:
                self._untidy = self.index.tidy()
            else:
                return False
        return not self.fault

    def start_over(self) -> None:
        self.index.erase()
        self._unlisted = self._every_session()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """No fault of the index is one of the store. A damaged index goes, to be built again."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.fault = str(error)
            if isinstance(error, OSError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in DISK_FAULTS:
                log.warning("The search index cannot be used just now: %s", error)
                self.index.close()
                self._unlisted = self._every_session()
            else:
                log.warning("The search index is being built again: %s", error)
                self.start_over()

    def _every_session(self) -> Iterator[str]:
        """The oldest first, so that the newest are searchable first."""
        for _, name in self._database.scan(schema.TIME.prefix):
            yield name.decode(errors="replace")
        for key, _ in self._database.scan(schema.OPEN.prefix):
            yield schema.OPEN.name_in(key)
        yield from self.index.session_ids()

    def _follow_stale(self) -> None:
        room, done = SLICE, []
        with self.index.transaction():
            for session_id in reversed(self.stale):
                if (room := self._follow(session_id, room)) <= 0:
                    break
                done.append(session_id)
                if (room := room - COST_OF_A_LOOK) <= 0:
                    break
        for session_id in done:
            del self.stale[session_id]

    def _follow(self, session_id: str, room: int) -> int:
        """Returns the room that is left. If there is any, the session is up to date."""
        if session := self.index.session(session_id):
            last = self._database.get(schema.EVENT.key(session_id, f"{session.step:012x}"))
            moved = self._repository_of(session_id) not in ("", session.repository)
            if last is None or _mark(last) != session.mark or moved or session_id in self._void:
                session, first = session._replace(mark=-1), LAST_STEP + 1  # It stays void until all of it has gone.
            else:
                first = next((step for step, _ in self._entries(session_id, 0)), 0)
            if gone := self.index.passages(session.key, session.key_at(first), room):
                self.index.remove(gone)
                session, self._untidy = session._replace(size=session.size - len(gone)), True
                self.index.save_session(session)
            if not (room := room - len(gone)):
                return 0
            if session.mark < 0:
                self.index.drop_session(session)
                session = None
        self._void.discard(session_id)
        entries = list(islice(self._entries(session_id, session.step + 1 if session else 0), room))
        for step, data in entries:
            with suppress(CorruptedIdentity):
                session = self._take(session_id, session, step, schema.decode(data, schema.EVENT))
        if session and entries:
            self.index.save_session(session._replace(step=entries[-1][0], mark=_mark(entries[-1][1])))
        return room - len(entries) if session else room

    def _take(self, name: str, session: IndexedSession | None, step: int, entry: schema.Logged) -> IndexedSession:
        event = entry.request.event
        if session is None:
            repository = self._repository_of(name) or entry.request.repository or event.project
            session = self.index.new_session(name, repository, event.client)
        passages = dict(passages_of(event))
        for kind in sorted(passages):
            self.index.add(session.key_at(step), kind, event.at, passages[kind])
            self.written += 2 * len(passages[kind])
        if passages and event.call and (deeds := list(deeds_of(event.call, passages.get(PassageKind.COMMIT, "")))):
            self.index.add_deeds(session.key_at(step), event.at, deeds)
            self.written += sum(len(deed.path) + DEED_BYTES for deed in deeds)
        return session._replace(size=session.size + len(passages))

    def _repository_of(self, session_id: str) -> str:
        """Its log names where the repository was at the time."""
        try:
            return _PLACE.decode(self._database.get(schema.SUMMARY.key(session_id)) or b"").repository
        except (ValueError, RecursionError):
            return ""

    def _entries(self, session_id: str, first: int) -> Iterator[tuple[int, bytes]]:
        prefix = schema.EVENT.key(session_id, "")
        for key, data in self._database.scan(prefix, prefix + b"%012x" % first):
            with suppress(ValueError):
                if (step := int(key[len(prefix) :], 16)) > LAST_STEP:
                    return
                yield step, data


def _mark(data: bytes) -> int:
    """Of the request alone, since receipts join an entry later."""
    try:
        return zlib.crc32(_REQUEST.decode(data).request)
    except (ValueError, RecursionError):
        return 0
