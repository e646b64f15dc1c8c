import gzip
import json
from contextlib import closing

import pytest

from context_graph.daemon.store import Store
from context_graph.daemon.store.transfer import EXPORT_VERSION
from support import payloads as p
from support.rig import Rig
from support.scenes import opening, stuck, unstuck
from support.transcripts import transcript
from support.work import SPRITES


def everything_in(instance):
    """Every byte in the state folder, with LevelDB's compression undone."""
    instance.stop()
    data = b"".join(path.read_bytes() for path in instance.state.rglob("*") if path.is_file())
    store = Store(instance.home.store)
    data += b"".join(key + value for key, value in store.database.scan())
    store.close()
    return data.lower()


@pytest.fixture
def filled(running):
    running.play(*opening(), *stuck(5), *unstuck(0), p.session_end())
    running.play(*opening(SPRITES, session_id="later"))
    assert running.invoke("pin", "Use", "tabs.").returncode == 0
    return running


def test_a_forgotten_session_is_gone_from_disk_and_the_next_one_stays(filled):
    filled.cli("consciousness check-identity", json.dumps(p.bash("zebra")).encode()[:-1])
    assert list((filled.state / "set-aside").iterdir())
    assert "Erased session" in filled.invoke("forget", p.SESSION[:6]).stdout
    assert [each["session_id"] for each in filled.ask("status")["sessions"]] == ["later"]
    assert "Use tabs." in filled.invoke("brief").stdout
    data = everything_in(filled)
    assert b"sprite" in data
    assert [word for word in (b"zebra", b"invoice", b"round_vat", p.SESSION.encode()) if word in data] == []


def test_a_forgotten_project_is_gone_and_another_stays(filled):
    other = filled.root / "other"
    other.mkdir()
    filled.play(p.prompt("Polish the telescope mirror.", session_id="third"), project=other)
    assert filled.invoke("forget").returncode == 2
    assert "add --yes" in filled.invoke("forget", "--project").stderr
    assert len(json.loads(filled.invoke("forget", "--project", "--yes", "--json").stdout)["sessions"]) == 2
    data = everything_in(filled)
    assert b"telescope" in data
    gone = (b"zebra", b"invoice", b"sprite", b"use tabs", str(filled.project).lower().encode())
    assert [word for word in gone if word in data] == []


def test_export_and_import_carry_everything(filled):
    file = filled.root / "all.jsonl"
    filled.invoke("export", file)
    assert file.stat().st_mode & 0o777 == 0o600
    saved = file.read_text()
    file.write_bytes(b"\xef\xbb\xbf" + saved.replace("\n", "\r\n\r\n").encode())
    with closing(Rig(filled.root / "second")) as other:
        assert other.cgctl("import", file).stdout == "Imported 2 sessions.\n"
        assert other.cgctl("export").stdout == saved
        assert "Makefile" in other.cgctl("recall", "zebra", cwd=filled.project).stdout
        assert other.ask("loops")["loops_closed"] == 1
        again = other.cgctl("import", "--json", "-", stdin=saved.encode())
        assert json.loads(again.stdout) == {"sessions": 0, "already_here": 2}


def test_a_bad_import_is_refused_whole(filled):
    whole = filled.invoke("export").stdout
    filled.invoke("forget", "later")
    before, lines = filled.invoke("export").stdout, whole.splitlines(keepends=True)
    newer = EXPORT_VERSION + 1
    for text, cause in [
        (whole[: len(whole) // 2], "cut short"),
        ("".join(lines[:-1]), "cut short"),
        ("".join(lines[:3] + lines[4:]), "should be the last"),
        (whole.replace(f'"version":{EXPORT_VERSION}', f'"version":{newer}', 1), f"version {newer}"),
        (whole.replace('"calls":4', '"calls":"four"'), "line "),
        ("name,age\n", "not a file that `cgctl export` wrote"),
    ]:
        refused = filled.invoke("import", "-", stdin=text.encode())
        assert refused.returncode == 1
        assert cause in refused.stderr
    assert filled.invoke("export").stdout == before


def test_learn_fills_memory_and_counts_nothing_twice(rig):
    slug = "".join(char if char.isalnum() else "-" for char in str(rig.project))
    folder = rig.root / "home/.claude/projects" / slug
    folder.mkdir(parents=True)
    work = [*opening(), *stuck(2), *unstuck(2)]

    def learn(*arguments):
        return json.loads(rig.cgctl("learn", "--json", *arguments).stdout)["calls"]

    (folder / "one.jsonl").write_text(transcript(work[:8], rig.project))
    assert [learn(), learn()] == [6, 0]
    (folder / "one.jsonl").write_text(transcript(work, rig.project))
    (folder / "resumed.jsonl.gz").write_bytes(gzip.compress(transcript(work, rig.project, "resumed").encode()))
    rig.restart()
    assert learn() == 4
    assert "Makefile" in rig.cgctl("recall", "zebra").stdout
    assert rig.ask("loops")["loops_initiated"] == 0
    assert rig.ask("status")["sessions"] == []

    watched = opening(SPRITES, session_id="watched")
    rig.play(*watched)
    (folder / "watched.jsonl").write_text(transcript(watched, rig.project, "watched"))
    assert learn(folder / "watched.jsonl") == 0


def test_learn_names_what_it_cannot_read(rig):
    assert "no transcripts in" in rig.cgctl("learn").stderr
    (rig.project / "notes.jsonl").write_text("dear diary\n")
    refused = rig.cgctl("learn", "notes.jsonl")
    assert refused.returncode == 1
    assert "notes.jsonl" in refused.stderr
