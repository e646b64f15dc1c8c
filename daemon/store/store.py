"""The store's records: snapshots, sessions, their logs, and the memory of projects.

Methods stage their changes, and `commit` writes them as one.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from context_graph.daemon.engine.records import Dream, Loop, Receipt
from context_graph.daemon.engine.state import Session
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.identity import (
    CorruptedIdentity,
    SessionIdentitySnapshot,
    session_key,
    temporal_key,
)
from context_graph.daemon.store import folder, schema
from context_graph.daemon.store.database import Database, StoreError
from context_graph.daemon.store.indexer import Indexer
from context_graph.daemon.store.schema import Kind, Logged, Notice, Tally
from context_graph.daemon.store.unopened import Unopened
from context_graph.daemon.text.ids import short_id
from context_graph.shm.space import is_lack_of_space

MAX_NOTICES = 10
_KEY_START = 7


class Store:
    notices: list[Notice]
    tally: Tally
    _synced: int

    def __init__(self, path: str | Path, aside: str | Path | None = None, patient: bool = False) -> None:
        """A patient store outlasts a full disk: it stays unopened, and `shortage` says why."""
        self.path = Path(path)
        self.aside = Path(aside or self.path.with_name("set-aside"))
        self._lock = str(self.path / "LOCK")
        self.database: Database = Unopened("the store is not open yet")
        self.search = Indexer(self.database, self.path)
        self.notices, self.tally, self.shortage = [], Tally(), ""
        self._anchor: os.stat_result | None = None
        self._attend: Callable[[], None] = lambda: None
        self.lingering: set[bytes] = set()  # Starts of the keys whose old values are yet to be erased from the files.
        try:
            self._open()
        except (StoreError, OSError) as error:
            self.abandon()
            if not patient or not is_lack_of_space(error):
                raise
            self.shortage = str(error)

    def is_in_place(self) -> bool:
        """False once its folder has been removed or replaced. LevelDB would go on writing to files that are gone."""
        try:
            return self._anchor is None or os.path.samestat(os.stat(self._lock), self._anchor)
        except (FileNotFoundError, NotADirectoryError):
            return False

    @property
    def written(self) -> int:
        """About the bytes that it has been given since it was opened."""
        return self.database.written + self.search.written

    @property
    def is_unsynced(self) -> bool:
        return self.database.commits != self._synced

    def attend_with(self, attend: Callable[[], None]) -> None:
        self._attend = self.database.attend = attend

    def linger(self, key: bytes = b"") -> None:
        """What was under this key must go from the files. With no key, that holds for all."""
        # LevelDB will note this much of it, which must not be enough to name a session.
        self.lingering.add(key[: max(2, min(len(key) - 1, _KEY_START))])
        if not self.tally.lingering:
            self.tally.lingering = True
            self.write(schema.TALLY, self.tally)

    def reopen(self) -> None:
        """Check the files again, as a restart would."""
        self.abandon()
        self._open()

    def close(self) -> None:
        try:
            self.sync()
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Close it without writing what is staged."""
        self._anchor = None
        self.search.index.close()
        self.database.close()

    def commit(self) -> None:
        self.database.commit()

    def sync(self) -> None:
        """Make all that is committed or staged safe from a power cut."""
        self.database.commit()
        if self.is_unsynced:
            self.database.commit(sync=True)
            folder.write_witness(self.path, self.database)
            self._synced = self.database.commits

    def rewrite(self, items: Iterable[tuple[bytes, bytes]]) -> None:
        """Replace the whole store with `items`, or fail and leave it was.

        No byte of the old files stays, the search index's included. That is then built again.
        """
        folder.prepare(self.path, items)
        self.abandon()
        folder.swap(self.path)
        self._open()

    def read(self, kind: Kind, name: str = "", part: str | None = None) -> Any:
        return self.read_key(kind, kind.key(name, part))

    def read_key(self, kind: Kind, key: bytes) -> Any:
        """The record, or None. A corrupt one is set aside, and raises CorruptedIdentity this once."""
        data = self.database.get(key)
        try:
            return None if data is None else schema.decode(data, kind)
        except CorruptedIdentity:
            self._set_aside(kind, key, data or b"")
            raise

    def read_or_report(self, kind: Kind, name: str = "") -> Any:
        """For a record that has no fallback."""
        try:
            return self.read(kind, name)
        except CorruptedIdentity:
            self.notify(f"A stored {kind.name} was corrupt, and its content is lost. A copy is in {self.aside}.")
            return None

    def write(self, kind: Kind, value: object, name: str = "", part: str | None = None) -> None:
        self.database.put(kind.key(name, part), schema.encode(value))

    def records(self, kind: Kind, name: str | None = None, reverse: bool = False) -> Iterator[Any]:
        """The sound records of a kind: all, or one session's."""
        prefix = kind.prefix if name is None else kind.key(name, "")
        for _, data in self.database.scan(prefix, reverse=reverse):
            with suppress(CorruptedIdentity):
                yield schema.decode(data, kind)

    def notify(self, text: str, session_id: str = "", lost: bool = False, urgent: bool = False) -> None:
        """The same words again are one notice, which is not told twice."""
        told = any(notice.told for notice in self.notices if notice.text == text)
        others = [notice for notice in self.notices if notice.text != text]
        self.notices = [*others[1 - MAX_NOTICES :], Notice(time.time(), text, told, session_id, lost, urgent)]
        self.write(schema.NOTICES, self.notices)

    def take_untold(self, only_urgent: bool = False) -> list[Notice]:
        """The notices that the user has not heard, which count as told from now on."""
        untold = [notice for notice in self.notices if not notice.told and (notice.urgent or not only_urgent)]
        for notice in untold:
            notice.told = True
        if untold:
            self.write(schema.NOTICES, self.notices)
        return untold

    def pointer(self, project: str | None = None) -> str:
        """The id under `latest`, or under a project's. It is empty if it was corrupt, and may lead nowhere."""
        try:
            return self.read(schema.LATEST, "" if project is None else f":{project}") or ""
        except CorruptedIdentity:
            return ""

    def newest_first(self) -> Iterator[str]:
        return self.records(schema.TIME, reverse=True)

    def summaries(self, reverse: bool = True) -> Iterator[Summary]:
        """Of every stored session, by the time of its last event: the newest first, unless not `reverse`."""
        seen = set()
        for session_id in self.records(schema.TIME, reverse=reverse):
            if session_id not in seen and (summary := self.summary(session_id)):
                seen.add(session_id)
                yield summary

    def summary(self, session_id: str) -> Summary | None:
        try:
            summary: Summary | None = self.read(schema.SUMMARY, session_id)
        except CorruptedIdentity:  # It is written again when the session is next loaded, which the mark ensures.
            self.write(schema.OPEN, session_id, session_id)
            return None
        return summary

    def save_session(self, session: Session, summary: Summary, keep_previous: bool = True) -> None:
        if keep_previous and (earlier := self.database.get(schema.STATE.key(session.id))):
            self.database.put(schema.PREVIOUS.key(session.id), earlier)
        if listed := self.summary(session.id):  # The snapshot says the same, unless it was corrupt.
            self.database.delete(schema.listing_key(listed))
        self.write(schema.STATE, session, session.id)
        self.write(schema.SUMMARY, summary, session.id)
        link = (session.previous_session_id, session.cross_session_ic)
        self._stage_snapshot(session.main.identity.snapshot(session.id, int(summary.listed_at * 1000), *link))
        if session.ended and not session.dreaming.due:
            self.database.delete(schema.OPEN.key(session.id))
        else:
            self.write(schema.OPEN, session.id, session.id)

    def log(self, session: Session, entry: Logged) -> None:
        self.write(schema.EVENT, entry, session.id, f"{session.steps:012x}")
        self.search.note(session.id)

    def log_receipt(self, session: Session, receipt: Receipt) -> bool:
        """It joins the last entry. False if that is gone, as after retention."""
        with suppress(CorruptedIdentity):
            if entry := self.read(schema.EVENT, session.id, f"{session.steps:012x}"):
                entry.receipts.append(receipt)
                self.log(session, entry)
                return True
        return False

    def entries_after(self, session_id: str, steps: int) -> Iterator[tuple[int, Logged]]:
        prefix = schema.EVENT.key(session_id, "")
        for key, data in self.database.scan(prefix, prefix + b"%012x" % (steps + 1)):
            try:
                yield int(key[len(prefix) :], 16), schema.decode(data, schema.EVENT)
            except (CorruptedIdentity, ValueError):
                self._set_aside(schema.EVENT, key, data)
                text = f"Corrupt events of session {short_id(session_id)} were left out. Copies are in {self.aside}."
                self.notify(text, session_id)

    def save_loop(self, loop: Loop) -> None:
        self.write(schema.LOOP, loop, loop.session_id, loop.cycle.cycle_id)

    def save_dream(self, session: Session, dream: Dream) -> None:
        self.write(schema.DREAM, dream, session.id, f"{session.steps:012x}{session.dreaming.count:06x}")

    def _open(self) -> None:
        self.database, damage = folder.open_checked(self.path, self.aside)
        self.database.attend = self._attend
        self.search = Indexer(self.database, self.path)
        self._anchor, self.shortage = os.stat(self._lock), ""
        self._synced = self.database.commits
        self.notices = []
        self.notices = self.read_or_report(schema.NOTICES) or self.notices
        self.tally = self.read_or_report(schema.TALLY) or Tally()
        self.lingering = set()
        if self.tally.lingering:  # A purge was cut off, and what it was of is not known.
            self.linger()
            self.search.start_over()
        if damage:
            self.notify(damage)
            # What is left of a session may lack its summary or its place in the index. Loading it mends that.
            kinds = (schema.STATE, schema.PREVIOUS, schema.SUMMARY, schema.EVENT)
            for session_id in {kind.name_in(key) for kind in kinds for key, _ in self.database.scan(kind.prefix)}:
                if not self._is_closed_and_whole(session_id):
                    self.write(schema.OPEN, session_id, session_id)
        self.sync()

    def _is_closed_and_whole(self, session_id: str) -> bool:
        summary = self.summary(session_id)
        if not summary or not summary.ended or any(self.entries_after(session_id, summary.events)):
            return False
        listing = schema.listing_key(summary)
        return all(map(self.database.get, (schema.STATE.key(session_id), session_key(session_id), listing)))

    def _stage_snapshot(self, snapshot: SessionIdentitySnapshot) -> None:
        data = snapshot.to_bytes()
        with suppress(CorruptedIdentity):
            if earlier := self.read(schema.SNAPSHOT, snapshot.session_id):
                self.database.delete(temporal_key(earlier.timestamp_ms, snapshot.session_id))
        self.database.put(session_key(snapshot.session_id), data)
        self.database.put(temporal_key(snapshot.timestamp_ms, snapshot.session_id), snapshot.session_id.encode())
        self.write(schema.LATEST, snapshot.session_id)

    def _set_aside(self, kind: Kind, key: bytes, data: bytes) -> None:
        self.aside.mkdir(mode=0o700, exist_ok=True)
        name = f"record-{kind.name.replace(' ', '-')}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}"
        (self.aside / name).write_bytes(key + b"\n" + data)
        self.database.delete(key)
