"""The search index's file: passages in SQLite, and their words in FTS5.

A passage's key is its repository, session, step, kind and length, from the high bits down. So a repository or a
session is one range of keys, and the keys that hold a word are enough to rank by. The key of a deed, which is what
a call did to a file or a commit, has its place in the call for those last two.
"""

import shutil
import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from context_graph.daemon.search.changes import Act, Deed
from context_graph.daemon.search.passages import PassageKind
from context_graph.daemon.search.words import indexed_words
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.ids import named_by

# Raise the first number when passages or words change: a passage is deleted by naming its words again.
FORMAT = 3_000 + int(unicodedata.unidata_version.partition(".")[0])
KIND_SHIFT, STEP_SHIFT, SESSION_SHIFT, REPOSITORY_SHIFT = 3, 6, 28, 47
LAST_STEP = (1 << SESSION_SHIFT - STEP_SHIFT) - 1
MERGED_PAGES = 32
WAL_BYTES = 256 << 10  # SQLite's own checkpoints leave the file as large as it was, and it counts towards the cap.

SETUP = """
PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1000;
PRAGMA wal_autocheckpoint = 0;
"""
TABLES = f"""
BEGIN;
CREATE TABLE sessions (key INTEGER PRIMARY KEY, id TEXT UNIQUE, repository TEXT, client TEXT, step, mark, size);
CREATE INDEX by_repository ON sessions (repository);
CREATE TABLE passages (key INTEGER PRIMARY KEY, at REAL, text TEXT);
CREATE TABLE deeds (key INTEGER PRIMARY KEY, at REAL, act, path TEXT, went, came, name);
CREATE INDEX by_name ON deeds (name, came);
CREATE VIRTUAL TABLE words USING fts5(text, content='', detail=none, columnsize=0, tokenize='porter ascii');
PRAGMA user_version = {FORMAT};
COMMIT;
"""

Keys = NDArray[np.int64]
Span = tuple[int, int]  # The first and the last key.
_LINE = 200
_words_of_line = lru_cache(maxsize=256)(indexed_words)  # The same files and commands come again and again.


class IndexedSession(NamedTuple):
    key: int  # That of its step 0.
    id: str
    repository: str
    client: str
    step: int = 0  # The last one read from its log.
    mark: int = 0  # A checksum of that event, by which a log that was replaced is noticed.
    size: int = 0  # Its passages.

    def key_at(self, step: int) -> int:
        return self.key + (min(step, LAST_STEP + 1) << STEP_SHIFT)


class Passage(NamedTuple):
    key: int
    at: float
    text: str

    @property
    def step(self) -> int:
        return self.key >> STEP_SHIFT & LAST_STEP

    @property
    def kind(self) -> PassageKind:
        return PassageKind(self.key >> KIND_SHIFT & 7)


class Done(NamedTuple):
    """A deed in its place."""

    key: int
    at: float
    act: Act
    path: str
    before: int
    after: int

    @property
    def step(self) -> int:
        return self.key >> STEP_SHIFT & LAST_STEP

    @property
    def step_key(self) -> int:
        return self.key >> STEP_SHIFT << STEP_SHIFT


