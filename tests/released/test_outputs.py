"""A release's JSON fields are all still there, and what it stored opens whole. `outputs.py` made each record."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from context_graph.daemon.store import schema
from context_graph.daemon.store.forgetting import ERASED
from released.outputs import HERE, WRITTEN_AT, collect, facts, fields
from support import payloads as p

RELEASED = json.loads((HERE / "outputs-6513280.json").read_text())
STORED = RELEASED.pop("stored")


@pytest.fixture
def upgraded(rig):
    rig.stop()
    shutil.rmtree(rig.home.store)
    shutil.copytree(HERE / "store-6513280", rig.home.store)
    rig.clock.now = WRITTEN_AT + 3600
    rig.start()
    return rig


def test_a_field_that_goes_or_changes_its_kind_is_noticed():
    before = fields({"rows": [{"ic": 1, "goal": "x", "note": None}]})
    assert before - fields({"rows": [{"ic": 0.5, "goal": ["x"], "new": 1}]}) == {".rows[].goal:text", ".rows[].note"}


def test_every_field_of_every_command_method_and_tool_is_still_there(tmp_path):
    now = collect(tmp_path)
    missing = {name: sorted(set(old) - set(now[name])) for name, old in RELEASED.items()}
    assert {name: gone for name, gone in missing.items() if gone} == {}


def test_its_store_opens_whole_and_its_receipts_replay(upgraded):
    assert facts(upgraded) == STORED
    assert STORED["sessions"][p.SESSION]["nudges"] == 1
    assert all(schema.is_sound(*item) for item in upgraded.core.store.database.scan())
    assert not Path(upgraded.home.aside).exists()
    (brief,) = upgraded.play(p.session_start("resume", session_id="earlier"), project=p.PROJECT)
    for words in ("rounding of VAT", "Never touch the migrations", "Amounts are whole cents"):
        assert words in brief


def test_its_export_imports_whole(rig):
    rig.clock.now = WRITTEN_AT + 3600
    Path(rig.home.transfer).mkdir()
    Path(rig.home.transfer, "old").write_bytes(gzip.decompress((HERE / "export-6513280.jsonl.gz").read_bytes()))
    assert rig.ask("import", name="old") == {"sessions": 2, "already_here": 0}
    assert facts(rig) == STORED


def test_what_its_nudges_quoted_from_a_session_is_forgotten_with_that_session(upgraded):
    def holds(words):
        return any(words.encode() in value for _, value in upgraded.core.store.database.scan())

    assert "edits to Makefile" in STORED["sessions"][p.SESSION]["delivered"][0]
    upgraded.ask("forget", session_id="earlier")
    assert holds(ERASED) and not holds("edits to Makefile")
