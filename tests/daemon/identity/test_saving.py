import math
import random
import uuid

import msgspec
import numpy as np
import pytest

from context_graph.daemon.identity import (
    CorruptedIdentity,
    Identity,
    IdentityRecord,
    IdentityStatus,
    SerializationError,
    SessionIdentitySnapshot,
)


def live(identity, seed, count):
    rng = random.Random(seed)
    trace = []
    for now in range(count):
        identity.step([rng.random() for _ in range(13)], rng.random(), rng.random())
        trace.append((identity.ic, identity.r, identity.consciousness, identity.monitor.detect_crisis(now)))
    return trace


@pytest.fixture
def identity():
    identity = Identity()
    live(identity, 1, 60)
    return identity


def test_a_full_snapshot_makes_the_round_trip_in_under_30_kb(identity):
    snapshot = identity.snapshot("now", 1234, "before", 0.8)
    data = snapshot.to_bytes()
    assert len(snapshot.__struct_fields__) == 14
    assert len(snapshot.trajectory) == 50
    assert len(data) < 30_000
    assert SessionIdentitySnapshot.from_bytes(data) == snapshot
    assert Identity.from_snapshot(snapshot).snapshot("now", 1234, "before", 0.8) == snapshot


def test_a_default_snapshot_is_a_new_identity_with_its_own_uuid():
    snapshot = SessionIdentitySnapshot()
    assert uuid.UUID(snapshot.session_id) != uuid.UUID(SessionIdentitySnapshot().session_id)
    assert snapshot == Identity().snapshot(snapshot.session_id, snapshot.timestamp_ms)


def test_the_trajectory_drops_its_oldest():
    snapshot = SessionIdentitySnapshot.new("abc")
    for index in range(60):
        snapshot.append_to_trajectory([index] * 13)
    assert [vector[0] for vector in snapshot.trajectory] == list(range(10, 60))
    assert snapshot.estimated_size() == 300 + 50 * 52 + 3


def test_numpy_values_can_be_written():
    snapshot = SessionIdentitySnapshot(purpose_vector=np.full(13, 0.5), last_ic=np.float32(0.25))
    read = SessionIdentitySnapshot.from_bytes(snapshot.to_bytes())
    assert (read.purpose_vector, read.last_ic) == ([0.5] * 13, 0.25)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("last_ic", 1.5),
        ("consciousness", math.nan),
        ("coupling", math.inf),
        ("timestamp_ms", -1),
        ("session_id", 7),
        ("kuramoto_phases", [0.0] * 12),
        ("purpose_vector", [math.nan] * 13),
        ("trajectory", [[1.0] * 13] * 51),
        ("trajectory", [[1.0]]),
    ],
)
def test_an_impossible_value_is_neither_written_nor_read(field, value):
    snapshot = SessionIdentitySnapshot(**{field: value})
    with pytest.raises(SerializationError, match=field):
        snapshot.to_bytes()
    with pytest.raises(CorruptedIdentity, match=field):
        SessionIdentitySnapshot.from_bytes(msgspec.msgpack.encode(snapshot))


def test_cut_foreign_and_incomplete_data_is_corrupt():
    data = SessionIdentitySnapshot("s", 1).to_bytes()
    cut = [data[:length] for length in range(len(data))]
    for bad in [*cut, b"\x80", b"not msgpack", data + b"\0", data.replace(b"last_ic", b"last_id")]:
        with pytest.raises(CorruptedIdentity):
            SessionIdentitySnapshot.from_bytes(bad)


def test_a_changed_byte_gives_a_usable_snapshot_or_a_clear_error():
    data = SessionIdentitySnapshot("s", 1).to_bytes()
    for at in range(len(data)):
        for byte in (0x00, 0x7F, 0x81, 0xC7, 0xD6, 0xFF):
            try:
                snapshot = SessionIdentitySnapshot.from_bytes(data[:at] + bytes([byte]) + data[at + 1 :])
            except CorruptedIdentity:
                continue
            assert 0 <= Identity.from_snapshot(snapshot).consciousness <= 1


def test_a_later_releases_field_is_ignored():
    snapshot = SessionIdentitySnapshot()
    data = msgspec.msgpack.encode({**msgspec.to_builtins(snapshot), "later": 1})
    assert SessionIdentitySnapshot.from_bytes(data) == snapshot


def test_a_restored_crisis_is_not_announced_again():
    result = Identity.from_snapshot(SessionIdentitySnapshot(last_ic=0.2)).monitor.detect_crisis()
    assert result.current_status is IdentityStatus.CRITICAL
    assert not result.entering_critical


@pytest.mark.parametrize("settled", [False, True])
def test_a_loaded_record_carries_on_with_the_same_numbers(identity, settled):
    identity.monitor.cooldown = 7
    identity.monitor.mark_event_emitted(2)
    if settled:
        identity.settle()
    data = msgspec.msgpack.encode(identity.save())
    twin = Identity.load(msgspec.msgpack.decode(data, type=IdentityRecord))
    assert len(data) < 3500
    assert twin.snapshot("s", 1) == identity.snapshot("s", 1)
    assert live(twin, 2, 20) == live(identity, 2, 20)
    assert twin.save() == identity.save()


@pytest.mark.parametrize(
    "fields",
    [
        {"trajectory": b"odd"},
        {"phases": [0.0]},
        {"vector": [math.nan] * 13},
        {"reflection": 2},
        {"monitor": {"ic": -1}},
        {"monitor": {"last_vector": []}},
        {"monitor": {"last_event_time": math.nan}},
    ],
)
def test_a_damaged_record_is_corrupt(fields):
    with pytest.raises(CorruptedIdentity):
        Identity.load(msgspec.convert(fields, IdentityRecord))
