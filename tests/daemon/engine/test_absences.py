"""What sessions have looked for in vain is told at a start, until it exists."""

import pytest

from support import payloads as p

SCRIPT = p.bash("pnpm run e2e 2>&1 | tail", "ERR_PNPM_NO_SCRIPT Missing script: e2e")
SKILL = p.failed_tool("Skill", {"skill": "shipit"}, "<tool_use_error>Unknown skill: shipit</tool_use_error>")
PROGRAM = p.failed_bash("frobnicate --all", "bash: line 1: frobnicate: command not found", 127)
FILE = p.failed_tool("Read", {"file_path": f"{p.PROJECT}/docs/setup.md"}, "File does not exist.")
DENY = p.failed_bash("cargo deny check", "error: no such command: `deny`")
LINES = {
    "`pnpm run e2e` finds no `e2e` script here": SCRIPT,
    "`make deploy` finds no `deploy` script here": p.failed_bash(
        "make deploy", "make: *** No rule to make target 'deploy'.  Stop."
    ),
    "`npm run e2e --workspace shop` finds no `e2e` script (": p.failed_bash(
        "npm run e2e --workspace shop -- --headed", 'npm error Missing script: "e2e"'
    ),
    "There is no program `eza` on the PATH": p.bash("eza -l | head -3", "sh: 1: eza: not found"),
    "There is no program `cargo-deny` on the PATH": DENY,
    "There is no skill `shipit` here": SKILL,
    "There is no program `frobnicate` on the PATH": PROGRAM,
    "There is no file or folder `docs/setup.md` here": FILE,
    "There is no file or folder `lib` here": p.failed_tool("Grep", {"path": "lib"}, "Path does not exist: lib"),
    "There is no file or folder `a.ini` here": p.failed_bash("cat a.ini", "cat: a.ini: No such file or directory"),
}


def visit(rig, name, *calls):
    rig.play(*(each | {"session_id": name} for each in (p.prompt("Add a page."), *calls, p.session_end())))


def twice(rig, *calls):
    for name in ("one", "two"):
        visit(rig, name, *calls)


def told(rig):
    """The lines of a subagent's brief, which holds little else."""
    (brief,) = rig.play(p.subagent_start("helper"))
    return [line for line in brief.splitlines() if "There is no" in line or "finds no" in line]


@pytest.mark.parametrize("line", LINES)
def test_it_reaches_a_new_session_and_its_subagent(rig, line):
    twice(rig, LINES[line])
    rig.restart()
    assert all(line in brief for brief in rig.play(p.session_start(), p.subagent_start("helper")))


def test_one_guess_at_a_path_is_not_worth_a_line_but_a_script_is_for_a_while(rig):
    visit(rig, "one", FILE, SCRIPT)
    (line,) = told(rig)
    assert "e2e" in line
    rig.clock.advance(5 * 86_400)
    assert told(rig) == []


@pytest.mark.parametrize(
    "call",
    [
        p.failed_bash("ssh box frobnicate", "bash: frobnicate: command not found"),
        p.failed_bash("./setup.sh", "./setup.sh: line 3: frobnicate: command not found"),
        p.bash("cat notes.txt", "sh: cat: command not found"),
        p.failed_tool("Read", {"file_path": "/etc/frob.conf"}, "File does not exist."),
    ],
)
def test_what_the_call_did_not_ask_for_here_is_not_learned(rig, call):
    twice(rig, call)
    assert told(rig) == []


@pytest.mark.parametrize(
    ("missed", "found"),
    [
        (SCRIPT, p.bash("pnpm run e2e", "done")),
        (SCRIPT, p.edit("package.json", "{", '{"e2e": "x",')),
        (SCRIPT, p.bash("pnpm pkg set scripts.e2e=cypress")),
        (DENY, p.bash("cargo deny list")),
        (SKILL, p.tool("Skill", {"skill": "shipit"}, "Launching")),
        (PROGRAM, p.bash("brew install frobnicate")),
        (FILE, p.write("docs/setup.md", "Hello")),
        (FILE, p.read("docs/setup.md")),
    ],
)
def test_a_call_that_finds_or_makes_it_ends_the_telling(rig, missed, found):
    twice(rig, missed)
    visit(rig, "three", found)
    assert told(rig) == []


@pytest.mark.parametrize(
    ("missed", "path"), [(SCRIPT, "package.json"), (SKILL, ".claude/skills/shipit/SKILL.md"), (FILE, "docs/setup.md")]
)
def test_so_does_the_disk(rig, missed, path):
    twice(rig, missed)
    assert told(rig)
    (rig.project / path).parent.mkdir(parents=True, exist_ok=True)
    (rig.project / path).write_text('{"scripts": {"e2e": "playwright test"}}')
    assert told(rig) == []


def test_a_script_is_missing_only_in_its_folder(rig):
    visit(rig, "one", p.failed_bash("cd web && npm run e2e", 'Missing script: "e2e"'), p.bash("npm run e2e", "done"))
    assert "script in web/" in told(rig)[0]


def test_it_goes_with_the_sessions_that_looked(rig):
    visit(rig, "one", SKILL)
    rig.ask("forget", session_id="one")
    assert told(rig) == []
