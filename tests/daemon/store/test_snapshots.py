import pytest

from context_graph.daemon.identity import (
    LATEST_KEY,
    CorruptedIdentity,
    NotFound,
    SessionIdentitySnapshot,
    session_key,
    temporal_key,
)
from context_graph.daemon.store import Store


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path / "store")
    yield made
    made.close()


def save(store, **times):
    for name, timestamp_ms in times.items():
        store.save_snapshot(SessionIdentitySnapshot(name, timestamp_ms))


def spoil(store, key, value=b"\xc1\xff"):
    store.database.put(key, value)
    store.commit()


def test_a_snapshot_is_stored_under_three_keys(store):
    snapshot = SessionIdentitySnapshot("abc", 258)
    store.save_snapshot(snapshot)
    time_key = b"t:\0\0\0\0\0\0\1\2abc"
    assert dict(store.database.scan()) == {b"s:abc": snapshot.to_bytes(), b"latest": b"abc", time_key: b"abc"}
    assert (session_key("abc"), LATEST_KEY, temporal_key(258, "abc")) == (b"s:abc", b"latest", time_key)


def test_a_snapshot_comes_back_whole_after_reopening(store):
    snapshot = SessionIdentitySnapshot("one", previous_session_id="zero", last_ic=0.62)
    for number in range(50):
        snapshot.append_to_trajectory([number / 50] * 13)
    store.save_snapshot(snapshot)
    save(store, two=5)
    store.reopen()
    assert store.load_snapshot("one") == snapshot
    assert store.load_snapshot().session_id == "two"


def test_a_fresh_store_has_no_latest(store):
    assert store.load_latest() is None
    for name in (None, "absent"):
        with pytest.raises(NotFound):
            store.load_snapshot(name)


def test_the_index_is_in_order_of_time_and_has_each_session_once(store):
    save(store, a=256, b=255, c=2**40, d=256)
    save(store, c=1)
    assert list(store.newest_first()) == ["d", "a", "b", "c"]


@pytest.mark.parametrize("pointer", [b"", b"\xff\xfe", b"no such session"])
def test_a_corrupt_latest_gives_way_to_the_newest_in_the_index(store, pointer):
    save(store, new=2000, old=1000)
    spoil(store, LATEST_KEY, pointer)
    assert store.load_latest().session_id == "new"


def test_a_corrupt_snapshot_is_set_aside_and_latest_falls_back(store):
    save(store, old=1000, middle=2000, new=3000)
    spoil(store, b"s:new")
    spoil(store, b"s:middle")
    with pytest.raises(CorruptedIdentity):
        store.load_snapshot("middle")
    assert store.load_latest().session_id == "old"
    assert {file.read_bytes() for file in store.aside.iterdir()} == {b"s:new\n\xc1\xff", b"s:middle\n\xc1\xff"}


def test_tables_are_compressed_and_have_a_bloom_filter(store):
    store.database.put(b"o:filler", b"a" * 500_000)
    store.commit()
    store.database.compact()
    tables = b"".join(file.read_bytes() for file in store.path.glob("*.ldb"))
    assert len(tables) < 100_000
    assert b"BuiltinBloomFilter" in tables
