"""A store of 1,000 records, 900 in a table and 100 in the log, damaged in each way that LevelDB can be."""

import os
import random
import shutil
from contextlib import closing

import pytest

from context_graph.daemon.store import Store, StoreError, folder, schema
from support.damage import DAMAGE, contents, largest

SEED = 5
RECORDS = {schema.COUNTED.key(f"{n:04}"): random.Random(SEED + n).randbytes(100).hex().encode() for n in range(1000)}
# A bad byte costs its block or its record, and a table that has lost its index costs all of its own.
RECOVERED = {
    "log cut short": 940,
    "a byte of the log": 999,
    "a byte of a table": 970,
    "table cut short": 100,
    "table missing": 100,
    "MANIFEST cut short": 1000,
    "CURRENT missing": 1000,
}


@pytest.fixture
def path(memory_path):
    with closing(Store(memory_path / "store")) as store:
        for number, (key, value) in enumerate(RECORDS.items(), 1):
            store.database.put(key, value)
            store.commit()
            if number == 900:
                store.database.compact()
    return store.path


def intact(store):
    return len(dict(store.database.scan()).items() & RECORDS.items())


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_set_aside_recovered_from_and_told_once(path, kind):
    DAMAGE[kind](path)
    damaged = contents(path)
    with closing(Store(path)) as store:
        (kept,), (notice,) = store.aside.iterdir(), store.notices
        assert contents(kept) == damaged
        assert intact(store) >= RECOVERED[kind]
        assert f"{len(list(store.records(schema.COUNTED))):,} records were recovered, of the 1,000" in notice.text
        assert str(kept) in notice.text
        store.reopen()
        assert (list(store.aside.iterdir()), store.notices) == ([kept], [notice])


def test_a_manifest_cut_anywhere_costs_no_record_and_no_byte_of_a_table(memory_path):
    """With a short manifest LevelDB numbers new tables like those it has forgotten, and writes over them."""
    with closing(Store(memory_path / "store")) as store:
        for number, (key, value) in enumerate(RECORDS.items(), 1):
            store.database.put(key, value)
            if number % 300 == 0:
                store.commit()
                store.database.compact()
    for size in range(0, largest(store.path, "MANIFEST-*").stat().st_size, 16):
        copy = shutil.copytree(store.path, memory_path / str(size) / "store")
        os.truncate(largest(copy, "MANIFEST-*"), size)
        damaged = contents(copy)
        with closing(Store(copy)) as opened:
            assert intact(opened) == 1000, f"cut to {size} bytes"
            assert [contents(kept) for kept in opened.aside.iterdir()] == [damaged], f"cut to {size} bytes"


def test_a_manifest_that_has_forgotten_a_table_does_not_get_it_overwritten(path):
    manifest = largest(path, "MANIFEST-*")
    older = {file: file.read_bytes() for file in (manifest, path / "CURRENT", *path.glob("*.ldb"))}
    with closing(Store(path)) as store:
        store.write(schema.COUNTED, "later", "later")
    for file, data in older.items():
        file.write_bytes(data)
    damaged = contents(path)
    with closing(Store(path)) as store:
        assert [contents(kept) for kept in store.aside.iterdir()] == [damaged]
        assert (intact(store), store.read(schema.COUNTED, "later")) == (1000, "later")


def test_random_damage_never_stops_the_store_or_goes_untold(path, memory_path):
    rng = random.Random(SEED)
    for trial in range(40):
        copy = shutil.copytree(path, memory_path / str(trial) / "store")
        file = rng.choice(sorted(file for file in copy.iterdir() if not file.name.startswith("LO")))
        data = file.read_bytes()
        at = rng.randrange(len(data))
        file.write_bytes(data[:at] + rng.choice([b"", rng.randbytes(4) + data[at + 4 :], bytes(len(data) - at)]))
        damaged = contents(copy)
        with closing(Store(copy)) as store:
            where = f"seed {SEED}, trial {trial}: {file.name} at {at}"
            assert store.notices or intact(store) == 1000, where
            assert all(contents(kept) == damaged for kept in store.aside.glob("*")), where


@pytest.mark.parametrize("moved", [False, True])
def test_a_rewrite_that_is_cut_off_leaves_the_old_store_or_the_new(path, moved):
    folder.prepare(path, [(b"c:new", b"")])
    if moved:
        path.rename(path.with_name("store.old"))
    with closing(Store(path)) as store:
        assert (store.database.keys, store.notices) == (1 if moved else 1000, [])
    assert [each.name for each in path.parent.iterdir()] == ["store"]


def test_a_second_opener_is_refused_and_harms_nothing(path):
    with closing(Store(path)) as store:
        with pytest.raises(StoreError, match="lock"):
            Store(path)
        assert (intact(store), store.aside.exists()) == (1000, False)
