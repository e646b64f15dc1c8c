"""Readers against a writer in another process, which never rests and is killed in mid-write."""

import random
import subprocess
import sys
import time
from contextlib import closing, contextmanager

from context_graph.shm import layout
from context_graph.shm.reader import Reader

SEED = 11
CELL = layout.SLOTS.cell(0)
# Each value is one number, repeated as often as that number says, so a mix of two shows.
WRITER = """
import itertools, sys
from context_graph.shm import layout
from context_graph.shm.home import Home
from context_graph.shm.writer import Writer
writer, cell = Writer(Home(sys.argv[1])), layout.SLOTS.cell(0)
for number in itertools.count(1):
    writer.write(cell, number.to_bytes(8, "big") * (2 + number % 30))
    if number == 1:
        print(flush=True)
"""


@contextmanager
def busy_writer(home):
    with subprocess.Popen([sys.executable, "-c", WRITER, home.state], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


def number_in(value):
    number = int.from_bytes(value[:8], "big")
    assert value == value[:8] * (2 + number % 30), f"a torn value, seed {SEED}"
    return number


def test_no_value_is_torn_or_goes_back_in_a_million_reads(home):
    last = changes = misses = 0
    with busy_writer(home):
        for home.platform in ("linux", "darwin"):
            with closing(Reader(home)) as reader:
                for _ in range(500_000):
                    if (value := reader.read(CELL)) is None:  # Lapped on every try, so it gave up.
                        misses += 1
                        continue
                    number = number_in(value)
                    assert number >= last
                    last, changes = number, changes + (number != last)
    assert changes > 20
    assert misses < 100_000


def test_a_killed_writer_leaves_a_whole_value(home):
    rng = random.Random(SEED)
    for _ in range(20):
        with busy_writer(home):
            time.sleep(rng.uniform(0, 0.01))
        with closing(Reader(home)) as reader:
            assert number_in(reader.read(CELL)), f"seed {SEED}"


def test_a_write_cut_off_at_any_byte_leaves_the_value_before(home, writer):
    writer.write(CELL, b"before")
    half_done = layout.checksum(2, b"after") + (5).to_bytes(8, "little") + b"after"
    with open(f"/dev/shm{home.name}", "r+b", buffering=0) as file, closing(Reader(home)) as reader:
        file.seek(CELL.buffer(2))
        for byte in half_done:
            file.write(bytes([byte]))
            assert reader.read(CELL) == b"before"
        file.seek(CELL.offset)
        file.write(b"\2")
        assert reader.read(CELL) == b"after"
