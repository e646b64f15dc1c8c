"""The starter rules are added when the user says so, and only then."""

import pytest

from context_graph.daemon.rules.starter import starter_text
from context_graph.daemon.rules.team import TEAM_FILE, USER_FILE

OWN = '# Ours.\n[[rule]]\ntext = "Do not delete the whole crontab."\ncommands = ["crontab -e"]'


@pytest.mark.parametrize(
    ("typed", "arguments", "asked", "added"),
    [
        (b"y\n\n", [], True, False),
        (b"y\ny\n", [], True, True),
        (b"y\n", ["--yes"], False, False),
        (b"y\n", ["--yes", "--offer-learning"], True, True),
        (b"y\ny\n", ["--no-starter-rules"], False, False),
        (b"", ["--yes", "--starter-rules"], False, True),
        (b"", ["--dry-run", "--starter-rules"], False, False),
    ],
)
def test_install_offers_them_and_never_imposes_them(machine, typed, arguments, asked, added):
    said = machine.answer(typed, "install", "--no-service", *arguments).stdout
    assert ("Add them to" in said, machine.settings.with_name(USER_FILE).exists()) == (asked, added)


def test_a_project_install_adds_them_to_that_project(machine):
    machine.install("--scope", "project", "--starter-rules")
    assert (machine.project / TEAM_FILE).read_text() == machine.cgctl("rules", "starter").stdout == starter_text()
    assert not machine.settings.with_name(USER_FILE).exists()


@pytest.mark.parametrize("scope", ["user", "project"])
def test_writing_keeps_what_is_there_and_doubles_nothing(machine, scope):
    path = machine.settings.with_name(USER_FILE) if scope == "user" else machine.project / TEAM_FILE
    machine.write_settings(OWN.encode(), path)
    assert "Added" in machine.cgctl("rules", "starter", "--write", scope).stdout
    written = path.read_text()
    assert written.startswith(OWN) and "git reset --hard" in written and written.count("whole crontab") == 1
    assert "already" in machine.cgctl("rules", "starter", "--write", scope).stdout and path.read_text() == written
    machine.cgctl("rules", "test")


@pytest.mark.parametrize("content", [b"[[rule", b"rule = []\n"])
def test_a_file_that_cannot_take_them_is_left_alone(machine, content):
    machine.write_settings(content, path := machine.settings.with_name(USER_FILE))
    assert USER_FILE in machine.cgctl("rules", "starter", "--write", "user", code=1).stderr
    assert "Nothing was changed" in machine.install("--starter-rules", code=1).stderr
    assert path.read_bytes() == content and not machine.settings.exists()
