"""Which of the client's transcripts `cgctl learn` takes for this repository's, and the installer's offer."""

import json
import re
import subprocess

import pytest

from context_graph.daemon.cgctl.learning import transcripts_of
from context_graph.daemon.clients.claude.archive import archive_folder
from support import payloads as p
from support.machine import Machine
from support.scenes import opening, stuck, unstuck
from support.transcripts import transcript


def archive(folder, name, started_in, work=None, filed_under=None):
    """A transcript, after the bookkeeping that may open one."""
    path = folder / (filed_under or re.sub(r"[^A-Za-z0-9]", "-", str(started_in))[:200]) / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    records = transcript(work or [p.prompt(f"Count the quokkas of {name}.")], started_in, name)
    path.write_text('\ufeff{"type": "file-history-snapshot"}\r\n\n{"torn\n' + records)
    return path


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@localhost"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def names(folder):
    return {path.stem for path in transcripts_of(str(folder))}


def test_a_repository_has_the_sessions_of_its_subfolders_and_worktrees_and_no_others(tmp_path):
    shop, tree = tmp_path / "shop", tmp_path / "elsewhere" / "tree"
    for repository in (shop, shop / "vendored", tmp_path / "shop-web"):
        repository.mkdir()
        git(repository, "init")
    (shop / "web").mkdir()
    git(shop, "commit", "--allow-empty", "-m", "First")
    git(shop, "worktree", "add", tree)
    ours = {"root": shop, "subfolder": shop / "web", "worktree": tree, "removed": shop / "gone" / "since"}
    for name, folder in (ours | {"nested": shop / "vendored", "same-slug": tmp_path / "shop-web"}).items():
        path = archive(archive_folder(), name, folder)
        archive(path.with_suffix(""), f"agent-{name}", folder, filed_under="subagents")
    assert names(shop) == names(tree) == names(shop / "web") == {*ours, *(f"agent-{name}" for name in ours)}
    assert names(tmp_path / "shop-web") == {"same-slug", "agent-same-slug"}


def test_outside_git_subfolders_count_and_a_moved_project_is_known_by_its_folders_name(tmp_path):
    (notes := tmp_path / "notes🚀").mkdir()
    archive(archive_folder(), "under", notes / "drafts")
    archive(archive_folder(), "beside", tmp_path / "notes🚀2")
    archive(archive_folder(), "moved", "/gone", filed_under=re.sub("[^A-Za-z0-9]", "-", f"{tmp_path}/notes--"))
    assert names(notes) == {"under", "moved"}


@pytest.mark.client
def test_it_learns_what_the_real_client_wrote_under_a_long_path_with_an_emoji(running):
    from support.client import Client, say

    project = running.project / "🚀 café" / ("long" * 40) / ("path" * 40)
    (project / "web").mkdir(parents=True)
    git(project, "init")
    client = Client(running.root, env={"HOME": running.env["HOME"]})
    folders = (project, project / "web")
    ids = {client.run([say("Done.")], prompts=["Count the quokkas."], cwd=cwd).session_id for cwd in folders}
    assert json.loads(running.cgctl("learn", "--json", cwd=project).stdout)["files"] == 2
    found = json.loads(running.cgctl("recall", "quokka", "--json", cwd=project).stdout)["results"]
    assert {result["session_id"] for result in found} == ids


@pytest.fixture
def used(tmp_path):
    """A machine on which the client has been at work in two projects."""
    with Machine(tmp_path) as machine:
        folder = machine.home / ".claude/projects"
        archive(folder, "ours", machine.project, [*opening(), *stuck(2), *unstuck(2)])
        archive(folder, "theirs", machine.bin)
        yield machine


def stored(machine):
    return {row["session_id"] for row in json.loads(machine.cgctl("sessions", "--all", "--json").stdout)}


def test_the_installer_learns_only_when_told_to_and_shows_what_it_found(used):
    assert "2 transcripts" in used.answer(b"y\n", "install", "--yes").stdout and not stored(used)
    assert "Learn them now?" in used.answer(b"y\nn\n", "install", "--every-prompt").stdout and not stored(used)
    shown = used.answer(b"y\n\n", "install", "--on-change").stdout.partition("Learn them now?")[2]
    assert stored(used) == {"ours", "theirs"} and "Makefile" in used.cgctl("recall", "zebra").stdout
    assert "project\nNothing to mend: nothing keeps costing in 1 session" in shown


def test_a_project_install_learns_that_project_alone(used):
    refused = used.install("--scope", "project", "--learn", code=1)
    assert "daemon is not running" in refused.stderr
    used.cgctl("install", "--scope", "project", "--yes", "--learn")
    assert stored(used) == {"ours"}
