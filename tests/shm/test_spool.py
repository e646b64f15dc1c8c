import os
import random
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from context_graph.shm import spool
from context_graph.shm.home import ensure_private
from context_graph.shm.inbox import Inbox, MalformedError, NewerError

SEED = 3
words = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


def plant(home, boot=None, written=1, age=0, size=1, draft=False):
    """An entry's name alone, which is all that ordering and the limits look at."""
    ensure_private(home.spool)
    name = f"{'.' * draft}{boot or spool.boot()}-{written:016x}-{1:08x}-{int(time.time() - age):010x}-{size:09x}"
    Path(home.spool, name).touch()
    return name


def dropped(home):
    return os.path.getsize(f"{home.state}/dropped")


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from(["command", "project", "cwd"]), words), st.binary())
def test_an_entry_is_read_as_it_was_written(home, fields, payload):
    entry = Inbox(home).read(spool.write(home, fields, payload))
    assert entry.payload == payload
    assert entry.fields.items() >= fields.items()


def test_a_damaged_entry_is_read_or_refused_and_never_raises_anything_else(home):
    rng, inbox, outcomes = random.Random(SEED), Inbox(home), set()
    ticket = spool.write(home, {"command": "observe", "deadline": "12345"}, b'{"a": 1}')
    file = Path(home.spool, ticket)
    whole = file.read_bytes()
    for _ in range(3000):
        at = rng.randrange(len(whole))
        junk = rng.choice([rng.randbytes(3), b"\0", b"\n", b"=", b"9" * 5, b"9" * 5000, "²".encode(), b""])
        file.write_bytes(whole[:at] + junk + rng.choice([b"", whole[at:], whole[at + 2 :]]))
        try:
            entry = inbox.read(ticket)
        except (MalformedError, NewerError) as error:
            outcomes.add(type(error).__name__)
        else:
            assert 0 <= entry.at < 1e10, f"seed {SEED}"
            outcomes.add(inbox.is_awaited(entry))
    assert outcomes >= {"MalformedError", "NewerError", False}, f"seed {SEED}"


def test_entries_come_in_the_order_written_across_boots_and_clock_changes(home):
    order = [
        plant(home, "ffffffff", written=9, age=9000),
        plant(home, "00000001", written=5, age=500),
        plant(home, written=2, age=10),
        plant(home, written=3, age=99_000),
        *(spool.write(home, {}, b"") for _ in range(50)),
    ]
    assert Inbox(home).tickets() == order


def test_drafts_folders_pipes_and_strangers_are_not_entries(home):
    plant(home, draft=True)
    Path(home.spool, ".DS_Store").touch()
    for written, make in enumerate((os.mkdir, os.mkfifo), 2):
        path = Path(home.spool, plant(home, written=written))
        path.unlink()
        make(path)
    ticket = spool.write(home, {}, b"", attended=False)
    assert Inbox(home).tickets() == [ticket]


def test_a_payload_over_the_limit_is_refused(home):
    with pytest.raises(spool.RefusedError, match="32 MB"):
        spool.write(home, {}, bytes(spool.MAX_PAYLOAD + 1))
    assert Inbox(home).tickets() == []


@pytest.mark.parametrize("count, size", [(spool.MAX_ENTRIES - 1, 1), (1, spool.MAX_BYTES - 100)])
def test_a_full_spool_refuses_the_new_event_and_keeps_the_old(home, count, size):
    for written in range(count):
        plant(home, written=written, size=size)
    spool.write(home, {}, bytes(100), attended=False)
    with pytest.raises(spool.RefusedError, match="20,000 events or 256 MB"):
        spool.write(home, {}, bytes(100), attended=False)
    assert len(os.listdir(home.spool)) == count + 1


def test_hooks_expire_old_entries_when_no_daemon_does(home):
    plant(home, age=spool.MAX_AGE + 60, size=spool.MAX_BYTES)
    young = plant(home, written=2, age=spool.MAX_AGE - 3600)
    ticket = spool.write(home, {}, b"x", attended=False)
    assert (Inbox(home).tickets(), dropped(home)) == ([young, ticket], 1)


def test_a_sweep_removes_old_entries_and_abandoned_drafts(home):
    plant(home, age=spool.MAX_AGE + 60)
    plant(home, written=2, age=3600, draft=True)
    kept = {plant(home, written=3, age=3600), plant(home, written=4, draft=True)}
    Inbox(home).sweep(time.time())
    assert (set(os.listdir(home.spool)), dropped(home)) == (kept, 2)
