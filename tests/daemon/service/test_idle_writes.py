"""A command that left a file as it was is no edit. The commands are reported, and the test changes the disk itself."""

import json
import subprocess

import pytest

from support import payloads as p

SED = "sed -i 's/ebb/flow/' tides.py moon.py"


@pytest.fixture
def files(rig):
    for name in ("tides.py", "moon.py"):
        (rig.project / name).write_text("height = 1\n")
    rig.play(p.session_start(), p.prompt("Rename ebb to flow"))


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def edited(rig):
    return json.loads(rig.cgctl("status", "--json").stdout)["sessions"][0]["unchecked"]


def test_files_that_were_read_are_known_by_their_stamps(rig, files):
    rig.play(p.bash("cat tides.py moon.py", "height = 1"))
    (rig.project / "moon.py").write_text("flow = 1\n")
    rig.play(p.bash(SED))
    assert edited(rig) == ["moon.py"]
    assert list(rig.core.sessions.session(p.SESSION).digest.edited) == ["moon.py"]


def test_files_that_were_never_met_are_known_by_the_index(rig, files):
    git(rig.project, "init", "-b", "main")
    git(rig.project, "add", ".")
    (rig.project / "moon.py").write_text("flow = 1\n")
    rig.play(p.bash(SED))
    assert edited(rig) == ["moon.py"]


def test_a_file_that_was_staged_on_the_same_line_is_an_edit(rig, files):
    git(rig.project, "init", "-b", "main")
    git(rig.project, "add", ".")
    rig.play(p.bash(f"{SED} && git add ."))
    assert sorted(edited(rig)) == ["moon.py", "tides.py"]


def test_with_nothing_to_compare_it_is_an_edit(rig, files):
    rig.play(p.bash(SED))
    assert sorted(edited(rig)) == ["moon.py", "tides.py"]
