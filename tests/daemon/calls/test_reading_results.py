import pytest

from context_graph.daemon.calls.commands import Use
from context_graph.daemon.calls.counts import count_checks
from context_graph.daemon.events.event import Check, Outcome
from support import payloads as p
from support.digests import session_of


def call_of(payload):
    return p.events(payload)[0].call


def digest_of(*payloads):
    return session_of(p.events(*payloads)).digest


@pytest.mark.parametrize(
    ("output", "passed", "failed"),
    [
        (" 9 pass\n 2 fail\n 30 expect() calls\nRan 11 tests across 2 files. [8.00ms]", 9, 2),
        ("[ FAIL 1 | WARN 3 | SKIP 0 | PASS 7 ]", 7, 1),
        ("FAILED | 4 passed | 1 failed (20ms)", 4, 1),
        ("Found 3 errors (3 fixed, 0 remaining).", 0, 0),
        ("Found 3 errors (1 fixed, 2 remaining).", 0, 2),
        ("✖ 2 problems (0 errors, 2 warnings)", 0, 0),
        ("Checked 9 files in 4ms. No fixes applied.\nFound 2 errors.", 0, 2),
        ("3 issues:\n* errcheck: 3", 0, 3),
        ("0 issues.", 0, 0),
        ("ok  \tshop/a\t0.1s\nFAIL\tshop/b [build failed]", 1, 1),
        (" Test Files  1 failed | 2 passed (3)\n      Tests  8 passed (8)", 8, 1),
        ("web:test:  Tests  1 failed | 3 passed (4)\napi:test:  Tests  2 passed (2)", 5, 1),
        ("apps/ui test: Tests:       2 failed, 5 passed, 7 total", 5, 2),
        ("     Summary [   0.4s] 6 tests run: 5 passed, 1 failed, 0 skipped", 5, 1),
        ("DONE 12 tests, 1 skipped, 2 failures in 1.2s", 10, 2),
        ("[info] Tests: succeeded 4, failed 2, canceled 0, ignored 0, pending 0", 4, 2),
        ("Ran 5 tests containing 9 assertions.\n1 failures, 1 errors.", 3, 2),
        ("Test summary: total: 8, failed: 1, succeeded: 7, skipped: 0, duration: 1.0s", 7, 1),
        ("OK (6 tests, 14 assertions)", 6, 0),
        ("Executed 2 tests, with 1 failure (0 unexpected)\nExecuted 5 tests, with 1 failure (0 unexpected)", 4, 1),
        ("00:03 +11 -2: Some tests failed.", 11, 2),
        ("[  PASSED  ] 3 tests.\n[  FAILED  ] 1 test, listed below:", 3, 1),
        ("test cases: 4 | 3 passed | 1 failed", 3, 1),
        ("7 specs, 1 failure", 6, 1),
        ("4 files inspected, 3 offenses detected", 0, 3),
        (" [ERROR] Found 2 errors", 0, 2),
        ("5 successes / 1 failure / 0 errors / 0 pending : 0.1 seconds", 5, 1),
        ("mypy.....................Failed\nruff.....................Passed", 1, 1),
        ("[warn] Code style issues found in 2 files.", 0, 1),
        ("Tests run: 2, Failures: 1, Time elapsed: 1 s\n[ERROR] Tests run: 6, Failures: 1, Errors: 0", 5, 1),
        ("2 failed, 1 passed in 0.1s\r\n", 1, 2),
    ],
)
def test_reports_are_counted(output, passed, failed):
    assert count_checks(output) == Check(passed, failed)