class Index:
    """It opens on first use. Any method may raise sqlite3.Error or OSError."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._connection: sqlite3.Connection | None = None
        self._merging = False

    def close(self) -> None:
        if self._connection:
            with suppress(sqlite3.Error):
                self._connection.close()
        self._connection = None

    def erase(self) -> None:
        self.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN")
            yield
        if (self._folder / "index.sqlite-wal").stat().st_size > WAL_BYTES:
            self._value("PRAGMA wal_checkpoint(TRUNCATE)")

    def session_ids(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT id FROM sessions")]

    def session(self, session_id: str) -> IndexedSession | None:
        return next(self._sessions("id = ?", session_id), None)

    def session_of(self, key: int) -> IndexedSession:
        return IndexedSession(*self._row("sessions", key >> SESSION_SHIFT << SESSION_SHIFT))

    def sessions_named(self, span: Span, start: str) -> list[IndexedSession]:
        sessions = {each.id: each for each in self._sessions("key BETWEEN ? AND ? ORDER BY id", *span)}
        return [sessions[name] for name in named_by(start, list(sessions))]

    def span(self, repository: str | None) -> Span:
        """None stands for all of them."""
        if repository is None:
            return 0, (1 << 63) - 1
        return _span_round(self._value("SELECT min(key) FROM sessions WHERE repository = ?", repository) or 0)

    def new_session(self, session_id: str, repository: str, client: str) -> IndexedSession:
        if last := self._value("SELECT max(key) FROM sessions WHERE repository = ?", repository):
            key = last + (1 << SESSION_SHIFT)
        else:
            key = ((self._value("SELECT max(key) FROM sessions") or 0) >> REPOSITORY_SHIFT) + 1 << REPOSITORY_SHIFT
        if key >> 63 or (last and key >> REPOSITORY_SHIFT != last >> REPOSITORY_SHIFT):
            raise sqlite3.DataError("its keys are used up")  # A rebuild numbers them afresh.
        return IndexedSession(key, session_id, repository, client)

    def save_session(self, session: IndexedSession) -> None:
        self._db.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)", session)

    def move(self, repository: str, to: str) -> None:
        """Only to a name that has no range of keys yet."""
        if not self._value("SELECT count(*) FROM sessions WHERE repository = ?", to):
            self._db.execute("UPDATE sessions SET repository = ? WHERE repository = ?", (to, repository))

    def drop_session(self, session: IndexedSession) -> None:
        self._db.execute("DELETE FROM sessions WHERE key = ?", (session.key,))

    def add(self, step_key: int, kind: PassageKind, at: float, text: str) -> None:
        words = _words_of_line(text) if len(text) < _LINE else indexed_words(text)
        key = step_key | kind << KIND_SHIFT | min(7, (len(words) // 8).bit_length())
        self._db.execute("INSERT INTO passages VALUES (?, ?, ?)", (key, at, text))
        self._db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (key, " ".join(words)))

    def add_deeds(self, step_key: int, at: float, deeds: list[Deed]) -> None:
        """The step must have a passage, since they go when that does."""
        for key, deed in enumerate(deeds[: 1 << STEP_SHIFT], step_key):
            self._db.execute("INSERT INTO deeds VALUES (?, ?, ?, ?, ?, ?, ?)", (key, at, *deed, digest(deed.path)))

    def remove(self, passages: Iterable[Passage]) -> None:
        """Their words stay in the file until `tidy` is done, which the header's spare field remembers."""
        self._merging = False
        self._db.execute("PRAGMA application_id = 1")
        for key, _, text in passages:
            words = " ".join(indexed_words(text))
            self._db.execute("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", (key, words))
            self._db.execute("DELETE FROM passages WHERE key = ?", (key,))
            step = (key >> STEP_SHIFT << STEP_SHIFT, key | (1 << STEP_SHIFT) - 1)
            self._db.execute("DELETE FROM deeds WHERE key BETWEEN ? AND ?", step)

    def tidy(self) -> bool:
        """A little of the work of erasing removed words and giving their space back. False if there is none."""
        if not self._value("PRAGMA application_id"):
            return False
        # A negative number begins to merge everything into one, and a positive one goes on with that.
        before, pages, self._merging = self._db.total_changes, MERGED_PAGES if self._merging else -MERGED_PAGES, True
        with self.transaction():
            self._db.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (pages,))
            merged = self._db.total_changes - before > 1  # FTS5's sign that it found something to merge.
        if not merged:
            self._db.executescript("PRAGMA application_id = 0; PRAGMA wal_checkpoint(TRUNCATE)")
        return True

    def passage(self, key: int) -> Passage:
        return Passage(*self._row("passages", key))

    def passages(self, start: int, stop: int, limit: int) -> list[Passage]:
        query = "SELECT * FROM passages WHERE key >= ? AND key < ? ORDER BY key LIMIT ?"
        return [Passage(*row) for row in self._db.execute(query, (start, stop, limit))]

    def keys_of(self, session: IndexedSession) -> Keys:
        span = (session.key, session.key_at(LAST_STEP + 1) - 1)
        return self._numbers("SELECT group_concat(key) FROM passages WHERE key BETWEEN ? AND ?", *span)

    def sizes(self, span: Span) -> tuple[Keys, Keys]:
        """The keys of its sessions in order, and the number of passages of each."""
        both = self._numbers("SELECT group_concat(key + size) FROM sessions WHERE key BETWEEN ? AND ?", *span)
        return both >> SESSION_SHIFT << SESSION_SHIFT, both & (1 << SESSION_SHIFT) - 1

    def holding(self, word: str, span: Span, limit: int) -> Keys:
        """The last `limit` keys that hold the word."""
        found = "SELECT rowid AS key FROM words(?) WHERE rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?"
        return self._numbers(f"SELECT group_concat(key) FROM ({found})", f'"{word}"', *span, limit)

    def changes_of(self, path: str, span: Span) -> list[tuple[int, float]]:
        """The key and time of each."""
        query = "SELECT key, at FROM deeds INDEXED BY by_name WHERE name = ? AND path = ? AND key BETWEEN ? AND ?"
        return self._db.execute(query, (digest(path), path, *span)).fetchall()

    def has_deed(self, act: Act, start: int, stop: int) -> bool:
        query = "SELECT EXISTS (SELECT * FROM deeds WHERE key >= ? AND key < ? AND act = ?)"
        return bool(self._value(query, start, stop, act))

    def deeds_between(self, start: int, stop: int, limit: int) -> list[Done]:
        return self._deeds("WHERE key >= ? AND key < ? ORDER BY key LIMIT ?", start, stop, limit)

    def deeds_on(
        self, paths: list[str], near: int, limit: int, since: float = 0, after: Collection[int] = ()
    ) -> list[Done]:
        """In the repository of the key `near`, in the order of time. `after` narrows them to those that leave that."""
        marks = ", ".join("?" * len(paths))
        leaving = f"AND came IN ({', '.join('?' * len(after))})" if after else ""
        return self._deeds(
            f"INDEXED BY by_name WHERE name IN ({marks}) {leaving} AND key BETWEEN ? AND ? AND path IN ({marks})"
            " AND at >= ? ORDER BY at, key LIMIT ?",
            *(*map(digest, paths), *after, *_span_round(near), *paths, since, limit),
        )

    @property
    def _db(self) -> sqlite3.Connection:
        if self._connection is None:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            # Another thread closes it while it rewrites the store, and nothing else runs then.
            self._connection = sqlite3.connect(
                self._folder / "index.sqlite", timeout=0, isolation_level=None, check_same_thread=False
            )
            self._connection.executescript(SETUP)
            if not (version := self._value("PRAGMA user_version")):
                self._connection.executescript(TABLES)
            elif version != FORMAT:
                raise sqlite3.DataError("another release wrote it")
        return self._connection

    def _sessions(self, condition: str, *values: object) -> Iterator[IndexedSession]:
        rows = self._db.execute(f"SELECT * FROM sessions WHERE {condition}", values).fetchall()
        return (IndexedSession(*row) for row in rows)

    def _deeds(self, condition: str, *values: object) -> list[Done]:
        rows = self._db.execute(f"SELECT key, at, act, path, went, came FROM deeds {condition}", values)
        return [Done(key, at, Act(act), *rest) for key, at, act, *rest in rows]

    def _row(self, table: str, key: int) -> Any:
        if (row := self._db.execute(f"SELECT * FROM {table} WHERE key = ?", (key,)).fetchone()) is None:
            raise sqlite3.DataError(f"one of its {table} is missing")
        return row

    def _value(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()[0]

    def _numbers(self, query: str, *values: object) -> Keys:
        """As one string, since a row for each takes Python five times as long."""
        return np.sort(np.fromstring(self._value(query, *values) or "", np.int64, sep=","))


def _span_round(key: int) -> Span:
    """Of its repository."""
    return key >> REPOSITORY_SHIFT << REPOSITORY_SHIFT, key | (1 << REPOSITORY_SHIFT) - 1
