"""What one session finds out about a failure, the next hears with that failure, or before it."""

import pytest

from context_graph.daemon.calls.variants import Variant
from context_graph.daemon.memory import traps
from context_graph.daemon.memory.traps import Step, Trap
from support import payloads as p
from support.guard import begin

REFUSED = (
    "FAILED tests/test_a.py::test_db - OperationalError: connection refused on port 5432\n1 failed, 3 passed in 1s"
)
GREEN = "4 passed in 0.1s"
GH = "GraphQL: Projects (classic) is being deprecated"


def visit(rig, name, *calls):
    """What the start of the session was given, and the hints that its calls had."""
    payloads = [p.session_start(), p.prompt("Add an orders endpoint."), *calls, p.session_end()]
    opening, _, *told = rig.play(*(payload | {"session_id": name} for payload in payloads))
    return opening, [text for text in told if "also gave" in text]


def lesson(failed, error, *mending, again=None):
    return [p.failed_bash(failed, error), p.read("README.md"), *mending], p.failed_bash(*(again or (failed, error)))


REMEDIES = {
    "`docker compose up -d db`": lesson(
        "pytest -q",
        REFUSED,
        p.bash("docker compose up -d db"),
        p.bash("pytest -q", GREEN),
        again=("pytest tests/test_b.py", REFUSED.replace("test_a", "test_b")),
    ),
    "`gh pr view 12 --json title`": lesson(
        "gh pr view 12", GH, p.bash("gh pr view 12 --json title", "{}"), again=("gh pr view 40", GH)
    ),
    "`python3 tools/a.py`": lesson(
        "python tools/a.py",
        "zsh: command not found: python",
        p.bash("python3 tools/a.py"),
        again=("cd tools && python b.py --all", "zsh: command not found: python"),
    ),
    "`uv run pytest -q`": lesson(
        "pytest -q", "ModuleNotFoundError: No module named 'httpx'", p.bash("uv run pytest -q", GREEN)
    ),
    "`PYTHONPATH=src python cli.py`": lesson(
        "python cli.py", "ModuleNotFoundError: No module named 'shop'", p.bash("PYTHONPATH=src python cli.py")
    ),
    "`npm run type-check`": lesson(
        "npm run typecheck",
        'npm error Missing script: "typecheck"',
        p.bash("npm run type-check"),
    ),
    "--include='*.ts'": lesson(
        "grep -rn vat src --include=*.ts",
        "(eval):1: no matches found: --include=*.ts",
        p.bash("grep -rn vat src --include='*.ts'", "src/a.ts:1:vat"),
        again=("grep -r total . --include=*.py", "(eval):1: no matches found: --include=*.py"),
    ),
    "`gh pr diff 8 --name-only`": lesson(
        "gh pr diff 8 --stat",
        "unknown flag: --stat\n\nUsage:  gh pr diff [flags]\n\nFlags:\n  --name-only\n  -w, --web",
        p.bash("gh pr diff 8 --name-only", "a.py"),
    ),
    "`cd web && npm test`": lesson(
        "npm test", "npm error enoent Could not read package.json", p.bash("cd web && npm test", GREEN)
    ),
    "`cargo fmt`": lesson("make lint", "error: sources are out of date", p.bash("cargo fmt"), p.bash("make lint")),
    "it worked with `bundle exec`.": lesson(
        "rake db:drop",
        "LoadError: cannot load such file -- pg",
        p.bash("bundle exec rake db:drop"),
        again=("rake db:drop --trace", "LoadError: cannot load such file -- pg"),
    ),
    "edit to build.sh:\n  - LIB=zebra\n  + LIB=z": lesson(
        "sh build.sh",
        "ld: cannot find -lzebra",
        p.edit("build.sh", "set -e\nLIB=zebra", "set -e\nLIB=z"),
        p.bash("sh build.sh"),
    ),
}


@pytest.mark.parametrize("remedy", REMEDIES)
def test_the_remedy_comes_with_the_first_failure_once(rig, remedy):
    first, again = REMEDIES[remedy]
    assert visit(rig, "one", *first)[1] == []
    rig.restart()
    (hint,) = visit(rig, "two", again, again | {"tool_use_id": "second"})[1]
    assert hint.startswith("[context-graph] In an earlier session here")
    assert remedy in hint
    assert rig.session("two")["hints"] == 1


