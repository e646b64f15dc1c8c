"""The files that are held are those that the client loads, given its settings and its command line."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import payloads as p
from support.guard import begin, put, write_files

RULE = "- Never force-push.\n"
SWITCH = "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"


def files_of(*names):
    return {name: f"- Never run `make target{n}`.\n" for n, name in enumerate(names)}


def excluding(*globs):
    return json.dumps({"claudeMdExcludes": globs})


def held(rig):
    return {rule["source"].rpartition(":")[0] for rule in rig.ask("rules")["rules"]}


def begin_in_codex(rig, files):
    write_files(rig.project, {".git/HEAD": "ref: refs/heads/main\n", **files})
    transcript = f"{rig.root}/codex/sessions/2026/01/02/one.jsonl"
    for payload in (p.session_start(transcript_path=transcript), p.prompt("Fix it.", transcript_path=transcript)):
        rig.hook(payload, **{"from": "codex"})


def git(rig, *words):
    subprocess.run(["git", "-C", rig.project, *words], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (files_of("CLAUDE.md", "web/AGENTS.md"), {"CLAUDE.md"}),
        (files_of("CLAUDE.local.md", "AGENTS.md"), {"CLAUDE.local.md"}),
        (files_of("AGENTS.md", ".claude/AGENTS.md", "a/AGENTS.md"), {"AGENTS.md", ".claude/AGENTS.md", "a/AGENTS.md"}),
        (files_of("a/CLAUDE.md", "a/AGENTS.md", "a/b/AGENTS.md"), {"a/CLAUDE.md", "a/b/AGENTS.md"}),
        ({"CLAUDE.md": "", "AGENTS.md": RULE}, {"AGENTS.md"}),
        ({"CLAUDE.md": "@a.yml @b.png"} | files_of("a.yml", "b.png"), {"a.yml"}),
        (
            {"CLAUDE.md": "@1.md"} | {f"{n}.md": f"@{n + 1}.md\n\nNever edit `d{n}/`." for n in range(1, 6)},
            {"1.md", "2.md", "3.md", "4.md"},
        ),
    ],
)
def test_which_files_are_held(rig, files, expected):
    begin(rig, files)
    assert held(rig) == expected


def test_paths_count_only_in_a_folder_of_rules(rig):
    begin(rig, {"CLAUDE.md": f"---\npaths: docs\n---\n{RULE}"})
    assert put(rig, p.bash("git push -f")).reason


def test_the_excludes_of_all_settings_add_up_and_match_whole_paths(rig):
    write_files(Path.home(), {".claude/settings.json": excluding("**/web/CLAUDE.md", "**/*.toml")})
    files = files_of("web/CLAUDE.md", "a.md", ".claude/rules/b.md", ".claude/rules/c.md")
    files[".claude/settings.local.json"] = excluding("**/a.md", f"{rig.project}/**/b.md", ".claude/rules/c.md", 3)
    files[".claude/context-graph-rules.toml"] = '[[rule]]\ntext = "CI deploys."\ncommands = ["make deploy"]\n'
    begin(rig, files | {"CLAUDE.md": "@a.md", ".claude/settings.json": "{broken"})
    assert held(rig) == {".claude/rules/c.md", ".claude/context-graph-rules.toml"}
    write_files(Path.home(), {".claude/settings.json": "{}"})
    assert "web/CLAUDE.md" in held(rig)


def test_the_agent_cannot_exclude_a_rule_unasked(rig):
    begin(rig, {"CLAUDE.md": RULE})
    assert put(rig, p.bash(f"echo '{excluding('**/CLAUDE.md')}' > .claude/settings.local.json")).reason


def test_the_managed_policy_holds_and_cannot_be_excluded(rig):
    write_files(Path(os.environ["CONTEXT_GRAPH_CLAUDE_POLICY"]), files_of("CLAUDE.md", ".claude/rules/a.md"))
    begin(rig, {".claude/settings.json": excluding("**/*.md")})
    assert held(rig) == {"~/policy/CLAUDE.md", "~/policy/.claude/rules/a.md"}


@pytest.mark.parametrize(
    ("files", "committed", "expected"),
    [
        ({"CLAUDE.local.md": "@~/personal.md"}, False, {"~/personal.md"}),
        ({"CLAUDE.local.md": "@~/personal.md"}, True, set()),
        ({"CLAUDE.md": "@~/personal.md"}, False, set()),
        ({"CLAUDE.local.md": "@team.md @link.md", "team.md": "@~/personal.md"}, False, set()),
        (
            {"a/CLAUDE.local.md": "@~/personal.md", "a/HEAD": "ref: refs/heads/x\n", "a/objects/x": "", "a/refs/x": ""},
            True,
            set(),
        ),
    ],
)
def test_only_a_local_file_that_git_does_not_track_imports_from_outside(rig, files, committed, expected):
    write_files(Path.home(), {"personal.md": RULE})
    write_files(rig.project, files)
    (rig.project / "link.md").symlink_to(Path.home() / "personal.md")
    git(rig, "init")
    if committed:
        git(rig, "add", "--force", ".")
    begin(rig)
    assert held(rig) == expected


@pytest.mark.parametrize(
    ("words", "variables", "settings", "holds"),
    [
        (["--add-dir", "../other", "../lib", "--verbose"], {SWITCH: "1"}, {}, True),
        (["--add-dir=../lib"], {}, {"env": {SWITCH: "true"}}, True),
        (["--add-dir", "../lib"], {}, {}, False),
    ],
)
def test_an_added_folder_holds_if_the_client_is_told_to_load_it(rig, words, variables, settings, holds):
    write_files(rig.root, {"lib/CLAUDE.md": RULE, "project/.claude/settings.json": json.dumps(settings)})
    command = [sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()", *words]
    with subprocess.Popen(
        command, cwd=rig.project, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        rig.play(p.session_start(), p.prompt("Fix the export."), client=run.pid)
        assert bool(put(rig, p.bash("git push -f"), client=run.pid).reason) is holds


def test_codex_reads_past_an_empty_override(rig):
    write_files(rig.root, {"codex/AGENTS.override.md": "\n", "codex/AGENTS.md": RULE})
    begin_in_codex(rig, files_of("AGENTS.md", "a/AGENTS.override.md", "a/AGENTS.md") | {"AGENTS.override.md": ""})
    assert held(rig) == {f"{rig.root}/codex/AGENTS.md", "AGENTS.md", "a/AGENTS.override.md"}


def test_codex_reads_the_first_fallback_where_there_is_no_agents_file(rig):
    write_files(rig.root, {"codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md", "RULES.txt"]'})
    begin_in_codex(rig, files_of("TEAM.md", "RULES.txt", "a/AGENTS.md", "a/TEAM.md", "b/RULES.txt"))
    assert held(rig) == {"TEAM.md", "a/AGENTS.md", "b/RULES.txt"}
