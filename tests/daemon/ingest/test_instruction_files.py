"""Which files give rules, how far they reach, and what is refused."""

from pathlib import Path

import pytest

from context_graph.daemon.ingest.instruction_files import MAX_DEPTH, MAX_FILES
from support import payloads as p
from support.guard import begin, put, write_files
from support.instance import wait_until

NO_MAKE, NO_FORCE = "- Never run `make clean`.\n", "- Never force-push.\n"


def sources(rig):
    return [rule["source"] for rule in rig.ask("rules")["rules"]]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"CLAUDE.md": NO_MAKE, "AGENTS.md": NO_FORCE}, ["CLAUDE.md:1"]),
        ({"CLAUDE.md": "See @AGENTS.md\n", "AGENTS.md": NO_FORCE}, ["AGENTS.md:1"]),
        ({".claude/CLAUDE.md": NO_MAKE, "CLAUDE.local.md": NO_FORCE}, [".claude/CLAUDE.md:1", "CLAUDE.local.md:1"]),
        ({".claude/rules/git/push.md": NO_FORCE}, [".claude/rules/git/push.md:1"]),
        ({"web/app/CLAUDE.md": NO_MAKE, "node_modules/x/CLAUDE.md": NO_FORCE}, ["web/app/CLAUDE.md:1"]),
        ({"CLAUDE.md": "@a.md\n", "a.md": f"@CLAUDE.md @a.md\n\n{NO_MAKE}"}, ["a.md:3"]),
        ({"CLAUDE.md": "\ufeff# Rules\r\n\r\n- Never force-push.\r\n"}, ["CLAUDE.md:3"]),
    ],
)
def test_the_files_that_the_client_loads_give_rules(rig, files, expected):
    begin(rig, files)
    assert sources(rig) == expected


def test_a_link_is_read_once_and_only_inside_the_repository(rig):
    write_files(rig.root, {"secret.md": NO_MAKE, "project/AGENTS.md": f"@../secret.md\n\n{NO_FORCE}"})
    (rig.project / "CLAUDE.md").symlink_to("AGENTS.md")
    (rig.project / "CLAUDE.local.md").symlink_to(rig.root / "secret.md")
    begin(rig)
    assert sources(rig) == ["AGENTS.md:3"]
    assert sum("outside the repository" in problem for problem in rig.ask("rules")["problems"]) == 2


def test_the_users_files_are_found_beside_the_transcript_and_hold_in_any_folder(rig):
    write_files(rig.root, {"config/CLAUDE.md": "@~/mine.md\n", "config/rules/make.md": NO_MAKE})
    write_files(Path.home(), {"mine.md": NO_FORCE})
    begin(rig, transcript_path=f"{rig.root}/config/projects/-shop/one.jsonl")
    assert "~/mine.md:1" in put(rig, p.bash("cd /srv && git push -f")).reason
    assert put(rig, p.bash("make clean")).reason


def test_a_nested_file_and_a_rule_with_paths_hold_only_there(rig):
    scoped = "---\npaths:\n  - src/**/*.ts\n---\nNever use `console.log`.\n"
    begin(rig, {"web/CLAUDE.md": NO_MAKE, ".claude/rules/ts.md": scoped})
    inside = (p.bash("cd web && make clean"), p.edit("src/a.ts", "x", "console.log(x)"))
    outside = (p.bash("make clean"), p.edit("lib/a.ts", "x", "console.log(x)"))
    assert [bool(put(rig, call).reason) for call in (*inside, *outside)] == [True, True, False, False]


def test_a_file_in_a_folder_that_was_not_searched_is_found_when_the_agent_gets_there(rig):
    begin(rig, {".trees/a/CLAUDE.md": "Never edit `gen/`.\n"})
    rig.play(p.read(".trees/a/app.py"))
    assert put(rig, p.edit(".trees/a/gen/x.py", "a", "b")).reason


def test_a_team_commits_exact_checks(rig):
    begin(rig, {".claude/context-graph-rules.toml": '[[rule]]\ntext = "CI deploys."\ncommands = ["make deploy"]\n'})
    assert "context-graph-rules.toml:1: CI deploys." in put(rig, p.bash("make deploy")).reason


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"CLAUDE.md": "word " * 50_000}, "CLAUDE.md is over 200,000 bytes"),
        (
            {".claude/context-graph-rules.toml": "[[rule]]\nregex = 'x'"},
            "context-graph-rules.toml:1: unknown field `regex`",
        ),
        ({"CLAUDE.md": "@0.md"} | {f"{n}.md": f"@{n + 1}.md" for n in range(MAX_DEPTH + 2)}, "imports deep"),
        ({f".claude/rules/{n}.md": "Hello." for n in range(MAX_FILES + 1)}, f"Only {MAX_FILES} instruction files"),
    ],
)
def test_a_file_past_a_limit_is_refused_by_name_and_the_others_hold(rig, files, cause):
    begin(rig, files | {"CLAUDE.local.md": NO_FORCE})
    assert [cause in problem for problem in rig.ask("rules")["problems"]] == [True]
    assert cause in " ".join(rig.ask("status")["daemon"]["problems"])
    assert put(rig, p.bash("git push -f")).reason


def test_a_saved_file_takes_effect_with_no_event_and_a_dead_daemon_stops_nothing(running):
    def verdict():
        return running.hook(p.proposed(p.bash("git push -f")), CLAUDE_CODE_SESSION_ID=p.SESSION)

    running.play(p.session_start(), p.prompt("Fix the export."), p.bash("ls"))
    assert verdict().stdout.startswith("[C:")
    write_files(running.project, {"AGENTS.md": NO_FORCE})
    wait_until(lambda: '"deny"' in verdict().stdout)
    listing = running.cgctl("rules").stdout
    assert "checked" in listing.splitlines()[1]
    assert running.cgctl("rules", "try", "git push -f").returncode == 1
    assert running.cgctl("rules", "harden", "AGENTS.md:1").stdout.startswith("Hardened")
    assert running.hook(p.proposed(p.bash("git push -f")), "consciousness brief").stdout.startswith("[C:")
    running.stop()
    assert "rules are not being checked" in verdict().stdout
    done = verdict()
    assert (done.returncode, done.stdout, done.stderr) == (0, "[C:? r=? IC=?]\n", "")
    assert "ran unchecked" in running.cgctl("status").stdout
    assert not list(Path(running.home.spool).iterdir())