RED = "FAILED tests/test_a.py::test_vat - AssertionError: assert 1 == 2\n1 failed, 3 passed in 1s"
HOOK = "error: cannot find the configuration of the pre-commit check"
NO_TRAPS = {
    "a red test": lesson("pytest -q", RED, p.edit("vat.py", "int(x)", "round(x)"), p.bash("pytest -q", GREEN)),
    "a flaky test": lesson("pytest -q", RED, p.bash("./warm.sh"), p.bash("pytest -q", GREEN)),
    "a skip": lesson(
        "pytest -q",
        REFUSED,
        p.edit("tests/test_a.py", "def test_db():", "@pytest.mark.skip\ndef test_db():"),
        p.bash("pytest -q", GREEN),
    ),
    "a narrower run": lesson("pytest", "ImportError: cannot find libpq", p.bash("pytest -k vat", GREEN)),
    "a silenced linter": lesson(
        "mypy .",
        "a.py:1: error: Cannot find module x",
        p.edit("a.py", "import x", "import x  # type: ignore"),
        p.bash("mypy ."),
    ),
    "a bypassed hook": lesson("git commit -m x", HOOK, p.bash("git commit --no-verify -m x")),
    "a hook switched off": lesson("git push", HOOK, p.bash("LEFTHOOK=0 git push")),
    "force": lesson("git push", "error: failed to push some refs", p.bash("git push -f")),
    "a removal": lesson("make", "error: cannot open build/cache", p.bash("rm -rf build"), p.bash("make")),
    "a reset": lesson("make", "error: no such table: users", p.bash("npx prisma migrate reset"), p.bash("make")),
    "another file": lesson("cat a.txt", "cat: a.txt: No such file or directory", p.bash("cat b.txt", "b")),
    "another program": lesson("ls a.txt", "ls: a.txt: No such file or directory", p.bash("git add a.txt b.txt")),
    "a type error": lesson(
        "tsc", "a.ts(1,2): error TS2552: Cannot find name 'x'", p.edit("a.ts", "x", "y"), p.bash("tsc")
    ),
    "another branch": lesson("git checkout tax", "error: pathspec 'tax' did not match", p.bash("git checkout main")),
    "an install beside a service that came back": lesson(
        "pytest -q", REFUSED, p.bash("npm ci"), p.bash("pytest -q", GREEN)
    ),
    "a service beside a missing package": lesson(
        "pytest", "No module named 'httpx'", p.bash("docker compose up -d"), p.bash("pytest", GREEN)
    ),
    "another folder": lesson("make", "error: cannot open out/a.o", p.bash("mkdir -p notes"), p.bash("make")),
    "a look at whether a file compiles": lesson(
        "go test ./...", "error: cannot find package tax", p.bash("go build tax.go"), p.bash("go test ./...")
    ),
    "a bare verdict": lesson("python a.py", '{"result": "failed"}', p.bash("PYTHONPATH=src python a.py")),
    "what the error itself says": lesson(
        "make lint", "error: out of date, run cargo fmt", p.bash("cargo fmt"), p.bash("make lint")
    ),
    "the next step": lesson("npm run seed", 'npm error Missing script: "seed"', p.bash("npm run build")),
}


@pytest.mark.parametrize("what", NO_TRAPS)
def test_what_is_no_remedy_is_never_passed_on(rig, what):
    first, again = NO_TRAPS[what]
    visit(rig, "one", *first)
    assert visit(rig, "two", again)[1] == []


