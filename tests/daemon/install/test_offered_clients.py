"""A plain install offers every client that it finds, and adds another than the usual one only when told to."""

import pytest

PLAIN = ("install", "--no-service", "--no-starter-rules")


def have(machine, *clients):
    for name in clients:
        (machine.home / f".{name}").mkdir()


def hooked(machine):
    files = {"claude": machine.settings, "codex": machine.home / ".codex/hooks.json"}
    return [name for name, path in files.items() if path.exists()]


@pytest.mark.parametrize(
    ("found", "typed", "arguments", "installed"),
    [
        (["claude", "codex"], b"y\ny\ny\n", [], ["claude", "codex"]),
        (["claude", "codex"], b"y\nn\ny\n", [], ["claude"]),
        (["claude", "codex"], b"n\ny\ny\n", [], ["codex"]),
        (["claude", "codex"], b"n\nn\n", [], []),
        (["claude", "codex"], b"y\ny\nn\n", [], []),
        (["claude", "codex"], b"y\ny\n", ["--yes", "--offer-learning"], ["claude", "codex"]),
        (["claude", "codex"], b"y\ny\n", ["--yes"], ["claude"]),
        (["claude", "codex"], b"y\ny\n", ["--client", "codex"], ["codex"]),
        (["codex"], b"y\ny\n", [], ["codex"]),
        (["claude"], b"y\n", [], ["claude"]),
        ([], b"y\n", [], ["claude"]),
    ],
)
def test_in_a_terminal_the_answers_decide(machine, found, typed, arguments, installed):
    have(machine, *found)
    machine.answer(typed, *PLAIN, *arguments, code=0 if installed else 1)
    assert hooked(machine) == installed
    machine.cgctl("uninstall", "--yes")
    assert machine.files() == {}


def test_a_second_install_asks_only_of_what_is_new(machine):
    machine.install()
    have(machine, "codex")
    said = machine.answer(b"y\ny\n", *PLAIN).stdout
    assert (said.count("Install for"), "/hooks" in said, hooked(machine)) == (1, True, ["claude", "codex"])
    assert "?" not in machine.answer(b"", *PLAIN).stdout


def test_one_invalid_file_leaves_every_client_as_it_was(machine):
    have(machine, "claude", "codex")
    (machine.home / ".codex/config.toml").write_text("= oops")
    assert "Nothing was changed" in machine.answer(b"y\ny\ny\n", *PLAIN, code=1).stderr
    assert hooked(machine) == []


@pytest.mark.parametrize("arguments", [["--yes"], ["--dry-run"]])
def test_unasked_it_says_that_claude_code_is_missing_and_names_the_other(machine, arguments):
    have(machine, "codex")
    said = machine.cgctl(*PLAIN, *arguments).stdout
    assert "Claude Code was not found" in said and "`cgctl install --client codex`" in said
    assert "codex" not in hooked(machine)


def test_without_claude_code_an_upgrade_is_for_the_client_that_was_chosen(machine):
    have(machine, "codex")
    machine.install("--client", "codex")
    (machine.home / ".codex/hooks.json").unlink()
    machine.install()
    assert hooked(machine) == ["codex"]
    have(machine, "claude")
    machine.install()
    assert hooked(machine) == ["claude", "codex"]