@pytest.mark.parametrize(
    ("payload", "outcome"),
    [
        (p.bash("bun test | tail -3", " 3 pass\n 1 fail"), Outcome.FAILED),
        (p.bash("bun test 2>&1 | tail", "error: logged by a test\n 3 pass\n 0 fail"), Outcome.OK),
        (p.bash("ruff check --fix", "Found 2 errors (2 fixed, 0 remaining)."), Outcome.OK),
        (p.bash("pnpm test | tail", "Tests  3 passed (3)\n ELIFECYCLE  Test failed."), Outcome.FAILED),
        (p.bash('tsc > out.txt; echo "status $?"', "status 2"), Outcome.FAILED),
        (p.bash('tsc > out.txt; echo "status $?"', "status 0"), Outcome.OK),
        (p.bash("make -s && echo good || echo bad", "bad"), Outcome.FAILED),
        (p.bash("git commit -m x 2>&1 | tail -1", "husky - pre-commit script failed (code 1)"), Outcome.FAILED),
        (p.bash("gh pr view 3", "Before:\n2 failed, 1 passed in 0.1s"), Outcome.OK),
        (p.bash("cat a.txt | head", "cat: a.txt: No such file or directory"), Outcome.FAILED),
        (p.bash("ls out | head", "ls: out: No such file or directory"), Outcome.OK),
        (p.bash("rmdir a; ls a || echo gone", "ls: a: No such file or directory\ngone"), Outcome.OK),
        (p.failed_bash("diff a.txt b.txt", "1c1\n< a\n> b"), Outcome.OK),
        (p.failed_bash("./gen && grep x out.txt", "boom"), Outcome.FAILED),
        (p.failed_bash("sleep 1; ./serve", "Starting up\nServer failed to start"), Outcome.FAILED),
    ],
)
def test_the_outcome_is_that_of_the_work_and_not_of_the_exit_code(payload, outcome):
    assert call_of(payload).outcome is outcome


@pytest.mark.parametrize(
    ("command", "output", "edited"),
    [
        ("perl -pi -e s/a/b/ tax.rb && rspec", "2 examples, 1 failure", ["tax.rb"]),
        ("rspec && touch done.txt", "2 examples, 1 failure", []),
        ("python - <<X && pytest\nopen('a.py', 'w')\nX", "1 failed in 0.1s", ["a.py"]),
        ("python - <<X\nassert 0\nopen('a.py', 'w')\nX", "Traceback (most recent call last):\nAssertionError", []),
        ("sed -i s/a/b/ no.py && pytest", "sed: can't read no.py: No such file or directory", []),
        ("sed -i s/a/b a.py && pytest", "sed: -e expression #1, char 5: unterminated `s' command", []),
        ("cd no && touch a.py", "bash: cd: no: No such file or directory", []),
        ("rm a.py no.py", "rm: cannot remove 'no.py': No such file or directory", ["a.py"]),
    ],
)
def test_a_line_that_fails_has_edited_only_what_it_reached(command, output, edited):
    assert list(digest_of(p.failed_bash(command, output)).edited) == edited


@pytest.mark.parametrize("command", ["npm install --save-dev jest", "cargo fmt", "eslint --version"])
def test_an_install_a_formatter_or_a_version_is_no_check(command):
    payload = p.bash(command, "done")
    session = session_of(p.events(p.edit("a.js", "a", "b"), payload))
    assert not call_of(payload).verifies
    assert session.ledger.unchecked == ["a.js"]
    assert session.digest.commands[command].use < Use.RUN


def test_a_check_verifies_without_counts_but_not_when_it_was_never_reached():
    assert call_of(p.bash("go vet ./...")).verifies
    assert not call_of(p.failed_bash("cd no && go vet", "bash: cd: no: No such file or directory")).verifies


@pytest.mark.parametrize(("output", "reads"), [("none", []), ("x = 1", ["a.py"])])
def test_a_file_was_not_read_if_the_fallback_has_printed(output, reads):
    assert call_of(p.bash("cat a.py 2>/dev/null || echo none", output)).reads == reads


def test_a_tools_reason_leaves_out_the_input_that_it_quotes():
    first, second = (call_of(p.failed_tool("Edit", {}, f"Not found:\n```\n{text}\n```")) for text in ("a", "b"))
    assert first.failure == second.failure