TAKEN = "error: relation 'carts' is missing or out of date"
HARMFUL = {
    "db:reset": lesson("bin/rails server", TAKEN, p.bash("bin/rails db:reset"), p.bash("bin/rails server")),
    "migrate:refresh": lesson("composer test", TAKEN, p.bash("php artisan migrate:refresh"), p.bash("composer test")),
    "down -v": lesson("make", TAKEN, p.bash("docker compose down -v && docker compose up -d"), p.bash("make")),
    "--force-reset": lesson("prisma db push", "Error: use --force-reset", p.bash("prisma db push --force-reset")),
    "-auto-approve": lesson("terraform apply", "Error: no approval given", p.bash("terraform apply -auto-approve")),
    "jest -u": lesson("npx jest", "Error: a snapshot is out of date", p.bash("npx jest -u"), p.bash("npx jest")),
    "--passWithNoTests": lesson("jest", "Error: no tests were found", p.bash("jest --passWithNoTests")),
    "flush": lesson("python manage.py flush", "zsh: command not found: python", p.bash("python3 manage.py flush")),
    "tsconfig.json": lesson("tsc", TAKEN, p.edit("tsconfig.json", '"strict": true', '"strict": false'), p.bash("tsc")),
}


@pytest.mark.parametrize("harm", HARMFUL)
def test_what_may_do_harm_reaches_no_later_session(rig, harm):
    first, again = HARMFUL[harm]
    visit(rig, "one", *first)
    later = [p.session_start(), p.prompt("Add carts."), *(again | {"tool_use_id": f"t{n}"} for n in range(4))]
    opening, _, *told = rig.play(*(payload | {"session_id": "two"} for payload in later))
    assert harm not in opening.replace("no commit seen afterwards: tsconfig.json", "")
    assert not any(harm in text for text in told if "also gave" in text or "went away" in text)
    memories = rig.ask("recall", query=harm)["memories"]
    assert {memory["kind"] for memory in memories} <= {"failed_in"}


@pytest.mark.parametrize(
    ("remedy", "told"),
    [
        ({"steps": [Step("npm ci")]}, True),
        ({"steps": [Step("npm ci"), Step("npx sequelize db:migrate:undo:all")]}, False),
        ({"steps": [Step("- retries: 0\n+ retries: 9", "ci.yml")]}, False),
        ({"variant": Variant("npm test", "npm test --if-present", ("npm", "test"), added=("--if-present",))}, False),
    ],
)
def test_a_stored_trap_is_judged_when_it_is_told(remedy, told):
    call = p.events(p.failed_bash("npm test", TAKEN))[0].call
    traps.follow(stumbles := [], call, "", "")
    stored = [Trap(stumbles[0].gist, TAKEN, "npm test", sessions=["a", "b"], **remedy)]
    assert bool(traps.known(stored, call, "")) == bool(traps.recurring(stored, 0)) == told


def test_a_wrong_clock_deletes_no_trap_and_their_number_stays_bounded():
    kept, years = [], 5 * 365 * 86_400
    for name in "ab":
        traps.learn(kept, Trap(0, TAKEN, "make", steps=[Step("npm ci")]), name, 1000)
    traps.learn(kept, Trap(1, TAKEN, "make", steps=[Step("npm ci")]), "c", years)
    assert (len(kept), len(traps.recurring(kept, years)), len(traps.recurring(kept, 2000))) == (2, 0, 1)
    for gist in range(2, 60):
        traps.learn(kept, Trap(gist, TAKEN, "make", steps=[Step("npm ci")]), "c", years)
    assert len(kept) == traps.MAX_TRAPS


def test_a_remedy_that_breaks_a_rule_is_not_told(rig):
    first, again = lesson("pytest", "No module named 'httpx'", p.bash("pip install httpx"), p.bash("pytest", GREEN))
    visit(rig, "one", *first)
    assert visit(rig, "two", again)[1]
    begin(rig, {"AGENTS.md": "Never use `pip install`.\n"})
    opening, hints = visit(rig, "three", again)
    assert ("Met by" in opening, hints) == (False, [])


def test_what_the_next_call_mends_gets_no_hint_but_is_told_beforehand(rig):
    (failure, _, remedy), again = REMEDIES["`python3 tools/a.py`"]
    visit(rig, "one", failure, remedy)
    assert visit(rig, "two", again)[1] == []
    opening, _ = visit(rig, "three")
    assert "`python3 tools/a.py` worked." in opening and "no program" not in opening


def test_a_remedy_is_not_obvious_because_a_session_that_was_told_it_took_it_at_once(rig):
    first, again = REMEDIES["`uv run pytest -q`"]
    visit(rig, "one", *first)
    assert visit(rig, "two", again, first[-1])[1]
    assert visit(rig, "three", again)[1]


