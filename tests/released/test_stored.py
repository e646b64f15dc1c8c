"""What a release stored opens whole. `stored.py` made each sample, run by that release."""

import gzip
import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from context_graph.daemon.store import STORE_VERSION, Store, folder, schema
from context_graph.daemon.store.forgetting import ERASED
from context_graph.daemon.store.migration import migrated
from released.stored import HERE, WRITTEN_AT, facts
from support import payloads as p
from support.damage import DAMAGE

every_release = pytest.mark.parametrize("commit", ["6513280", "f8944a3"])
# Kills its own process at the given call of one of the functions by which a store is replaced.
KILLED_MIDWAY = """
import os, pathlib, shutil, sys
from context_graph.daemon.store import Store, database, folder
owner, name = eval(sys.argv[2]), sys.argv[3]
real, left = getattr(owner, name), int(sys.argv[4])
def fatal(*arguments, **options):
    global left
    if not (left := left - 1):
        os.kill(os.getpid(), 9)
    return real(*arguments, **options)
setattr(owner, name, fatal)
folder.BATCH_BYTES = 5000
Store(sys.argv[1])
"""


def facts_of(commit):
    return json.loads((HERE / f"facts-{commit}.json").read_text())


def upgrade(rig, commit, meanwhile=lambda store: None):
    rig.stop()
    shutil.rmtree(rig.home.store)
    meanwhile(Path(shutil.copytree(HERE / f"store-{commit}", rig.home.store)))
    rig.clock.now = WRITTEN_AT + 3600
    rig.start()


@every_release
def test_a_backup_before_the_first_start_migrates_nothing(rig, commit):
    rig.stop()
    shutil.rmtree(rig.home.store)
    shutil.copytree(HERE / f"store-{commit}", rig.home.store)
    assert rig.cgctl("backup", rig.root / "copy").returncode == 0
    folders = (HERE / f"store-{commit}", Path(rig.home.store), rig.root / "copy")
    released, kept, copied = ({file.name: file.read_bytes() for file in each.iterdir()} for each in folders)
    assert released == kept == copied


@every_release
def test_its_store_opens_whole_and_its_receipts_replay(rig, commit):
    upgrade(rig, commit)
    assert facts(rig) == facts_of(commit)
    assert facts_of(commit)["sessions"][p.SESSION]["nudges"] == 1
    assert rig.core.store.database.version == STORE_VERSION
    assert all(schema.is_sound(*item) for item in rig.core.store.database.scan())
    assert not Path(rig.home.aside).exists()
    assert rig.session("earlier")["client"] == "claude"
    (brief,) = rig.play(p.session_start("resume", session_id="earlier"), project=p.PROJECT)
    for words in ("rounding of VAT", "Never touch the migrations", "Amounts are whole cents"):
        assert words in brief


@every_release
def test_its_export_imports_whole(rig, commit):
    rig.clock.now = WRITTEN_AT + 3600
    Path(rig.home.transfer).mkdir()
    Path(rig.home.transfer, "old").write_bytes(gzip.decompress((HERE / f"export-{commit}.jsonl.gz").read_bytes()))
    assert rig.ask("import", name="old") == {"sessions": len(facts_of(commit)["sessions"]), "already_here": 0}
    assert facts(rig) == facts_of(commit)


@every_release
def test_its_spool_is_taken_whole(rig, commit):
    entries = json.loads((HERE / f"spool-{commit}.json").read_text())
    Path(rig.home.spool).mkdir(mode=0o700, exist_ok=True)
    for name, text in entries.items():
        Path(rig.home.spool, name).write_text(text)
    rig.clock.now = int(name.split("-")[3], 16) + 60
    rig.restart()
    session, daemon = rig.session(p.SESSION), rig.ask("status")["daemon"]
    assert (daemon["events"], daemon["dropped"], daemon["set_aside"]) == (len(entries), 0, 0)
    assert (session["calls"], session["project"], session["client"]) == (7, p.PROJECT, "claude")
    assert "rounding of VAT" in session["goal"]


@pytest.mark.parametrize(
    "moment",
    [
        ("database.Database", "commit", 3),
        ("folder", "write_witness", 1),
        ("pathlib.Path", "rename", 1),
        ("pathlib.Path", "rename", 2),
    ],
    ids=lambda moment: f"{moment[1]}-{moment[2]}",
)
def test_a_migration_that_is_killed_loses_nothing(rig, moment):
    def kill(store):
        done = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, store, *map(str, moment)])
        assert done.returncode == -signal.SIGKILL

    upgrade(rig, "f8944a3", kill)
    assert facts(rig) == facts_of("f8944a3")
    assert [path.name for path in Path(rig.home.state).glob("store*")] == ["store"]


@every_release
def test_a_damaged_store_is_migrated_as_it_is_recovered(rig, commit):
    def damage(store):
        DAMAGE["CURRENT missing"](store)
        (store / folder.WITNESS).unlink()

    upgrade(rig, commit, damage)
    assert facts(rig) == facts_of(commit)


@every_release
def test_a_record_of_the_present_format_is_not_changed_by_a_second_migration(tmp_path, commit):
    def plain(record):
        return msgspec.to_builtins(record, enc_hook=schema.to_record)

    def decoded(items):
        return {key: plain(schema.decode(data, schema.kind_of(key))) for key, data in items}

    with closing(Store(shutil.copytree(HERE / f"store-{commit}", tmp_path / "store"))) as store:
        once = [item for item in store.database.scan() if item[0] != schema.TALLY.key()]  # It draws a key at random.
    assert decoded(migrated(once)) == decoded(once)


@pytest.mark.parametrize(("commit", "quoted"), [("6513280", "edits to Makefile"), ("f8944a3", "this edit to Makefile")])
def test_what_its_nudges_quoted_from_a_session_is_forgotten_with_that_session(rig, commit, quoted):
    def holds(words):
        return any(words.encode() in value for _, value in rig.core.store.database.scan())

    upgrade(rig, commit)
    assert quoted in facts_of(commit)["sessions"][p.SESSION]["delivered"][0]
    rig.ask("forget", session_id="earlier")
    assert holds(ERASED) and not holds(quoted)
