"""LevelDB with checksums on, a count of its keys, and changes that are staged and then committed as one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

try:
    import plyvel
except ImportError:
    import plyvel_next as plyvel

from collections.abc import Callable, Collection

from context_graph.daemon.identity import CoreError, DatabaseCorruption

STORE_VERSION = 2
VERSION_KEY = b"meta:version"
COUNTS_KEY = b"meta:counts"  # Keys, not counting these two, and commits.
OWN_KEYS = (VERSION_KEY, COUNTS_KEY)
_PAST_ALL = b"\xff" * 9

FAULTS = (plyvel.Error, UnicodeDecodeError, RuntimeError)  # The last is plyvel's word for a closed database.

OPTIONS = {
    "compression": "snappy",
    "bloom_filter_bits": 10,
    "paranoid_checks": True,
    # A smaller buffer costs time in compaction. A larger one, or larger tables, cost memory: compaction maps them.
    "write_buffer_size": 3 << 20,
    "max_file_size": 1 << 20,
    "lru_cache_size": 1 << 18,
    "max_open_files": 80,  # Open tables are mapped, and so count as the daemon's memory.
}


class StoreError(CoreError):
    """The disk would not do it: full, read-only or failing. The data itself is not known to be damaged."""


class NewerStoreError(CoreError):
    pass


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise _translate(error) from error


class Database:
    def __init__(self, folder: Path, create: bool = False) -> None:
        with translated():
            self._db = plyvel.DB(str(folder), create_if_missing=create, error_if_exists=create, **OPTIONS)
        self._folder = folder
        self._staged: dict[bytes, bytes | None] = {}
        self._last_put: set[bytes] = set()  # By the last commit. The next mostly writes some of them again.
        self._failure = ""
        self._filling = False
        self._cursor: Any = None  # It sees the store as of the last commit.
        self.written = 0  # Bytes, since it was opened.
        # Called all through a scan or a commit, so that however long the job, the guard has its turn.
        self.attend: Callable[[], None] = lambda: None
        try:
            if create:
                with translated():
                    self._db.put(VERSION_KEY, b"%d" % STORE_VERSION)
                    self._db.put(COUNTS_KEY, b"0 0", sync=True)
            self.version = require_known(self.get(VERSION_KEY) or b"")
            self.keys, self.commits = map(int, (self.get(COUNTS_KEY) or b"").split())
        except BaseException as error:
            self._db.close()
            if isinstance(error, ValueError):
                raise DatabaseCorruption("its version or count is missing") from error
            raise

    @property
    def has_staged(self) -> bool:
        return bool(self._staged)

    def get(self, key: bytes) -> bytes | None:
        return self._staged[key] if key in self._staged else self._stored(key)

    def put(self, key: bytes, value: bytes) -> None:
        self._staged[key] = value

    def delete(self, key: bytes) -> None:
        self._staged[key] = None

    def scan(self, prefix: bytes = b"", start: bytes = b"", reverse: bool = False) -> Iterator[tuple[bytes, bytes]]:
        """The committed keys under `prefix`, from `start` on."""
        stop = prefix[:-1] + bytes([prefix[-1] + 1]) if prefix else None
        options = {"reverse": reverse, "verify_checksums": True, "fill_cache": False}
        with translated(), self._db.iterator(start=start or prefix or None, stop=stop, **options) as items:
            for item in items:
                self.attend()
                if item[0] not in OWN_KEYS:
                    yield item

    def commit(self, sync: bool = False, counts: bool = True) -> None:
        """All or nothing. It outlives the process at once, and a power cut too if `sync`.

        Without `counts` the store is not sound until a commit with them. That is for filling a new one in the order of
        its keys: with their key in every table, all would overlap, and LevelDB would write each many times.
        """
        staged, self._staged = self._staged, {}
        if not staged and not sync:
            return
        if self._failure:  # The log may end in half a record, and anything written after that would be lost.
            raise StoreError(self._failure)
        with translated():
            keys, batch = self.keys, self._db.write_batch(sync=sync)
        for key, value in staged.items():
            self.attend()
            keys += (value is not None) - (key in self._last_put or self._stored(key) is not None)
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
                self.written += len(value)
        if counts:
            batch.put(COUNTS_KEY, b"%d %d" % (keys, self.commits + 1))
        self._cursor = None
        try:
            batch.write()
        except FAULTS as error:
            self._failure = str(fault := _translate(error))
            raise fault from error
        self.keys, self.commits = keys, self.commits + 1
        self._last_put = {key for key, value in staged.items() if value is not None}

    @contextmanager
    def filling(self) -> Iterator[None]:
        """For a run of new keys. LevelDB answers many reads that pass a new table by merging that into all the others.

        A seek is not counted against the table, so meanwhile keys are sought.
        """
        self._filling = True
        try:
            yield
        finally:
            self._filling, self._cursor = False, None

    def rollback(self) -> None:
        self._staged = {}

    def compact(self) -> None:
        """Give the space of deleted keys back. Another thread may call it."""
        with translated():
            self._db.compact_range(start=b"", stop=b"\xff")
        with suppress(OSError):  # LevelDB's account of its own work, which it never shortens while it is open.
            os.truncate(self._folder / "LOG", 0)

    def erase_under(self, prefixes: Collection[bytes]) -> None:
        """Rewrite the tables that hold these keys, without their old values. Another thread may call it."""
        with translated():
            self._db.compact_range(start=_PAST_ALL, stop=_PAST_ALL)  # It writes the log out as a table.
            for prefix in prefixes:
                # LevelDB rewrites a table of the last level only when something comes down on it from above.
                start, stop = prefix + b"\0\0", prefix + _PAST_ALL
                self._db.delete(start)
                self._db.delete(stop)
                self._db.compact_range(start=prefix, stop=stop)
            self._db.delete(_PAST_ALL)  # The manifest keeps the last key that was compacted at each level.
            self._db.compact_range(start=_PAST_ALL, stop=_PAST_ALL)

    def renew_manifest(self) -> None:
        """The manifest and LevelDB's account of its work name keys, and only an open starts them afresh."""
        with translated():
            self._db.close()
            self._db = plyvel.DB(str(self._folder), **OPTIONS)
        (self._folder / "LOG.old").unlink(missing_ok=True)

    def close(self) -> None:
        self._db.close()

    def _stored(self, key: bytes) -> bytes | None:
        try:
            value: bytes | None = self._seek(key) if self._filling else self._db.get(key, verify_checksums=True)
        except FAULTS as error:
            raise _translate(error) from error
        return value

    def _seek(self, key: bytes) -> bytes | None:
        cursor = self._cursor = self._cursor or self._db.raw_iterator(verify_checksums=True)
        cursor.seek(key)
        return cursor.value() if cursor.valid() and cursor.key() == key else None