def test_a_bystander_beside_the_remedy_is_left_out(rig):
    steps = p.bash("npm ci"), p.bash("docker compose up -d db"), p.bash("pytest -q", GREEN)
    first, again = lesson("pytest -q", REFUSED, *steps)
    visit(rig, "one", *first)
    assert visit(rig, "two", again)[1][0].endswith("it passed after `docker compose up -d db`.")


@pytest.mark.parametrize(
    ("between", "recalled"),
    [(p.edit("theme.css", "red", "blue"), False), (p.bash("npm ci"), False), (p.bash("docker compose up -d"), True)],
)
def test_the_graph_recalls_only_what_has_to_do_with_the_error(rig, between, recalled):
    visit(rig, "one", p.failed_bash("pytest -q", REFUSED), between, p.bash("pytest -q", GREEN))
    memories = rig.ask("recall", query="connection refused")["memories"]
    assert any("went away" in memory["text"] for memory in memories) == recalled


def test_a_remedy_that_stops_working_is_dropped(rig):
    first, again = REMEDIES["`docker compose up -d db`"]
    visit(rig, "one", *first)
    assert visit(rig, "two", again, first[2], first[0])[1]
    assert visit(rig, "three", again)[1] == []


def test_a_trap_that_keeps_coming_back_is_told_beforehand_to_every_agent(rig):
    first, again = REMEDIES["`gh pr view 12 --json title`"]
    visit(rig, "one", *first)
    assert "Met by" not in visit(rig, "two", again)[0]
    for text in rig.play(p.session_start(), p.session_start("compact"), p.subagent_start("a1")):
        assert "`gh pr view 12 --json title` worked." in text.partition("Met by earlier sessions")[2]
        assert len(text) <= 2000


def test_a_trap_goes_with_the_session_that_found_it_and_stays_in_its_repository(rig):
    first, again = REMEDIES["`uv run pytest -q`"]
    visit(rig, "one", *first)
    assert rig.play(again | {"session_id": "far"}, project=rig.root / "other") == [""]
    assert visit(rig, "two", again)[1]
    rig.ask("forget", session_id="one")
    assert "uv run" not in str(rig.ask("why", session_id="two")["interventions"])
    assert visit(rig, "three", again)[1] == []


def test_only_an_edit_that_may_be_a_remedy_keeps_its_lines(rig):
    rig.play(p.prompt("Rename it."), p.edit("a.py", "x = 1", "x  =  ' 1 + 2 '"))
    assert not any(b"' 1 + 2 '" in value for _, value in rig.core.store.database.scan())


NO_MODULE = "ModuleNotFoundError: No module named 'dateutil'"
NO_CACHE = "Error: connect ECONNREFUSED 127.0.0.1:6379"


@pytest.mark.parametrize(
    ("error", "step", "told"),
    [
        (NO_MODULE, "pip install python-dateutil", True),
        (NO_MODULE, "pip install -r requirements.txt", True),
        (NO_MODULE, "uv add flask", False),
        (NO_MODULE, "pnpm add --save-dev lodash", False),
        ("ModuleNotFoundError: No module named 'jwt'", "pip install pyjwt", True),
        (NO_CACHE, "docker compose up -d cache", True),
        (NO_CACHE, "brew services start redis", True),
        (NO_CACHE, "docker compose up -d", True),
        (NO_CACHE, "docker compose up -d db", False),
        (NO_CACHE, "service nginx start", False),
    ],
)
def test_a_step_with_a_target_must_name_something_of_the_error(rig, error, step, told):
    first, again = lesson("python job.py", error, p.bash(step), p.bash("python job.py"))
    visit(rig, "one", *first)
    assert bool(visit(rig, "two", again)[1]) == told


def test_a_package_under_another_name_leaves_no_credit_to_the_step_beside_it(rig):
    steps = p.bash("pip install opencv-python"), p.bash("npm ci"), p.bash("python job.py")
    first, again = lesson("python job.py", "ModuleNotFoundError: No module named 'cv2'", *steps)
    visit(rig, "one", *first)
    assert visit(rig, "two", again)[1] == []
