"""A failure that was there before a session's edits is called so, and no other."""

import itertools

import pytest

from support import payloads as p

RED = "FAILED tests/test_export.py::test_header - KeyError: 'id'\n1 failed, 9 passed in 1.2s"
GREEN = "10 passed in 1.1s"
OLD = "there before this session's edits"
_ids = itertools.count()


def visit(rig, name, *calls, request="Add a discount to the basket.", **options):
    payloads = [p.session_start(), p.prompt(request), *calls, p.session_end()]
    told = rig.play(*(each | {"session_id": name, "tool_use_id": f"t{next(_ids)}"} for each in payloads), **options)
    return [text for text in told if OLD in text]


def red(output=RED, command="pytest -q"):
    return p.failed_bash(command, output)


EDIT = p.edit("basket.py", "a", "b")


def test_it_is_told_once_after_an_edit_in_the_session_that_saw_it_first(rig):
    (hint,) = visit(rig, "one", red(), red(), EDIT, red(), EDIT, red())
    assert "test_export.py::test_header" in hint and "in this session" in hint


def test_a_later_session_hears_since_when(rig):
    assert visit(rig, "one", EDIT, red()) == []
    rig.clock.advance(3 * 86_400)
    rig.restart()
    (hint,) = visit(rig, "two", EDIT, p.bash("pytest tests/test_basket.py", GREEN), p.bash("ruff check"), red())
    assert "3 days ago in an earlier session here" in hint


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("go test ./...", "--- FAIL: TestHeader (0.{n}s)\nFAIL"),
        ("mvn test", "[ERROR]   ExportTest.header:{n} expected:<3> but was:<4>\n[INFO] BUILD FAILURE"),
        ("gradle test", "ExportTest > hasHeader() FAILED\n{n} tests completed, 1 failed"),
        ("dotnet test", "  Failed Shop.ExportTests.Header [{n} ms]\nFailed!  - Failed: 1, Passed: 3"),
        ("mix test", "  {n}) test has a header (Shop.ExportTest)\n4 tests, 1 failure"),
        ("bun test", "(fail) export > has a header [{n}.10ms]\n 3 pass\n 1 fail"),
        ("npx jest", "  ● export › has a header\nTests: 1 failed, 3 passed, 4 total"),
        ("cargo test", "test export::header ... FAILED\ntest result: FAILED. 3 passed; 1 failed"),
        ("npx tsc", "src/export.ts({n},4): error TS2339: Property 'id' does not exist."),
        ("mise run lint", "[lint:go] pkg/export.go:{n}:1: Get returns an interface (ireturn)"),
        ("mypy .", "export.py:{n}: error: Name 'row' is not defined\nFound 1 error in 1 file"),
        ("cargo build", "error[E0063]: missing field `id`\n  --> src/export.rs:{n}:9"),
        ("npx eslint .", "src/export.js\n  {n}:1  error  'row' is unused  no-unused-vars"),
    ],
)
def test_a_failure_is_known_again_whatever_its_time_and_line(rig, command, output):
    visit(rig, "one", red(output.format(n=12), command))
    assert visit(rig, "two", EDIT, red(output.format(n=31), command))


def test_a_new_failure_beside_it_is_not_called_old(rig):
    visit(rig, "one", red())
    both = "FAILED tests/test_total.py::test_sum - assert 1 == 2\n" + RED.replace("1 failed", "2 failed")
    (hint,) = visit(rig, "two", EDIT, red(both))
    assert "1 of the failures" in hint and "test_sum" not in hint