def require_known(version: bytes) -> int:
    if int(version) > STORE_VERSION:
        raise NewerStoreError(
            f"the store has format {int(version)}, and this release reads up to {STORE_VERSION}. "
            "It was left untouched: upgrade Context Graph"
        )
    return int(version)


def drop_unlisted_tables(folder: Path) -> None:
    """Open and close, upon which LevelDB deletes the tables that its manifest does not list."""
    with translated():
        plyvel.DB(str(folder), **OPTIONS).close()


def readable_items(folder: Path) -> Iterator[tuple[bytes, bytes]]:
    """Whatever LevelDB's own repair can get out of a damaged folder, which it changes."""
    with translated():
        plyvel.repair_db(str(folder), paranoid_checks=True)
        db: Any = plyvel.DB(str(folder))
        try:
            yield from db.iterator(verify_checksums=True, fill_cache=False)
        finally:
            db.close()


def _translate(error: Exception) -> CoreError:
    text = " ".join(part.decode(errors="replace") if isinstance(part, bytes) else str(part) for part in error.args)
    # A table that is cut short or missing shows as an I/O error, although the disk is fine.
    disk = isinstance(error, plyvel.IOError) and not any(sign in text for sign in ("Invalid argument", "No such file"))
    return StoreError(text) if disk or isinstance(error, RuntimeError) else DatabaseCorruption(text)
