"""Opening the store's folder without making damage worse, and replacing its contents in one move.

LevelDB answers some damage by opening empty and deleting the tables. So each open is first tried on a copy, and
a store that fails the trial is set aside whole, with what could be recovered put in its place.
"""

import logging
import os
import shutil
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from context_graph.daemon.identity import DatabaseCorruption
from context_graph.daemon.store import schema
from context_graph.daemon.store.database import (
    OWN_KEYS,
    STORE_VERSION,
    VERSION_KEY,
    Database,
    drop_unlisted_tables,
    readable_items,
    require_known,
)
from context_graph.daemon.store.migration import migrated

log = logging.getLogger(__name__)

# Beside LevelDB's files: the format, and the keys and commits when the store was last synced. With it a newer
# store is refused before it is opened, and a log that has lost its end is noticed.
WITNESS = "WITNESS"
TABLES = (".ldb", ".sst")
BATCH_BYTES = 1 << 20


def open_checked(folder: Path, aside: Path) -> tuple[Database, str]:
    """The database, and what to tell the user if it was damaged."""
    _finish_swap(folder)
    if not folder.exists() or not any(folder.iterdir()):
        replace_with(folder, ())
    _, keys, commits = _read_witness(folder)
    try:
        with _copy_of(folder, unlinked=_unlisted_tables(folder)) as trial:
            _verify(Database(trial), commits)
    except DatabaseCorruption as damage:
        cause = str(damage).replace(f"{folder}.trial/", "")
        kept = _salvage(folder, aside)
        database = Database(folder)
        lost = f"of the {keys:,} it held when last checked" if keys else "(how many it held is not known)"
        return database, (
            f"The store was damaged ({cause}). {database.keys:,} records were recovered, {lost}; the latest "
            f"changes may be missing. The damaged files are kept in {kept}."
        )
    database = Database(folder)
    if database.version < STORE_VERSION:
        log.info("Migrating the store from format %d to %d.", database.version, STORE_VERSION)
        with closing(database):
            prepare(folder, migrated(database.scan()))
        swap(folder)  # Until here the old store is untouched, so a kill only means that the work is done again.
        database = Database(folder)
    return database, ""


def copy_if_older(folder: Path, to: Path) -> int | None:
    """Copy a closed store of an earlier format as it is, which opening it would end. Returns its number of records."""
    version, keys, _ = _read_witness(folder)
    if version == STORE_VERSION:
        return None
    shutil.copytree(folder, to)
    return keys


def write_witness(folder: Path, database: Database) -> None:
    """Call after a synced commit, so that the witness is never ahead of the store."""
    draft = folder / f"{WITNESS}.new"
    draft.write_text(f"{STORE_VERSION} {database.keys} {database.commits}\n")
    draft.replace(folder / WITNESS)


def build(folder: Path, items: Iterable[tuple[bytes, bytes]]) -> int:
    """Make a new store that holds `items`, and return their number."""
    folder.mkdir(mode=0o700)
    database = Database(folder, create=True)
    try:
        staged = 0
        for key, value in items:
            database.put(key, value)
            if (staged := staged + len(value)) > BATCH_BYTES:
                database.commit(counts=False)
                staged = 0
        database.commit(sync=True)
        write_witness(folder, database)
        return database.keys
    finally:
        database.close()


def prepare(folder: Path, items: Iterable[tuple[bytes, bytes]]) -> None:
    """Build the store's successor beside it. If that fails, nothing has changed."""
    successor = _beside(folder, "new")
    shutil.rmtree(successor, ignore_errors=True)
    try:
        build(successor, items)
    except BaseException:
        shutil.rmtree(successor, ignore_errors=True)
        raise


def swap(folder: Path, keep_as: Path | None = None) -> None:
    """Put the prepared successor in place of the store, which must be closed."""
    if folder.exists():
        folder.rename(keep_as or _beside(folder, "old"))
    _finish_swap(folder)


def replace_with(folder: Path, items: Iterable[tuple[bytes, bytes]]) -> None:
    prepare(folder, items)
    swap(folder)


def size_of(folder: Path, suffix: str = "") -> int:
    total = 0
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # LevelDB compacts in the background.
                if entry.is_dir():
                    total += size_of(Path(entry), suffix)
                elif entry.name.endswith(suffix):
                    total += entry.stat().st_size
    return total


def size_at_flush(folder: Path) -> int:
    """At most, once LevelDB has written its log out as a table and has not yet removed the log."""
    return size_of(folder) + size_of(folder, ".log")


def _finish_swap(folder: Path) -> None:
    successor = _beside(folder, "new")
    # The witness is written last, so a successor that has one is whole.
    if not folder.exists() and (successor / WITNESS).exists():
        successor.rename(folder)
    for leftover in ("new", "old", "trial"):
        shutil.rmtree(_beside(folder, leftover), ignore_errors=True)


def _read_witness(folder: Path) -> tuple[int, int, int]:
    try:
        written, *counts = (folder / WITNESS).read_bytes().split()
        version = require_known(written)
        keys, commits = map(int, counts)
    except (FileNotFoundError, ValueError):
        return STORE_VERSION, 0, 0
    return version, keys, commits


def _unlisted_tables(folder: Path) -> set[str]:
    """Replaying a log writes tables, under numbers that a damaged manifest takes for unused. Through a link that would
    overwrite the real ones, so a trial gets copies of the tables that the manifest does not know."""
    with _copy_of(folder, logs=False) as copy:
        drop_unlisted_tables(copy)
        return {file.name for file in folder.iterdir() if not (copy / file.name).exists()}


def _verify(database: Database, commits: int) -> None:
    try:
        found = sum(1 for _ in database.scan())
    finally:
        database.close()
    if found != database.keys:
        raise DatabaseCorruption(f"it should hold {database.keys:,} records and holds {found:,}")
    if database.commits < commits:
        raise DatabaseCorruption(f"its last {commits - database.commits:,} writes are missing")


def _salvage(folder: Path, aside: Path) -> Path:
    def recovered(copy: Path) -> Iterator[tuple[bytes, bytes]]:
        with suppress(DatabaseCorruption):
            for key, value in readable_items(copy):
                if key == VERSION_KEY and value.isdigit():
                    require_known(value)
                if key not in OWN_KEYS:
                    yield key, value

    with _copy_of(folder) as copy:
        # The version may be what was lost. Repair takes the log without its checksums, so each value is checked.
        prepare(folder, (item for item in migrated(recovered(copy)) if schema.is_sound(*item)))
    aside.mkdir(mode=0o700, exist_ok=True)
    kept = aside / f"store-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    swap(folder, keep_as=kept)
    return kept


@contextmanager
def _copy_of(folder: Path, unlinked: Container[str] = (), logs: bool = True) -> Iterator[Path]:
    """Tables never change once written, so links do for them."""
    copy = _beside(folder, "trial")
    copy.mkdir(mode=0o700)
    try:
        for file in filter(Path.is_file, folder.iterdir()):
            if file.suffix == ".log" and not logs:
                continue
            linked = file.suffix in TABLES and file.name not in unlinked
            try:
                (os.link if linked else shutil.copyfile)(file, copy / file.name)
            except PermissionError:  # A file system without links.
                shutil.copyfile(file, copy / file.name)
        yield copy
    finally:
        shutil.rmtree(copy, ignore_errors=True)


def _beside(folder: Path, suffix: str) -> Path:
    return folder.with_name(f"{folder.name}.{suffix}")
