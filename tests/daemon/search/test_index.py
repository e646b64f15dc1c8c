"""The index follows the event logs through crashes, damage, retention and forgetting."""

import gzip
import random
import shutil
import sqlite3
import string
from contextlib import closing
from pathlib import Path

import pytest

from context_graph.daemon.service.methods import search
from context_graph.daemon.store import folder, schema
from released.stored import HERE, WRITTEN_AT
from support import payloads as p
from support.rig import Rig

DAY = 86400


def visit(rig, name, *prompts):
    rig.play(p.session_start(session_id=name), *(p.prompt(text, session_id=name) for text in prompts))
    rig.play(p.session_end(session_id=name))


def found(rig, query, **where):
    report = rig.ask("recall", query=query, **where)
    assert not report["incomplete"]
    return [result["session_id"] for result in report["results"]]


def said(rig, name):
    return [each["text"] for turn in rig.ask("turns", ref=name, around=5)["turns"] for each in turn["passages"]]


def index_file(rig):
    return Path(rig.home.store, "search", "index.sqlite")


def index_bytes(rig):
    return b"".join(file.read_bytes() for file in index_file(rig).parent.glob("*"))


def test_it_is_filled_on_a_timer_and_an_event_goes_before_the_next_slice(rig):
    rig.play(p.prompt("Count the quokkas."), *(p.bash(f"count {number}") for number in range(150)))
    rig.daemon.tick()
    while not rig.core.store.search.written:
        assert rig.daemon.work()
    assert rig.daemon.settled.is_set() and not rig.core.store.search.is_current
    written, events = rig.core.store.search.written, rig.core.store.tally.events
    rig.spool(p.bash("count wombats"))
    rig.daemon.work()
    assert (rig.core.store.search.written, rig.core.store.tally.events) == (written, events + 1)
    rig.work()
    assert b"wombats" in index_bytes(rig)


@pytest.mark.parametrize("slices", range(5))
def test_a_crash_at_any_point_loses_and_doubles_nothing(rig, tmp_path, slices):
    rig.play(p.prompt("Count the quokkas."), *(p.bash(f"count {number}") for number in range(100)))
    for _ in range(slices):
        rig.core.store.search.work()
    shutil.copytree(rig.home.store, tmp_path / "as it was")  # With the write-ahead log, as a kill leaves it.
    rig.crash()
    shutil.rmtree(rig.home.store)
    shutil.copytree(tmp_path / "as it was", rig.home.store)
    rig.start()
    (turn,) = rig.ask("turns", ref=p.SESSION)["turns"]
    assert len(turn["passages"]) + turn["left_out"] == 101
    assert [each["text"] for each in rig.ask("recall", query="99")["results"]] == ["count 99"]


def test_an_index_that_is_ahead_of_the_log_gives_way(rig, tmp_path):
    rig.play(p.prompt("Count the quokkas."))
    rig.stop()
    shutil.copytree(rig.home.store, tmp_path / "before the power cut")
    rig.start()
    rig.play(p.prompt("Count the wombats."))
    visit(rig, "lost", "Count the wombats.")
    assert len(found(rig, "wombats")) == 2
    rig.stop()
    shutil.move(index_file(rig).parent, tmp_path / "before the power cut")
    shutil.rmtree(rig.home.store)
    shutil.move(tmp_path / "before the power cut", rig.home.store)
    rig.start()
    rig.play(p.prompt("Count the numbats."))
    assert said(rig, p.SESSION) == ["Count the quokkas.", "Count the numbats."] and not found(rig, "wombats")


