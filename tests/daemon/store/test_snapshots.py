import pytest

from context_graph.daemon.engine.state import Session
from context_graph.daemon.engine.views import summarise
from context_graph.daemon.identity import (
    LATEST_KEY,
    CorruptedIdentity,
    SessionIdentitySnapshot,
    session_key,
    temporal_key,
)
from context_graph.daemon.store import Store, schema
from support import payloads as p
from support.scenes import opening


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path / "store")
    yield made
    made.close()


def save(store, **times):
    for name, timestamp_ms in times.items():
        session = Session(name, last_at=timestamp_ms / 1000)
        store.save_session(session, summarise(session))
        store.commit()


def spoil(store, key, value=b"\xc1\xff"):
    store.database.put(key, value)
    store.commit()


def test_a_snapshot_is_stored_under_three_keys(store):
    save(store, abc=258)
    time_key, stored = b"t:\0\0\0\0\0\0\1\2abc", dict(store.database.scan())
    assert SessionIdentitySnapshot.from_bytes(stored[b"s:abc"]).timestamp_ms == 258
    assert (stored[b"latest"], stored[time_key]) == (b"abc", b"abc")
    assert (session_key("abc"), LATEST_KEY, temporal_key(258, "abc")) == (b"s:abc", b"latest", time_key)


def test_a_snapshot_comes_back_whole_after_reopening(store):
    session = Session("one", previous_session_id="zero")
    for number in range(50):
        session.main.identity.step([number / 50] * 13, 0.3, 1)
    store.save_session(session, summarise(session))
    save(store, two=5)
    store.reopen()
    snapshot = store.read(schema.SNAPSHOT, "one")
    assert snapshot == session.main.identity.snapshot("one", 0, "zero", 1.0)
    assert len(snapshot.trajectory) == 50
    assert store.pointer() == "two"


def test_a_fresh_store_has_no_latest(store):
    assert store.pointer() == ""
    assert store.read(schema.SNAPSHOT, "absent") is None


def test_the_index_is_in_order_of_time_and_has_each_session_once(store):
    save(store, a=256, b=255, c=2**40, d=256)
    save(store, c=1)
    assert list(store.newest_first()) == ["d", "a", "b", "c"]


@pytest.mark.parametrize("pointer", [b"", b"\xff\xfe", b"no such session"])
def test_a_corrupt_latest_gives_way_to_the_newest_in_the_index(rig, pointer):
    for name in ("old", "new"):
        rig.play(*opening(session_id=name), p.session_end(session_id=name))
    spoil(rig.core.store, schema.latest_key(str(rig.project)), pointer)
    assert rig.core.sessions.latest(str(rig.project)).id == "new"


def test_a_corrupt_snapshot_is_set_aside_once(store):
    save(store, old=1000, new=3000)
    spoil(store, b"s:new")
    with pytest.raises(CorruptedIdentity):
        store.read(schema.SNAPSHOT, "new")
    assert store.read(schema.SNAPSHOT, "new") is None
    assert store.read(schema.SNAPSHOT, "old").session_id == "old"
    assert {file.read_bytes() for file in store.aside.iterdir()} == {b"s:new\n\xc1\xff"}


def test_tables_are_compressed_and_have_a_bloom_filter(store):
    store.database.put(b"o:filler", b"a" * 500_000)
    store.commit()
    store.database.compact()
    tables = b"".join(file.read_bytes() for file in store.path.glob("*.ldb"))
    assert len(tables) < 100_000
    assert b"BuiltinBloomFilter" in tables
