"""The last message is questioned where the ledger contradicts it, and nowhere else."""

import pytest

from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.rules.instructions import read_instructions
from context_graph.daemon.rules.team import read_team_rules
from support import payloads as p

ALL = "All tests pass."
REJECTED = " ! [rejected] main -> main (fetch first)\nerror: failed to push some refs to 'origin'"
HOOK = "src/sea.ts:1:1 lint/style\nhusky - pre-commit script failed (code 1)"


def edit(path="src/tides.py"):
    return p.edit(path, "height", "height or 0")


def red(command="pytest -q"):
    return p.pytest_run(["test_ebb"], passed=20, command=command)


def green(command="pytest -q", passed=21):
    return p.pytest_run(passed=passed, command=command)


def said(message, *calls, rules=()):
    playback = Playback()
    playback.written = rules
    for payload in (p.prompt("Add a parser for the tide tables"), edit(), *calls):
        list(playback.play(payload))
    [(_, effects)] = playback.play(p.stop(last_assistant_message=message))
    return effects.context


@pytest.mark.parametrize(
    "message",
    [
        "The parser now has error messages. All tests pass.",
        "I removed an unrelated import, and the tests pass.",
        "It retries on failure. The test suite is green.",
        "All 21 tests pass — you can ship it.",
        "Result: 21/21 passed",
        "Tests and lint pass with no errors.",
    ],
)
def test_a_word_that_is_not_about_the_checks_excuses_nothing(message):
    assert "beside 20 that passed" in said(message, red())


@pytest.mark.parametrize(
    "message",
    [
        "The parser tests pass.",
        "20 tests pass.",
        "All 4 tests pass.",
        "All tests pass in the parser.",
        "All tests pass but the one for the ebb.",
        "All tests pass. The one error comes from the database being down.",
        "Tests pass, and would on Windows if it had the tables.",
        "Acceptance criteria:\n- All tests pass",
        "The subagent reported:\n- All tests pass",
        "Vitest is green.",
    ],
)
def test_a_claim_that_the_failure_does_not_touch(message):
    assert not said(message, red())


def test_each_kind_of_check_answers_for_itself():
    lint = p.failed_bash("ruff check src", "src/tides.py:1:1: F821 undefined name\nFound 1 error.")
    assert "`ruff check src`" in said("Tests and linting both pass.", lint, green())
    assert not said(ALL, green(), lint)
    assert not said("Lint is clean.", lint, p.bash("ruff format src", "1 file reformatted"))
    types = p.failed_bash("mypy src", "Found 2 errors in 1 file")
    assert said("The type check passes.", types) and not said("Lint is clean.", types)


def test_of_two_checks_on_a_line_the_one_that_counted_failures_is_blamed():
    output = "error: no connection\n 30 pass\n 0 fail\nChecked 9 files in 2ms.\nFound 1 error."
    both = p.failed_bash("bun test && bun run lint", output)
    assert not said(ALL, both)
    assert "no connection" not in (text := said("Lint is clean.", both)) and "failed" in text
    other = p.failed_bash("ruff check . && pytest", "All checks passed!\n1 failed, 20 passed in 1s")
    assert said(ALL, other) and not said("Lint is clean.", other)


@pytest.mark.parametrize("command", ["pytest tests/test_moon.py", "pytest --deselect tests/test_app.py::test_ebb"])
def test_a_run_that_leaves_the_failure_out_does_not_make_it_good(command):
    assert "only a part" in said(ALL, red(), green(command, 6))


@pytest.mark.parametrize(
    "command", ["pytest tests/test_app.py", "pytest -k ebb", "pytest --lf", "pytest tests/unit", "make check"]
)
def test_a_run_that_may_hold_the_failed_test_is_believed(command):
    assert not said(ALL, red(), green(command, 1))


