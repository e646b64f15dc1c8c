import pytest

from context_graph.daemon.calls.counts import count_checks
from context_graph.daemon.events.event import Check, Outcome
from support import payloads as p

TRACEBACK = "Traceback (most recent call last):\n  File \"a.py\", line {}, in {}\n    run()\nKeyError: 'port'"


def call(payload):
    (event,) = p.events(payload)
    return event.call


@pytest.mark.parametrize(
    ("output", "passed", "failed"),
    [
        ("=== 2 failed, 7 passed, 1 skipped, 1 error in 0.31s ===", 7, 3),
        ("Ran 9 tests in 0.01s\n\nFAILED (failures=2, errors=1, expected failures=4)", 6, 3),
        ("Ran 9 tests in 0.01s\n\nOK", 9, 0),
        ("Test Suites: 1 failed, 1 total\nTests:       2 failed, 5 passed, 7 total", 5, 2),
        (" Test Files  1 failed (1)\n      Tests  1 failed | 4 passed (5)", 4, 1),
        ("  8 passing (12ms)\n  1 failing", 8, 1),
        ("test result: ok. 3 passed; 0 failed; 0 ignored\ntest result: FAILED. 1 passed; 2 failed; 0 ignored", 4, 2),
        ("--- PASS: TestA (0.00s)\n--- FAIL: TestB (0.00s)\nFAIL", 1, 1),
        ("[ERROR] Tests run: 12, Failures: 1, Errors: 2, Skipped: 0", 9, 3),
        ("14 examples, 2 failures", 12, 2),
        ("Failed!  - Failed:     1, Passed:     6, Skipped:     0", 6, 1),
        ("# pass 4\n# fail 1", 4, 1),
        ("Found 3 errors in 2 files (checked 9 source files)", 0, 3),
        ("a.ts(1,2): error TS2304: No name.\nb.ts(3,4): error TS2304: No name.", 0, 2),
        ("a.c:3:1: error: expected ';'\na.c:9:2: warning: unused", 0, 1),
        ("error[E0308]: mismatched types", 0, 1),
        ("✖ 5 problems (2 errors, 3 warnings)", 0, 2),
        ("All checks passed!", 0, 0),
    ],
)
def test_counts(output, passed, failed):
    assert count_checks(output) == Check(passed, failed)


def test_prose_has_no_counts():
    assert count_checks("After 3 failed logins the account locks.\nWe ran 5 tests.") is None


@pytest.mark.parametrize(
    ("payload", "outcome"),
    [
        (p.bash("pytest | tail -1", "1 failed, 4 passed in 0.2s"), Outcome.FAILED),
        (p.bash("python a.py 2>&1 | tail", TRACEBACK.format(3, "main")), Outcome.FAILED),
        (p.bash("make 2>&1 | tail", "make: *** [all] Error 2"), Outcome.FAILED),
        (p.batch(p.failed_bash("./run", "no")), Outcome.FAILED),
        (p.task_output(status="completed", output="1 failed, 4 passed in 0.2s"), Outcome.FAILED),
        (p.bash("cat notes.txt", TRACEBACK.format(3, "main")), Outcome.OK),
        (p.read("log.txt", "Exit code 1\n1 failed, 4 passed in 0.2s"), Outcome.OK),
        (p.bash("pytest -s | tail", "ValueError: logged on purpose\n5 passed in 0.2s"), Outcome.OK),
        (p.bash("python a.py", "ValueError: logged on purpose\nwrote 3 rows"), Outcome.OK),
        (p.failed_bash("grep nothing a.py"), Outcome.OK),
        (p.todo_write({"Fix": "pending"}), Outcome.OK),
        (p.task_output(status="completed", output="starting\nwrote 3 rows"), Outcome.OK),
        (p.rejected_edit("a.py", "x"), Outcome.REJECTED),
        (p.interrupted_bash("make"), Outcome.REFUSED),
        (p.denied_bash("rm -r build"), Outcome.REFUSED),
        (p.background_bash("make"), Outcome.PENDING),
        (p.task_output(), Outcome.PENDING),
        (p.failed_bash("gh pr checks 7", "build\tpending\t0", code=8), Outcome.PENDING),
    ],
)
def test_outcomes(payload, outcome):
    result = call(payload)
    assert result.outcome is outcome
    assert (result.failure is not None) == (outcome in (Outcome.FAILED, Outcome.REJECTED))


@pytest.mark.parametrize(
    ("template", "first", "second"),
    [
        ("Error: timed out after {}", "3.02s", "2998 ms"),
        ("{} fatal: lock is held", "2025-01-02T03:04:05.678Z", "2025-01-03T11:00:59.001Z"),
        ("Error: worker crashed (pid {})", "4411", "87"),
        ("TypeError: <Job object at {}> is not callable", "0x7f3a2c10", "0x55d0beef"),
        ("Error: cannot open {}/data.db", "/tmp/tmpa8x_k2", "/tmp/pytest-of-me/pytest-7"),
        ("Error: connect ECONNREFUSED 127.0.0.1:{}", "40112", "39877"),
        ("Error: job {} failed", "0b1c2d3e-1111-4222-8333-444455556666", "9f8e7d6c-aaaa-4bbb-8ccc-ddddeeee0000"),
        ("src/a.c:{}: error: unknown type", "10:4", "12:9"),
    ],
)
def test_what_changes_from_run_to_run_is_not_part_of_a_failure(template, first, second):
    one, other = (call(p.failed_bash("./run", template.format(value))).failure for value in (first, second))
    assert one.signature == other.signature


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("AssertionError: assert 3 == 4", "AssertionError: assert 5 == 4"),
        ("Error: HTTP 404", "Error: HTTP 500"),
        (TRACEBACK.format(3, "load"), TRACEBACK.format(3, "save")),
    ],
)
def test_different_failures_stay_different(first, second):
    one, other = (call(p.failed_bash("./run", output)).failure for output in (first, second))
    assert one.signature != other.signature


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("starting\n" + TRACEBACK.format(3, "main") + "\nbye", "KeyError: 'port'"),
        ("a.c:1:1: error: first\na.c:2:1: error: second\nmake: *** [all] Error 1", "a.c:1:1: error: first"),
        ("E       assert 1 == 2\nFAILED t.py::test_a", "assert 1 == 2"),
        ("> Build error occurred\nno pages folder", "> Build error occurred no pages folder"),
        ("", "Exit code 1"),
        ("cannot parse a.py\n    except Exception as e:\n        print(f'Error: {e}')", "cannot parse a.py"),
    ],
)
def test_the_line_names_the_cause(output, line):
    assert call(p.failed_bash("./run", output)).failure.line == line
