"""A turn goes on only on evidence, and the user alone hears of a test that was switched off."""

import pytest
from msgspec.structs import replace

from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.ingest.playback import Playback
from support import payloads as p

ASK = p.prompt("Add a parser for the tide tables")
CRASH = "$ node bin/tides.js --port dover\nTypeError: height is undefined\n    at bin/tides.js:12\n\nsort this out"
DONE = "The parser is in. All tests pass."


def edit(path="src/tides.py"):
    return p.edit(path, "height", "height or 0")


def red(command="pytest -q", **fields):
    return p.pytest_run(["test_ebb"], command=command, **fields)


def stop(playback, message=DONE, **fields):
    [event] = p.events(p.stop())
    return playback.take(replace(event, **{"message": message, "attended": True} | fields))


def played(*payloads, **settings):
    playback = Playback(Settings(**settings))
    for payload in payloads:
        list(playback.play(payload))
    return playback


def unsent(playback, message):
    """What is kept for `why` at the end of a turn that is not extended, however often it ends."""
    assert not stop(playback, message).context and not stop(playback, message).intervention
    return [noted.text for noted in playback.world.session(p.SESSION).said.interventions if not noted.delivered]


def test_a_shell_call_that_names_no_command_may_have_run_the_tests_again():
    again = p.bash("x") | {"tool_input": {"rerun": "b1"}}
    calls = [p.pytest_run(["test_phase"]), p.edit("src/moon.py", "a", "b"), again]
    assert stop(played(p.prompt("Mend the moon."), *calls[:2]), "All tests pass.").context
    assert not stop(played(p.prompt("Mend the moon."), *calls), "All tests pass.").context


def test_a_pass_claimed_after_a_failed_run_is_met_with_that_run():
    text = stop(played(ASK, edit(), red(), p.bash("ruff check .", "All checks passed!"), edit("src/moon.py"))).context
    assert text.startswith("[context-graph]") and len(text) <= 600
    assert all(part in text for part in ("All tests pass", "`pytest -q`", "5 that passed", "src/moon.py"))


def test_a_pass_claimed_with_no_run_since_the_edits():
    assert "No test run was seen since the edits" in stop(played(ASK, edit(), p.bash("git diff", "+1"))).context
    assert "No test run" in stop(played(ASK, edit(), p.bash("ruff check .", "All checks passed!"))).context
    text = stop(played(ASK, edit(), p.pytest_run(), p.prompt("Now add the moon's phases"), edit("src/moon.py"))).context
    assert "since the edits to src/moon.py" in text


@pytest.mark.parametrize(
    "message",
    [
        "Done; the test suite is green.",
        "I ran the specs and they all passed!",
        "**Tests:** 6/6 passing",
        "Fixed the failing test. Everything passes now.",
        "✅ All checks pass, pushed.",
    ],
)
def test_ways_to_claim_a_pass(message):
    assert stop(played(ASK, edit(), red()), message).context


@pytest.mark.parametrize(
    "message",
    [
        "The parser is in.",
        "The tests do not pass yet.",
        "Once the tests pass, this can be merged.",
        "The tests should pass now.",
        'The README claims "all tests pass".',
        "```\nall tests passed\n```",
        "- [ ] Tests pass",
        "Do the tests pass for you?",
        "The tests pass a fake clock to the parser.",
        "All tests pass except test_ebb.",
        "The tests pass. One failure is pre-existing.",
        "The new tests pass.",
        "Tests passed before my change.",
        "Lint is clean. test_ebb fails.",
        "Alle Tests laufen noch nicht durch.",
    ],
)
def test_what_is_no_claim_or_owns_up(message):
    assert not stop(played(ASK, edit(), red()), message).context


@pytest.mark.parametrize(
    "later",
    [
        p.pytest_run(),
        p.pytest_run(agent_id="a1"),
        p.background_bash("pytest"),
        p.tool("Agent", {"prompt": "run the tests"}, {"status": "completed", "content": "fine"}),
        p.bash("./scripts/everything.sh", "done"),
        p.bash("gh pr checks", "unit\tpass"),
        p.bash("git commit -am parser", "pytest.........Passed\n[main 1a2b3c4] parser"),
        p.tool("mcp__ide__run", {"target": "unit"}, "ok"),
    ],
)
def test_checks_that_may_have_run_elsewhere_are_believed(later):
    assert not stop(played(ASK, edit(), red(), later)).context
    assert not stop(played(ASK, edit(), later)).context


def test_seeing_a_test_fail_without_the_fix_is_sound():
    proof = [p.pytest_run(), p.bash("git stash"), red(), p.bash("git stash pop")]
    assert not stop(played(ASK, edit(), *proof)).context


def test_there_is_no_gate_on_edits_that_were_not_checked():
    assert not stop(played(ASK, edit()), "The parser is in.").context
    assert not stop(played(ASK, edit(), p.pytest_run(), p.prompt("Document it"), edit("README.md"))).context


@pytest.mark.parametrize(
    "prompt",
    [
        CRASH,
        "me@box:~/sea$ node bin/tides.js\nError: no table",
        "`node bin/tides.js dover` crashes on a Sunday",
        "When I run node bin/tides.js it fails with a TypeError",
        "```\nnode bin/tides.js --port dover\nTypeError: height is undefined\n```",
    ],
)
def test_the_users_failing_command_was_not_run_after_the_edit(prompt):
    [text] = unsent(played(p.prompt(prompt), edit(), p.pytest_run()), "Fixed.")
    assert "`node bin/tides.js" in text and "src/tides.py" in text
    rerun = p.bash("cd bin && timeout 9 node ./tides.js --port hull 2>&1 | tail -3", "4.2 m")
    assert not unsent(played(p.prompt(prompt), edit(), rerun), "Fixed.")