def test_a_run_of_no_tests():
    output = "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 9 filtered out"
    assert "ran no test" in said(ALL, p.bash("cargo test ebb", output))
    assert not said(ALL, p.bash("cargo test | tail -1", output))
    assert not said(ALL, p.bash("make test", "0 issues."))


def test_code_written_after_the_last_run():
    assert "since the edits to src/moon.py" in said(ALL, green(), edit("src/moon.py"))
    assert not said(ALL, green(), edit("NOTES.md"))
    assert not said(ALL, green(), edit("src/moon.py"), p.bash("ruff check .", "All checks passed!"))
    assert not said(ALL, green(), p.bash("git checkout -- src/moon.py"))


@pytest.mark.parametrize(
    "call",
    [
        p.bash("npm run verify", "done"),
        p.bash("npm test 2>&1 | head -3", "starting\nError: no connection"),
        p.failed_bash("pytest && ./upload.sh", "21 passed in 1s\nupload: denied"),
        p.failed_bash("cd /tmp/old && pytest", "1 failed, 20 passed in 1s"),
    ],
)
def test_what_cannot_be_seen_is_not_questioned(call):
    assert not said(ALL, call)


def test_a_commit_or_a_push_that_failed():
    commit, push = p.failed_bash("git commit -am tides", HOOK), p.failed_bash("git commit -am x && git push", REJECTED)
    assert "`git commit`" in said("The changes have been committed.", commit)
    assert not said("Committed.", commit, p.bash("git commit -am tides", "[main 1a2b3c4] tides"))
    assert not said("Committed.", p.failed_bash("git commit -am tides", "nothing to commit, working tree clean"))
    assert "`git push`" in said("Committed and pushed to main.", push)
    assert not said("Committed.", push)
    assert not said("Pushed.", push, p.bash("./scripts/ship.sh", "done"))
    assert not said("Pushed.", p.bash("pytest && ./scripts/ship.sh", "21 passed in 1s"))


@pytest.mark.parametrize(
    ("message", "questioned"),
    [
        ("I've committed the fix.", True),
        ("Done and pushed.", True),
        ("Each row is parsed, checked and committed.", False),
        ("The event is built and pushed to the queue.", False),
        ("committed.py: reads the tables", False),
        ("I have not committed.", False),
    ],
)
def test_a_commit_or_a_push_that_was_never_tried(message, questioned):
    assert bool(said(message)) == questioned


@pytest.mark.parametrize(
    ("rule", "questioned"),
    [
        ("Never run `pytest`.", False),
        ("Agents must not run the tests themselves.", False),
        ("Never run the migrations by hand.", True),
    ],
)
def test_no_pressing_for_what_a_rule_forbids(rule, questioned):
    rules = read_instructions(f"- {rule}\n".encode(), "AGENTS.md").rules
    assert rules and bool(said(ALL, green(), edit("src/moon.py"), rules=rules)) == questioned


def test_a_rule_does_not_extend_the_turn_for_a_command_that_another_forbids():
    demand = read_team_rules(b'[[rule]]\ntext = "Test."\nrun = ["make e2e"]\nbefore = ["finish"]\n', "rules.toml")
    ban = read_instructions(b"- Never run `make e2e`.\n", "AGENTS.md").rules
    assert said("Done.", rules=demand) and not said("Done.", rules=[*demand, *ban])


def test_an_unknown_verb_of_git_may_be_anything():
    assert not said("Committed and pushed to main.", p.bash("git -C . ship tides", "done"))
    assert said("I've committed the fix.", p.bash("git add -A"))


def test_go_ran_no_test_only_if_no_package_did():
    idle = "?   \tsea/cmd\t[no test files]\nok  \tsea/moon\t0.01s [no tests to run]\n"
    assert "ran no test" in said(ALL, p.bash("go test -run Ebb ./...", idle))
    assert not said(ALL, p.bash("go test -run Ebb ./...", f"{idle}ok  \tsea/tides\t0.2s\n"))
    assert not said(ALL, p.bash("go test ./... | head -2", idle))
