"""Each key of the team's file, through its own `stops` and `allows`."""

import pytest

from context_graph.daemon.rules import examples
from context_graph.daemon.rules.source import Origin, RulesError
from context_graph.daemon.rules.team import entry_of

EDIT, COMMIT = "echo x > src/a.py", "git commit -am x"
HEREDOC = "git commit -m \"$(cat <<'E'\n{}\nE\n)\""
ENTRIES = {
    "bare": (
        {"commands": ["pytest"], "bare": True},
        ["pytest -q", "uv run pytest tests/"],
        ["pytest a.py", "pytest -k x"],
    ),
    "without": (
        {"commands": ["git commit"], "without": ["-s"]},
        [COMMIT],
        ["git commit -sm x", "git commit --signoff"],
    ),
    "containing": (
        {"containing": ["drop table"]},
        ["psql -c 'DROP  TABLE a'", "sqlite3 db <<E\ndrop table a;\nE"],
        ["grep 'DROP TABLE' a.sql", "git commit -m 'Drop table a'"],
    ),
    "only paths": ({"only_paths": ["src/"]}, ["echo x > web/a.js", "rm b.py"], [EDIT, "echo x > /tmp/a"]),
    "a glob that takes out": ({"paths": ["*.ts", "!*.d.ts"]}, ["echo x > a.ts"], ["echo x > a.d.ts"]),
    "a flag's value": (
        {"commands": ["gh pr create"], "allow": ["gh pr create --base=dev"]},
        ["gh pr create --base main"],
        ["gh pr create --base dev", "gh pr create --base=dev"],
    ),
    "a whole workspace": ({"commands": ["cargo test"], "bare": True}, ["cargo test --workspace"], ["cargo test -p a"]),
    "a flag with no value": ({"commands": ["gh pr edit --body"]}, ["gh pr edit 1 --body x"], ["gh pr edit 1 -t x"]),
    "a push": (
        {"run": ["git push"], "before": ["finish"]},
        [[EDIT, COMMIT, "finish"]],
        [[EDIT, "git push -u a b", "finish"]],
    ),
    "a question to the registry": ({"commands": ["npm"]}, ["npm ls"], ["npm view zod version"]),
    "another package's linter, and a late version": (
        {"run": ["make lint"], "before": ["commit"]},
        [[EDIT, "cd ui && pnpm lint", COMMIT], ["echo x > package.json", COMMIT]],
        [["echo x > ui/a.ts", "cd ui && pnpm lint", COMMIT], [EDIT, "make lint", "echo x > package.json", COMMIT]],
    ),
    "by hand": ({"paths": ["gen/"], "by_hand": True}, ["echo x > gen/a.ts"], ["cp a.ts gen/a.ts"]),
    "constructs": ({"constructs": ["any"]}, ["echo 'let a: any' >> a.ts"], ["echo '// any: any' >> a.ts"]),
    "lines": (
        {"lines": ["import * from {\",'}../*"], "only": ["**/*.{ts,md}"]},
        ["echo '  import a from \"../b\"' >> a.ts", "echo 'import a from \"../b\"' >> a.md"],
        ["echo 'import a from \"./b\"' >> a.ts", "echo 'import a from \"../b\"' >> a.js"],
    ),
    "the named check": (
        {"run": ["uv run pytest"], "before": ["commit"]},
        [COMMIT, f"pytest tests/a.py && {COMMIT}", f"make check && {COMMIT}", [EDIT, "pytest", EDIT, COMMIT]],
        [f"pytest -n 4 && {COMMIT}", [EDIT, "python -m pytest tests", COMMIT], ["echo x > COMMIT_MSG", COMMIT]],
    ),
    "a commit of documents alone": (
        {"run": ["tox"], "before": ["commit"]},
        [[EDIT, "git add src && git commit -m x"], [f"{EDIT} && {COMMIT}"]],
        [[EDIT, "echo x > a.md", "git add a.md && git commit -m x"]],
    ),
    "any one of several": (
        {"run": [["make lint", "just lint"], "uv sync"], "before": ["push"]},
        ["make lint && git push"],
        ["make test lint && uv sync && git push", "just lint && uv sync && git push"],
    ),
    "after a path, before a command": (
        {"run": ["buf generate"], "after": ["**/*.proto"], "before": ["go test"]},
        ["go test ./...", ["echo x > api/a.proto", "go test ./..."]],
        [[EDIT, "go test ./..."], "buf generate && go test ./..."],
    ),
    "before a command, always": (
        {"run": ["make build"], "before": ["make deploy"]},
        [["make deploy"]],
        [["make build", "make deploy"]],
    ),
    "finish": ({"run": ["ruff check"], "before": ["finish"]}, ["finish"], [[EDIT, "ruff check .", "finish"], COMMIT]),
    "together": (
        {"after": ["src/"], "also_change": ["CHANGELOG.md"]},
        [COMMIT],
        [[EDIT, "echo x >> CHANGELOG.md", COMMIT], [EDIT, "./new-entry", COMMIT], ["echo x > b.py", COMMIT]],
    ),
    "subject": (
        {"subject": ["{feat,fix}{,(*)}: *"], "subject_not": ["*."], "subject_length": 20},
        [
            COMMIT,
            "git commit -m 'fix: a.'",
            "git commit --message='fix: " + "a" * 20 + "'",
            HEREDOC.format("Add\n\nfix: a"),
        ],
        [
            "git commit -am 'feat(ui): a' -m 'Body.'",
            HEREDOC.format("fix: a\n\nBody."),
            'git commit -m "$M"',
            "git commit --amend",
        ],
    ),
    "title and body": (
        {"subject": [r"\[*\] *"], "message_has": ["## Why"], "in": ["pull request"]},
        ["gh pr create -b '## Why' -t a", "gh pr create --title '[ui] a' --body b"],
        ["gh pr create -b '## Why' -t '[ui] a'", "gh pr create -t '[ui] a' --body-file b.md", COMMIT],
    ),
    "a line that lacks something": (
        {"lines": ["*open(*", r"\{a,b\}"], "lines_allowed": ["*encoding=*"]},
        ["echo 'open(a)' >> a.py", "echo '{a,b}' >> a.py"],
        ["echo 'open(a, encoding=b)' >> a.py", "echo a >> a.py"],
    ),
    "a verb called tests": (
        {"run": ["./bin/tool tests", "./check.sh"], "before": ["push"]},
        ["./bin/tool config && ./check.sh && git push", "./bin/tool tests && ./check.sh ./a/... && git push"],
        ["./bin/tool tests && ./check.sh ./... && git push"],
    ),
    "without a flag that has a value": (
        {"commands": ["pnpm test"], "without": ["--filter"]},
        ["pnpm test"],
        ["pnpm --filter a test"],
    ),
    "in a wrapper's words": ({"containing": ["@latest"]}, ["uvx ruff@latest"], ["uvx ruff"]),
    "one line": ({"one_line": True}, ["git commit -m a -m b"], [COMMIT]),
    "branch": (
        {"branch_names": ["{feat,fix}/*"]},
        ["git checkout -b topic", "git switch -c topic main", "git branch -m fix/a b"],
        ["git switch -c fix/a", "git checkout main", "git branch -D topic", "git checkout -b dev origin/dev"],
    ),
    "reminder": ({"remind_on_edit": ["src/"], "remind_on_command": ["git commit"]}, [EDIT, COMMIT], ["cat src/a.py"]),
}


@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_stops_and_allows_what_it_says(name):
    keys, stops, allows = ENTRIES[name]
    entry = entry_of({"text": name, **keys, "stops": stops, "allows": allows}, "file", Origin.PROJECT)
    assert list(examples.failures(entry)) == []
    assert len(list(examples.failures(entry._replace(stops=allows, allows=stops)))) == len(stops) + len(allows)
    assert all(sentence.endswith(".") for sentence in entry.rule.meaning)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"constructs": ["goto"]}, "no construct 'goto'"),
        ({"paths": ["a"], "bare": True}, "`bare` does nothing"),
        ({"commands": ["a"], "before": ["commit"]}, "`before` does nothing"),
        ({"run": ["a | b"], "before": ["commit"]}, "not one plain command"),
        ({"subject": ["{a,b}" * 30]}, "alternatives"),
    ],
)
def test_an_entry_that_would_not_do_what_it_says_is_refused(keys, cause):
    with pytest.raises(RulesError, match=cause):
        entry_of({"text": "A rule.", **keys}, "file", Origin.PROJECT)
