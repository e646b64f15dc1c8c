import shutil
from contextlib import closing
from pathlib import Path

import pytest

from context_graph.daemon.store import STORE_VERSION, NewerStoreError, Store, folder, schema
from context_graph.daemon.store.database import VERSION_KEY
from support import payloads as p
from support.damage import DAMAGE, contents

SAMPLES = [Path(__file__).with_name(f"version-{version}") for version in range(1, STORE_VERSION + 1)]
every_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)


@every_sample
def test_every_record_of_a_released_format_decodes(sample, tmp_path):
    with closing(Store(shutil.copytree(sample, tmp_path / "store"))) as store:
        items = list(store.database.scan())
        # Format 1 gave each receipt a record of its own.
        receipts = sum(len(entry.receipts) for entry in store.records(schema.EVENT)) if sample == SAMPLES[0] else 0
        assert len(items) + receipts == int((sample / folder.WITNESS).read_text().split()[1])
        assert [key for key, value in items if not schema.is_sound(key, value)] == []
        later = {"calendar", "bill", "learned", "thinned"} if sample == SAMPLES[0] else set()
        assert {schema.kind_of(key).name for key, _ in items} == {kind.name for kind in schema.KINDS} - later
        assert not store.aside.exists()


@every_sample
def test_sessions_of_a_released_format_resume(sample, rig):
    rig.stop()
    shutil.rmtree(rig.home.store)
    shutil.copytree(sample, rig.home.store)
    rig.start()
    (brief,) = rig.play(p.session_start("resume"), project=p.PROJECT)
    for words in ("rounding of VAT", "Never touch the migrations", "Amounts are whole cents"):
        assert words in brief
    assert rig.session("unfinished")["calls"] == 4
    assert not Path(rig.home.aside).exists()


def make_newer(path, witness=True):
    with closing(Store(path)) as store:
        store.database.put(VERSION_KEY, b"%d" % (STORE_VERSION + 1))
        store.database.put(b"z:unknown", b"of a later release")
    (path / folder.WITNESS).unlink()
    if witness:
        (path / folder.WITNESS).write_text(f"{STORE_VERSION + 1} in another form\n")


@pytest.mark.parametrize("witness", [True, False])
@pytest.mark.parametrize("damaged", [True, False])
def test_a_newer_store_is_refused_untouched(tmp_path, witness, damaged):
    make_newer(tmp_path / "store", witness)
    if damaged:
        DAMAGE["CURRENT missing"](tmp_path / "store")
    before = contents(tmp_path)
    with pytest.raises(NewerStoreError, match=f"format {STORE_VERSION + 1}"):
        Store(tmp_path / "store")
    assert contents(tmp_path) == before


def test_no_command_touches_a_newer_store_and_its_events_wait(instance):
    instance.configure("")
    make_newer(instance.state / "store")
    before = contents(instance.home.store)
    instance.hook(p.prompt("Carry on."))
    for command, code in (("daemon", 78), ("repair", 1), ("backup", 1)):
        done = instance.cgctl(command)
        assert (done.returncode, "upgrade Context Graph" in done.stderr) == (code, True), done.stderr
    assert contents(instance.home.store) == before
    assert len(contents(instance.home.spool)) == 1