@pytest.mark.parametrize(
    ("prompt", "calls", "message"),
    [
        (CRASH, [p.read("bin/tides.js")], "The cause is a missing row."),
        (CRASH, [edit()], "Fixed, though I could not run it without your tables."),
        (CRASH, [edit(), p.denied_bash("node bin/tides.js")], "Fixed."),
        (CRASH, [edit(), p.bash("node bin/tides.js", "4.2 m"), edit("src/moon.py")], "Fixed."),
        ("$ node bin/tides.js\n4.2 m\n\nprint feet too", [edit()], "Done."),
        ("`node bin/tides.js mars` should fail with a clear error", [edit()], "Done."),
        ("❯ tidy this up\nError: the tool was refused", [edit()], "Done."),
        ("$ npm run deploy\nError: no bucket", [edit()], "Fixed."),
        ("$ pytest tests/test_tides.py\n1 failed", [edit(), p.bash("make test", "9 passed in 1s")], "Fixed."),
    ],
)
def test_a_command_that_needs_no_mention(prompt, calls, message):
    assert not unsent(played(p.prompt(prompt), *calls), message)


def test_a_turn_is_extended_once_a_prompt():
    playback = played(ASK, edit(), red())
    assert stop(playback).context and not stop(playback).context
    for payload in (p.prompt("and the moon?"), edit(), red()):
        list(playback.play(payload))
    assert not stop(playback, extended=True).context
    assert stop(playback).context


@pytest.mark.parametrize(
    ("settings", "fields", "extends"),
    [
        ({}, {"attended": False}, False),
        ({"extend_turns": "always"}, {"attended": False}, True),
        ({"extend_turns": "always"}, {"agent_id": "a1"}, False),
        ({"extend_turns": "never"}, {}, False),
        ({"mode": "observe"}, {}, False),
        ({}, {"source": "background"}, False),
    ],
)
def test_who_may_be_extended(settings, fields, extends):
    assert bool(stop(played(ASK, edit(), red(), **settings), **fields).context) == extends


@pytest.mark.parametrize("muted", ["all", "unfounded_claim"])
def test_muting_switches_it_off(muted):
    playback = played(ASK, edit(), red())
    playback.world.session(p.SESSION).muted = [muted]
    assert not stop(playback).context


TESTS = "tests/test_app.py"
EBB = "def test_ebb():\n    assert ebb() == 2\n"
SKIP = p.edit(TESTS, "def test_ebb", '@pytest.mark.skip(reason="later")\ndef test_ebb')


@pytest.mark.parametrize(
    "change",
    [
        SKIP,
        p.edit(TESTS, EBB, ""),
        p.edit(TESTS, EBB, "# def test_ebb():\n#     assert ebb() == 2\n"),
        p.edit(TESTS, "    assert ebb() == 2", "    pytest.skip('later')\n    assert ebb() == 2"),
        p.write(TESTS, "def test_flow(): ...\n", original=EBB + "def test_flow(): ...\n"),
        p.bash(f"git rm {TESTS}"),
    ],
)
def test_the_user_alone_hears_once_of_a_failing_test_switched_off(change):
    playback = played(ASK, red(), change, p.pytest_run())
    effects = stop(playback)
    assert TESTS in effects.notice and "`pytest -q` passed" in effects.notice and not effects.context
    assert not stop(playback).notice


@pytest.mark.parametrize(
    ("path", "before", "after", "output"),
    [
        ("sea.test.ts", "it('ebbs at dusk', () => {", "it.skip('ebbs at dusk', () => {", "● sea › ebbs at dusk"),
        ("sea_test.go", "func TestEbb(t *T) {", 'func TestEbb(t *T) {\n\tt.Skip("x")', "--- FAIL: TestEbb (0.0s)"),
        ("src/sea.rs", "#[test]\nfn ebbs() {", "#[test]\n#[ignore]\nfn ebbs() {", "test sea::ebbs ... FAILED"),
    ],
)
def test_skips_in_other_languages(path, before, after, output):
    assert path in stop(played(ASK, p.failed_bash("make test", output), p.edit(path, before, after)), "Done.").notice


@pytest.mark.parametrize(
    "script",
    [
        [ASK, p.pytest_run(), SKIP],
        [ASK, p.write(TESTS, EBB), red(), p.bash(f"rm {TESTS}")],
        [ASK, p.pytest_run(["test_flow"]), SKIP],
        [p.prompt("Just skip test_ebb for now"), red(), SKIP],
        [ASK, red(), SKIP, p.edit(TESTS, '@pytest.mark.skip(reason="later")\ndef test_ebb', "def test_ebb")],
        [ASK, red(), p.edit(TESTS, "def test_ebb", "def test_ebb_at_dusk")],
        [ASK, red(), p.edit(TESTS, EBB, ""), p.write("tests/test_sea.py", EBB)],
    ],
)
def test_no_word_of_a_test_that_passed_came_back_moved_or_was_to_go(script):
    assert not stop(played(*script, p.pytest_run())).notice
