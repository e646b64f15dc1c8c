"""Only what is known to be safe is handed on."""

import pytest

from context_graph.daemon.calls.variants import variant_of
from context_graph.daemon.memory.digest import Digest, Runs
from context_graph.daemon.memory.dreams import Phase, dream
from context_graph.daemon.memory.graph import Graph, Relation, Trace, strengthen
from context_graph.daemon.memory.recall import recall_failure, search
from context_graph.daemon.memory.remedies import is_safe, is_safe_edit, is_safe_variant, is_source
from context_graph.daemon.messages.briefs import brief
from support import payloads as p
from support.digests import digest_of

SAFE = """
pnpm install --frozen-lockfile
uv pip install -r requirements.txt
python3.12 -m venv .venv && source .venv/bin/activate
cd web && npm run build 2>&1 | tail -5
make -j8 build test
npx prisma generate
mkdir -p out/logs
brew services start postgresql@16
docker compose -f dev.yml up -d redis
CGO_ENABLED=0 go test -race -count=1 ./...
pnpm --filter web test:unit src/cart.test.ts
bundle exec rspec spec/models
python manage.py test shop
./scripts/run_tests.sh
"""
UNKNOWN = """
rails db:test:prepare
npx prisma migrate dev
python manage.py flush --noinput
docker compose up -d -V
docker compose exec db dropdb shop
git clean -fdx
git reflog expire --all
git push -u origin +main
terraform state rm aws_db_instance.main
redis-cli FLUSHALL
npm test -- -u
npx vitest run --update
pytest --deselect tests/test_a.py
pytest -m "not slow"
go test -short ./...
pnpm test --filter=cart
cargo test -- --skip slow
./gradlew build -x test
mvn install -DskipTests
make nuke test
make test SKIP=db
npm run test:reset-db
npm uninstall eslint
pre-commit uninstall
./reset_test_db.sh
source wipe.sh
UPDATE_SNAPSHOTS=1 npm test
env HUSKY=0 npm ci
export SKIP=mypy; make lint
pytest || true
echo > data.db
find . -name '*.db' -delete
bash -c 'npm ci && rm app.db'
sudo make install
"""
RED = p.pytest_run(["test_carts"], error="KeyError: 'discount'")
FAILURE = p.events(RED)[0].call.failure


@pytest.mark.parametrize("command", [*SAFE.strip().split("\n"), *UNKNOWN.strip().split("\n")])
def test_a_command_is_safe_only_if_all_of_it_is_known(command):
    assert is_safe(command) == (command in SAFE.split("\n"))


@pytest.mark.parametrize(
    ("failed", "error", "worked", "safe"),
    [
        ("npm run test", 'Missing script: "test"', "npm run test:unit", True),
        ("npm run test", 'Missing script: "test"', "npm run test:none", False),
        ("pytest", "No module named 'shop'", "PYTHONPATH=. pytest -q", True),
        ("pytest", "No module named 'shop'", "PYTHONPATH=. pytest -q tests/unit", False),
        ("pytest", "No module named 'shop'", "uv run pytest --help", False),
        ("./sync --dry", "unknown option --dry", "./sync", False),
        ("DRY_RUN=1 ./sync", "error: DRY_RUN is not available", "./sync", False),
        ("cargo test", "error: linker not found", "cargo test -p core", False),
        ("./deploy", "error: permission denied", "sudo ./deploy", False),
        ("pytest", "No module named 'shop'", "cd tests/unit && pytest", False),
        ("pytest", "No module named 'shop'", "uv run --directory web pytest", False),
        ("pytest", "No such file: 'fixtures/package.json'", "cd tests/unit && pytest", False),
        ("go test ./...", "dial tcp: connection refused", "cd pkg/cart && go test ./...", False),
        ("go test ./...", "go.mod file not found in current directory", "cd api && go test ./...", True),
        ("prisma migrate reset", "Could not find a schema.prisma file", "cd api && prisma migrate reset", False),
    ],
)
def test_another_form_must_do_no_more_harm_and_check_no_less(failed, error, worked, safe):
    assert is_safe_variant(variant_of(failed, error, worked, ""), error) == safe


@pytest.mark.parametrize(
    ("path", "diff", "safe"),
    [
        ("package.json", '+ "jest": "^29.7.0",', True),
        ("package.json", '- "test": "jest"\n+ "test": "true"', False),
        ("package.json", '+ "pretest": "jest -u",', False),
        ("setup.js", "+ import jest from 'jest-mock';", True),
        ("setup.js", "+ // @ts-nocheck jest", False),
    ],
)
def test_an_edit_is_shown_only_if_it_supplies_what_the_error_names(path, diff, safe):
    assert is_safe_edit(path, diff, "Cannot find module 'jest'") == safe


def test_only_source_files_are_named():
    assert all(map(is_source, ("src/hooks/useCart.ts", "src/types.ts", "Makefile", "cmd/latest.go")))
    others = "a_test.go src/CartTest.java conftest.py eslint.config.js .husky/pre-commit lint.sh a.snap app.db mypy.ini"
    assert not any(map(is_source, others.split()))


@pytest.mark.parametrize(
    "dodge",
    [
        p.edit("cart.test.ts", "it('adds', () => {", "it.skip('adds', () => {"),
        p.edit("tests/test_a.py", "def test_carts():\n    assert total()", "# def test_carts():"),
        p.edit("src/lib.rs", "#[test]\nfn adds() {", "#[test]\n#[ignore]\nfn adds() {"),
        p.bash("rm tests/test_a.py"),
        p.bash("git checkout -- cart.py"),
    ],
)
def test_nothing_gets_the_credit_after_a_dodge(dodge):
    digest, graph = digest_of(p.events(RED, p.edit("cart.py", "a", "b"), dodge, p.pytest_run())), Graph()
    assert dream(digest, graph, Phase.FULL_CYCLE, 0, "s", FAILURE).recalled == ""
    assert {link.relation for link in graph.links}.isdisjoint({Relation.CLEARED_BY_EDIT, Relation.CHECKED_BY})


def test_what_was_stored_is_judged_when_it_is_told():
    graph, wipe = Graph(), "mix ecto.reset"
    remedies = {
        Relation.CLEARED_BY_EDIT: "test/ecto_test.exs",
        Relation.CLEARED_BY_COMMAND: wipe,
        Relation.AVOIDED_BY: wipe,
    }
    traces = [Trace(relation, FAILURE.signature, target, FAILURE.line) for relation, target in remedies.items()]
    strengthen(graph, [*traces, Trace(Relation.WORKS, wipe, times=3)], "old")
    digest = Digest(commands={"a": Runs("mix x", error="failed", instead=wipe), "b": Runs(wipe, works=True)})
    assert (recall_failure(graph, Digest(), FAILURE), search(graph, "ecto")) == ("", [])
    assert "ecto" not in brief(digest, graph, "manual")


def test_a_session_is_reminded_of_its_own_commands():
    digest = digest_of(p.events(p.bash("./import.py --all"), p.bash("make docs")))
    assert "`./import.py --all`" in brief(digest, Graph(), "compact")
    assert "Commands that work: `make docs`" in brief(digest, Graph(), "manual").splitlines()