OTHER = "FAILED tests/test_total.py::test_sum - assert 1 == 2\n1 failed, 9 passed in 1s"
EARLIER = {
    "it passed since": [red(), p.bash("pytest -q", GREEN)],
    "it passed under another command": [red(), p.bash("make test", GREEN)],
    "it passed alone": [red(), p.bash("pytest tests/test_export.py", GREEN)],
    "it passed while another failed": [red(), red(OTHER)],
    "that session broke it": [p.bash("pytest -q", GREEN), EDIT, red()],
    "that session edited what it tests": [p.edit("export.py", "a", "b"), red()],
    "it failed beside a stash": [red(command="git stash && pytest -q")],
    "it failed otherwise": [red(RED.replace("KeyError", "TypeError"))],
}


@pytest.mark.parametrize("why", EARLIER)
def test_what_an_earlier_session_saw_may_prove_nothing(rig, why):
    visit(rig, "one", *EARLIER[why])
    assert visit(rig, "two", EDIT, red()) == []


@pytest.mark.parametrize(
    "prompt", ["Fix the failing tests.", "CI is red.", "Why does test_header raise?", "The export has no header."]
)
def test_a_session_whose_task_it_is_is_not_told(rig, prompt):
    visit(rig, "one", red())
    assert visit(rig, "two", EDIT, red(), request=prompt) == []


@pytest.mark.parametrize(
    "calls", [[red()], [p.edit("export.py", "a", "b"), red()], [EDIT, red(command="pytest -k test_header")]]
)
def test_nor_is_one_that_has_edited_nothing_or_is_at_work_on_it(rig, calls):
    visit(rig, "one", red())
    assert visit(rig, "two", *calls) == []


@pytest.mark.parametrize(
    "first",
    [
        p.bash("ruff format ."),
        p.bash("npx eslint --fix src"),
        p.bash("pyupgrade --py312-plus src"),
        p.edit("fixtures/rates.csv", "1", "2"),
    ],
)
def test_a_first_run_after_what_may_have_changed_files_is_not_from_before_the_edits(rig, first):
    assert visit(rig, "one", first, red(), EDIT, red()) == []


def test_a_look_or_a_plain_linter_changes_nothing(rig):
    assert visit(rig, "one", p.bash("git status"), p.bash("ruff check ."), red(), EDIT, red())


@pytest.mark.parametrize(("package", "told"), [("export", True), ("ledger", False)])
def test_a_go_test_is_known_with_its_package(rig, package, told):
    def run(name):
        return red(f"--- FAIL: TestOpen (0.01s)\nFAIL\nFAIL\texample.org/shop/{name}\t0.2s", "go test ./...")

    assert bool(visit(rig, "one", run("export"), EDIT, run(package))) == told


def test_the_same_line_from_another_folder_is_another_failure(rig):
    assert visit(rig, "one", red(command="cd api && pytest"), EDIT, red(command="cd jobs && pytest")) == []


@pytest.mark.parametrize(
    ("test", "prompt"),
    [("test_bom", "Get the BOM right."), ("test_umlaut_in_long_row", "An umlaut comes out garbled.")],
)
def test_an_acronym_or_a_rare_word_ties_a_test_to_the_request(rig, test, prompt):
    failure = red(RED.replace("test_header", test))
    assert visit(rig, "one", failure, EDIT, failure, request=prompt) == []


def test_it_stays_in_its_project_ages_out_and_is_forgotten(rig):
    visit(rig, "one", red())
    assert visit(rig, "far", EDIT, red(), project=rig.root / "other") == []
    rig.ask("forget", session_id="one")
    assert visit(rig, "two", EDIT, red()) == []
    rig.clock.advance(20 * 86_400)
    assert visit(rig, "three", EDIT, red()) == []


def test_a_secret_that_is_known_only_later_goes_from_the_kept_failure(rig):
    secret = "plumKettle-4821x"
    rig.play(p.prompt("Add a page."), red(RED.replace("'id'", secret)))
    assert secret in str(rig.core.sessions.repository(str(rig.project)).old_failures)
    rig.play(p.bash(f"export DB_PASSWORD={secret}"))
    rig.restart()
    (kept,) = rig.core.sessions.repository(str(rig.project)).old_failures
    assert secret not in str(kept)
