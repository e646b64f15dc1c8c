"""The reader gives a value that was written, or says that it has none."""

import os
import random
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from context_graph.shm import layout
from context_graph.shm.home import UnsafeError
from context_graph.shm.reader import UNKNOWN_BRIEF, Reader, UnavailableError, format_brief
from context_graph.shm.reply import Reply
from context_graph.shm.writer import Writer

LINE = "[C:CON r=0.85 IC=0.92]"
SEED = 7
quick = settings(
    derandomize=True, deadline=None, database=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
both_back_ends = pytest.mark.parametrize("platform", ["linux", "darwin"])


def file_of(home):
    return Path(f"/dev/shm{home.name}")


def overwrite(home, offset, data):
    with file_of(home).open("r+b") as file:
        file.seek(offset)
        file.write(data)


def show(writer, name="one"):
    writer.publish(name, "CON", 0.851, 0.919, "Healthy")
    writer.beat(layout.TAKING)


def header(writer, pid=None, age=0):
    writer.write(layout.HEADER, b"%d %d 1" % (os.getpid() if pid is None else pid, time.monotonic_ns() - age))


def dead_pid():
    with subprocess.Popen([sys.executable, "-IS", "-c", ""]) as process:
        return process.pid


BAD_HEADERS = {
    "magic": (lambda home, _: overwrite(home, 0, b"OTHER"), "not Context Graph's"),
    "not yet filled": (lambda home, _: overwrite(home, 0, bytes(16)), "not ready"),
    "newer version": (lambda home, _: overwrite(home, 8, b"\2"), "another release"),
    "older version": (lambda home, _: overwrite(home, 8, b"\0"), "another release"),
    "not yet sized": (lambda home, _: os.truncate(file_of(home), 0), "not ready"),
    "too small": (lambda home, _: os.truncate(file_of(home), layout.SIZE - 1), "another release"),
    "mode": (lambda home, _: file_of(home).chmod(0o622), "other users can write"),
    "no sequence": (lambda home, _: overwrite(home, layout.HEADER.offset, bytes(8)), "unreadable"),
    "wrong sequence": (lambda home, _: overwrite(home, layout.HEADER.offset, b"\x63"), "unreadable"),
    "checksum": (lambda home, _: overwrite(home, layout.HEADER.buffer(1), bytes(8)), "unreadable"),
    "length": (lambda home, _: overwrite(home, layout.HEADER.buffer(1) + 8, b"\xff" * 8), "unreadable"),
    "a field missing": (lambda _, writer: writer.write(layout.HEADER, b"1 2"), "unreadable"),
    "flags": (lambda _, writer: writer.write(layout.HEADER, b"1 2 x"), "unreadable"),
    "dead pid": (lambda _, writer: header(writer, dead_pid()), "not running"),
    "zero pid": (lambda _, writer: header(writer, 0), "not running"),
    "huge pid": (lambda _, writer: header(writer, 2**70), "not running"),
    "old heartbeat": (lambda _, writer: header(writer, age=2 * layout.STALE_NS), "not responding"),
    "future heartbeat": (lambda _, writer: header(writer, age=-100 * layout.STALE_NS), "not responding"),
}


@both_back_ends
@pytest.mark.parametrize("field", BAD_HEADERS)
def test_a_bad_header_is_refused_with_its_reason(home, writer, platform, field):
    home.platform = platform
    spoil, reason = BAD_HEADERS[field]
    show(writer)
    assert format_brief("one", home) == LINE
    spoil(home, writer)
    with pytest.raises(UnavailableError, match=reason), closing(Reader(home)) as reader:
        reader.flags()
    assert format_brief("one", home) == UNKNOWN_BRIEF


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_segment_is_neither_read_nor_replaced(home, writer):
    show(writer)
    os.chown(file_of(home), 54321, -1)
    with pytest.raises(UnavailableError, match="another user"):
        Reader(home)
    with pytest.raises(UnsafeError, match="another user"):
        Writer(home)


@pytest.mark.parametrize("field", ["magic", "newer version", "not yet sized", "mode"])
def test_the_writer_notices_a_segment_that_readers_would_refuse(home, writer, field):
    assert writer.is_reachable()
    BAD_HEADERS[field][0](home, writer)
    assert not writer.is_reachable()


def test_no_value_shows_unless_the_daemon_takes_events_and_knows_the_session(home, writer):
    show(writer)
    assert format_brief("other", home) == UNKNOWN_BRIEF
    writer.beat(0)
    assert format_brief("one", home) == UNKNOWN_BRIEF
    writer.erase(layout.SLOTS, "one")
    writer.beat(layout.TAKING)
    assert format_brief("one", home) == UNKNOWN_BRIEF


def test_a_subfolder_shows_its_project_and_a_nested_repository_does_not(home, writer, tmp_path, monkeypatch):
    (tmp_path / "src/vendored/.git").mkdir(parents=True)
    show(writer, str(tmp_path))
    for folder, line in (("src", LINE), ("src/vendored", UNKNOWN_BRIEF)):
        monkeypatch.chdir(tmp_path / folder)
        writer.beat(layout.TAKING)
        assert format_brief(home=home) == line


def test_a_full_table_gives_up_the_cell_written_longest_ago(home, writer):
    names = [f"ticket {number}" for number in range(layout.REPLIES.count + 1)]
    for name in [*names[:-1], names[0], names[-1]]:
        writer.put(layout.REPLIES, name, name.encode())
    with closing(Reader(home)) as reader:
        assert [name for name in names if reader.find(layout.REPLIES, name) != name.encode()] == [names[1]]


def test_a_value_too_large_for_its_cell_is_refused(home, writer):
    writer.put(layout.SLOTS, "one", b"kept")
    with pytest.raises(ValueError, match="do not fit"):
        writer.put(layout.SLOTS, "one", bytes(layout.SLOTS.capacity))
    with closing(Reader(home)) as reader:
        assert reader.find(layout.SLOTS, "one") == b"kept"


@quick
@given(st.lists(st.tuples(st.text(max_size=3), st.binary(max_size=layout.SLOTS.capacity - 8)), max_size=20))
def test_a_table_reads_like_a_dictionary(home, writer, writes):
    for name, value in writes:
        writer.put(layout.SLOTS, name, value)
    with closing(Reader(home)) as reader:
        assert {name: reader.find(layout.SLOTS, name) for name, _ in writes} == dict(writes)


@quick
@given(st.binary(), st.binary(), st.integers(0, 2), st.binary())
def test_a_reply_arrives_as_sent_but_for_null_bytes(stdout, stderr, code, receipt):
    sent = [part.replace(b"\0", b"") for part in (stdout, stderr, receipt)]
    got = Reply.decode(Reply(stdout, stderr, code, receipt).encode())
    assert ([got.stdout, got.stderr, got.receipt], got.code) == (sent, code)


@both_back_ends
def test_random_damage_gives_the_true_line_or_the_unknown_one(home, writer, platform):
    home.platform = platform
    rng, cell, lines = random.Random(SEED), layout.SLOTS.cell(0), []
    for _ in range(2000):
        overwrite(home, 0, layout.PREAMBLE)
        show(writer)
        start, size = rng.choice([(0, 200), (layout.SLOTS.offset, 16), (cell.offset, cell.size)])
        overwrite(home, start + rng.randrange(size), rng.randbytes(rng.randint(1, 16)))
        lines.append(format_brief("one", home))
    assert set(lines) == {LINE, UNKNOWN_BRIEF}, f"seed {SEED}"
