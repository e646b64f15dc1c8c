"""What a new session hears of the last one, with a real repository."""

import subprocess

import pytest

from support import payloads as p
from support.scenes import turn

LEFT = "The filter is in.\n\nStill open: paging, and a line in the manual."


def git(rig, *words):
    settings = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *settings, *words], cwd=rig.project, check=True, capture_output=True)


@pytest.fixture
def repo(rig):
    git(rig, "init", "-q")
    (rig.project / "orders.py").write_text("a")
    git(rig, "add", ".")
    git(rig, "commit", "-qm", "First")
    return rig


def work(rig, *after, path="orders.py"):
    rig.play(p.session_start(), p.prompt("Let the orders be filtered by date."))
    (rig.project / path).parent.mkdir(exist_ok=True)
    (rig.project / path).write_text("b")
    rig.play(p.edit(path, "a", "b"), *after, p.stop(last_assistant_message=LEFT), p.session_end())


def handoff(rig, name="next"):
    return rig.play(p.session_start(session_id=name), gap=7200)[0].partition("[context-graph] ")[2].splitlines()


def test_open_work_comes_with_gits_word_the_request_the_checks_and_the_end_of_the_message(repo):
    (repo.project / "a note.txt").write_text("mine")
    work(repo, p.pytest_run(["test_dates"], error="KeyError: 'day'"))
    assert handoff(repo) == [
        "The last session in this project stopped here, 2 hours ago. This is background, not a task to resume.",
        "By git, not committed: orders.py, a note.txt.",
        'The user had last asked: "Let the orders be filtered by date."',
        "After the last edit, `pytest -q` failed with \"KeyError: 'day'\".",
        'The agent\'s last message ended: "The filter is in. Still open: paging, and a line in the manual."',
    ]


def test_a_check_from_before_the_last_edit_does_not_count(repo):
    work(repo, p.pytest_run(), p.edit("orders.py", "b", "c"))
    assert "No check was seen after the last edit." in handoff(repo)


def test_a_red_suite_is_hidden_neither_by_a_narrower_run_nor_by_a_commit(rig):
    narrower = p.pytest_run(command="pytest -q tests/test_other.py")
    work(rig, p.pytest_run(["test_dates"], error="KeyError: 'day'"), narrower, p.bash("git commit -am wip"))
    assert "`pytest -q` failed with" in "\n".join(handoff(rig))


def test_edits_that_were_thrown_away_are_said_to_have_changed(repo):
    work(repo)
    git(repo, "checkout", ".")
    assert "- Changed on disk: orders.py." in handoff(repo)


def test_a_file_in_a_new_folder_is_open_work(repo):
    work(repo, path="filters/dates.py")
    assert "By git, not committed: filters/." in handoff(repo)


def test_work_that_the_user_committed_by_hand_takes_one_line_with_what_is_unpushed(repo, tmp_path):
    git(repo, "clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    git(repo, "remote", "add", "origin", str(tmp_path / "origin"))
    git(repo, "fetch", "-q")
    work(repo)
    git(repo, "commit", "-qam", "Filter")
    (line,) = handoff(repo)
    assert "git no longer shows as changes" in line
    assert line.endswith("By git, not pushed: 1 commit.")


def test_a_committed_request_is_not_handed_over(rig):
    commit = p.bash("git commit -am 'Filter orders by date'")
    work(rig, commit)
    (line,) = handoff(rig)
    assert 'was seen to commit its edits, last as "Filter orders by date". The agent ended: "The filter' in line
    assert "Let the orders" not in line
    later = [p.prompt("Rename the till."), p.edit("till.py", "a", "b"), p.bash("git commit -am Rename")]
    later += [*turn("Give receipts a logo.", "receipt.py"), p.session_end()]
    rig.play(*(payload | {"session_id": "next"} for payload in later))
    told = "\n".join(handoff(rig, "third"))
    assert "Give receipts a logo." in told
    assert "no commit seen afterwards: receipt.py." in told
    assert "till" not in told


def test_a_question_asked_since_does_not_hide_open_work(repo):
    work(repo)
    question = [p.session_start(), p.prompt("What is a bloom filter?"), p.stop(last_assistant_message="A set.")]
    repo.play(*(payload | {"session_id": "aside"} for payload in [*question, p.session_end()]))
    told = handoff(repo)
    assert told[0].startswith("The last session that edited this project")
    assert "filtered by date" in told[2]