def run_sql(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(statement)


DAMAGE = {
    "removed": lambda file: shutil.rmtree(file.parent),
    "emptied": lambda file: file.write_bytes(b""),
    "not a database": lambda file: file.write_bytes(b"junk" * 5000),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:9000]),
    "pages overwritten": lambda file: file.write_bytes(file.read_bytes()[:20480].ljust(file.stat().st_size, b"\xff")),
    "table gone": lambda file: run_sql(file, "DROP TABLE words"),
    "passages gone": lambda file: run_sql(file, "DELETE FROM passages"),
    "another format": lambda file: run_sql(file, "PRAGMA user_version = 7"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_built_again(rig, damage):
    visit(rig, "one", "Count the quokkas.")
    assert found(rig, "quokka") == ["one"]
    rig.stop()
    DAMAGE[damage](index_file(rig))
    rig.start()
    assert found(rig, "quokka") == ["one"] and rig.ask("status")["daemon"]["problems"] == []


def test_repair_mends_damage_that_sqlite_cannot_see(rig):
    visit(rig, "one", "Count the quokkas.")
    found(rig, "quokka")
    rig.stop()
    run_sql(index_file(rig), "UPDATE passages SET text = 'garbled'")
    rig.start()
    assert said(rig, "one") == ["garbled"]
    rig.ask("repair")
    assert said(rig, "one") == ["Count the quokkas."]


def test_an_index_that_cannot_be_written_stops_no_event_and_recovers(rig):
    index_file(rig).parent.write_text("in the way")
    visit(rig, "one", "Count the quokkas.")
    rig.wait(10)
    assert "cannot be used" in rig.ask("recall", query="quokka")["incomplete"] and rig.core.usable
    index_file(rig).parent.unlink()
    assert found(rig, "quokka") == ["one"]


def test_a_search_says_so_while_sessions_are_missing(rig, monkeypatch):
    visit(rig, "one", "Count the quokkas.")
    monkeypatch.setattr(search, "CATCH_UP_SECONDS", 0)
    report = rig.ask("recall", query="quokka")
    assert "still being indexed" in report["incomplete"] and not report["missing_words"]


@pytest.mark.parametrize("how", ["forgotten", "expired"])
def test_no_byte_of_a_session_that_has_gone_stays(rig, how):
    rig.configure("[retention]\ndays = 90")
    visit(rig, "old", "Count the xylqz herd.")
    rig.wait(60 * DAY)
    visit(rig, "new", "Count the wombats.")
    assert found(rig, "xylqz") == ["old"] and b"xylqz" in index_bytes(rig)
    rig.ask("forget", session_id="old") if how == "forgotten" else rig.wait(40 * DAY)
    assert found(rig, "count") == ["new"] and b"xylqz" not in index_bytes(rig)


def test_the_start_of_a_log_that_was_thinned_is_still_found(rig):
    rig.configure("[retention]\nsession_events = 100")
    rig.play(p.prompt("Count the xylqz herd."), *(p.bash(f"count {number}") for number in range(170)))
    assert found(rig, "xylqz")
    rig.core.persist()
    rig.wait(4000)
    rig.wait(10)
    assert sum(bool(entry.moment.facets) for entry in rig.core.store.records(schema.EVENT)) == 100
    before = rig.ask("turns", ref=f"{p.SESSION}:60", around=3)
    rig.core.store.search.start_over()
    assert found(rig, "xylqz") == found(rig, "60") == found(rig, "169") == [p.SESSION]
    assert rig.ask("turns", ref=f"{p.SESSION}:60", around=3) == before


def test_the_size_cap_counts_the_index_and_what_stays_can_be_searched(memory_path):
    rng, sizes = random.Random(7), []
    with closing(Rig(memory_path, "[retention]\nstore_megabytes = 4")) as rig:
        for number in range(120):
            words = ("".join(rng.choices(string.ascii_lowercase, k=35)) for _ in range(200))
            visit(rig, f"s{number}", f"herd{number:04} {' '.join(words)}")
            rig.wait(10)
            sizes.append(sum(file.stat().st_size for file in Path(rig.home.store).rglob("*") if file.is_file()))
        kept = [row["session_id"] for row in rig.ask("sessions", limit=200)]
        assert max(sizes) <= 4 << 20 and 10 < len(kept) < 120
        assert folder.size_of(rig.core.store.path) >= len(index_bytes(rig)) > 100_000
        assert found(rig, f"herd{kept[-1][1:]:0>4}")[0] == kept[-1]
        assert "herd0000" in rig.ask("recall", query="herd0000")["missing_words"]


def test_a_backup_that_is_put_back_can_be_searched(rig):
    visit(rig, "one", "Count the quokkas.")
    copy = rig.ask("backup")["path"]
    visit(rig, "two", "Count the quokkas again.")
    assert len(found(rig, "quokka")) == 2
    rig.stop()
    shutil.rmtree(rig.home.store)
    shutil.move(copy, rig.home.store)
    rig.start()
    assert found(rig, "quokka") == ["one"]


@pytest.mark.parametrize("source", ["store", "export"])
def test_what_the_first_release_wrote_can_be_searched(rig, source):
    rig.clock.now = WRITTEN_AT + 3600
    if source == "store":
        rig.stop()
        shutil.rmtree(rig.home.store)
        shutil.copytree(HERE / "store-6513280", rig.home.store)
        rig.start()
    else:
        assert not found(rig, "vat", folder=p.PROJECT)
        Path(rig.home.transfer).mkdir()
        Path(rig.home.transfer, "old").write_bytes(gzip.decompress((HERE / "export-6513280.jsonl.gz").read_bytes()))
        rig.ask("import", name="old")
    for query in ("how did we round vat?", "lzebra"):
        assert set(found(rig, query, folder=p.PROJECT)) == {"earlier", p.SESSION}
