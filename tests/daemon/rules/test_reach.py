"""A rule holds under other spellings, in containers, after what cannot be parsed, and through other tools."""

import re

import msgspec
import pytest

from context_graph.daemon.clients.claude.calls import proposal_of, read_call
from context_graph.daemon.clients.claude.hooks import GUARDED
from context_graph.daemon.clients.codex import calls as codex
from context_graph.daemon.ledger.ledger import Ledger
from context_graph.daemon.rules.breaches import breaches
from context_graph.daemon.rules.patterns import Pattern, matches, pattern_of
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.programs.usage import form_of
from support.rules import PLACE, PROJECT, broken, rules_of

TREE = ".claude/worktrees/vat"


@pytest.mark.parametrize(
    ("rule", "stopped", "allowed"),
    [
        ("Never run `knex migrate:rollback`.", "yarn knex migrate:rollback --all", "yarn knex migrate:latest"),
        ("Never run `npx wrangler deploy`.", "pnpm dlx wrangler@3 deploy", "npx wrangler dev"),
        ("Never run `pnpm prisma db push`.", "npx prisma db push", "pnpm prisma db pull"),
        ("Never run `rm -f`.", "rm --force a", "pnpm rm -f zod"),
        ("Never run `tsc`; use `pnpm tsc`.", "tsc", "pnpm tsc"),
        ("Never run `docker-compose down --volumes`.", "docker compose -f a.yml down -v", "docker-compose down"),
        ("Never use `git push -f`.", "git push up +HEAD:next", "git push up HEAD:next"),
        ("Never use `git push --delete`.", "git push up :next", "git push up next:next"),
        ("Never run `git branch -D`.", "git branch --delete --force a", "git branch -d a"),
        ("Never run `flushall`.", "docker run --rm --network n redis flushall", "docker run flushall"),
        ("Never run `flushall`.", "ssh -p 2 box 'cd /srv && flushall'", "ssh box 'echo flushall'"),
        ("Never run `flushall`.", "ssh box <<X\nflushall\nX", "ssh box cat <<X\nflushall\nX"),
        ("Never run `flushall`.", "kubectl exec a -- sh -c 'cd /x; flushall'", "cd /x; flushall"),
        ("Never edit `gen/`.", "ssh box 'cat a' > gen/a.c", "ssh box 'rm gen/a.c; echo > gen/b.c'"),
        ("Run `make lint` before committing.", "edit a.c x ⇒ git commit", "edit a.c x ⇒ ssh box git commit"),
        ("Never edit `/gen/`.", f"edit {TREE}/gen/a.c x", f"rm -rf {TREE}"),
        ("Never edit `.claude/`.", f"edit {TREE}/.claude/a.json x", f"edit {TREE}/src/a.c x"),
    ],
)
def test_a_rule_holds_however_and_wherever_the_thing_is_done(rule, stopped, allowed):
    rules = rules_of(rule)
    assert broken(rules, stopped)
    assert not broken(rules, allowed)


@pytest.mark.parametrize(
    ("barred", "hit", "missed"),
    [
        ("python3", "python3 a.py", "python a.py"),
        ("docker-compose", "docker-compose up", "docker compose up"),
        ("pnpm test --", "pnpm test -- a.ts", "pnpm test a.ts"),
        ("npm test -- -u", "npm run test -- -u", "npm test -- a.ts"),
    ],
)
def test_a_quoted_command_bars_no_more_than_it_says(barred, hit, missed):
    assert [matches(pattern_of(barred), form_of(each.split())) for each in (hit, missed)] == [True, False]


def test_a_stored_pattern_in_an_older_spelling_still_holds():
    stored = msgspec.convert({"words": ["docker-compose", "down"], "flags": ["--volumes"]}, Pattern)
    assert stored == pattern_of("docker compose down -v")


@pytest.mark.parametrize(
    "odd",
    [
        "print -l ${(f)rows}",
        "diff =(sort a) =(sort b)",
        "date >! now.txt",
        "du **/*.c(.om[1])",
        "wc > n.txt <<< 'a b'",
        "git commit -m '" + "Mend (it); a | b. " * 2000 + "'",
    ],
    ids=lambda odd: odd[:20],
)
def test_what_cannot_be_parsed_hides_nothing_after_it(odd):
    rules = rules_of("- Never run `git rebase`.\n- Never edit `gen/`.")
    for after in (" && git rebase up", "\nif x; then A=1 git rebase up; fi", "; (cd gen; echo >! a.c)"):
        assert broken(rules, odd + after), after
    for after in ("; echo 'a; git rebase up' # ; git rebase", "; cat <<X\ngit rebase up\nX", "; (cd gen); touch a.c"):
        assert not broken(rules, odd + after), after


def test_a_line_that_leaves_a_quote_open_runs_nothing():
    assert not read_line("ls *(N) && rm a.c && echo 'b").paths


@pytest.mark.parametrize(
    ("tool", "given", "stopped"),
    [
        ("mcp__fs__edit_file", {"path": "a.js", "edits": [{"oldText": "a", "newText": "console.log(a)"}]}, True),
        ("mcp__fs__edit_file", {"path": "gen/a.c", "edits": [], "dryRun": True}, False),
        ("mcp__fs__move_file", {"source": "a.c", "destination": f"{PROJECT}/gen/a.c"}, True),
        ("mcp__fs__read_file", {"path": "gen/a.c"}, False),
        ("mcp__fs__list_directory", {"path": "gen/a"}, False),
        ("mcp__ide__createNewFile", {"pathInProject": "gen/a.c", "text": "x"}, True),
        ("mcp__lsp__insert_after_symbol", {"relative_path": "gen/a.c", "body": "x"}, True),
        ("mcp__hub__create_or_update_file", {"owner": "o", "repo": "r", "path": "gen/a.c"}, False),
        ("mcp__desk__start_process", {"command": "git rebase up"}, True),
        ("mcp__desk__run", {"command": "rm a.c", "cwd": "gen"}, True),
        ("mcp__far__exec", {"host": "box", "command": "git rebase up"}, True),
        ("mcp__far__exec", {"host": "box", "command": "rm gen/a.c"}, False),
        ("mcp__notes__add", {"command": "git rebase up"}, False),
        ("Monitor", {"command": "sleep 9; git rebase up"}, True),
        ("PowerShell", {"command": "$env:A = '1'; & git.exe `\n rebase up"}, True),
        ("PowerShell", {"command": r"Remove-Item -Recurse -Force .\gen\old"}, True),
        ("PowerShell", {"command": "Set-Content -Encoding utf8 -Path a.js -Value 'console.log(1)'"}, True),
        ("PowerShell", {"command": r"Get-Content gen\a.c | Out-File b.c"}, False),
    ],
)
def test_other_tools_are_held_to_the_rules(tool, given, stopped):
    rules = rules_of("- Never run `git rebase`.\n- Never edit `gen/`.\n- No `console.log`.")
    assert re.match(GUARDED, tool)
    for propose in (proposal_of, codex.proposal_of) if tool.startswith("mcp__") else (proposal_of,):
        assert bool(breaches(rules, propose({"tool_name": tool, "tool_input": given}, PLACE))) == stopped


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("mcp__fs__write_file", {"path": "src/a.c", "content": "x"}),
        ("PowerShell", {"command": r"Set-Content src\a.c 'x'"}),
        ("Write", {"file_path": f"{PROJECT}/{TREE}/src/a.c", "content": "x"}),
    ],
)
def test_their_edits_are_in_the_ledger(tool, given):
    ledger, use = Ledger(), {"tool_name": tool, "tool_input": given, "tool_response": {}}
    ledger.take(read_call(use, False, PLACE, Redactor()), 0, PROJECT)
    assert ledger.typed == ["src/a.c"]
