"""Our hooks go into a settings file beside whatever is there, and come out leaving it was."""

import codecs
import json
import re
import shlex
import stat
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies

from context_graph.daemon.clients.claude.hooks import HOOKS
from context_graph.daemon.clients.claude.install.settings import with_ours, without_ours
from context_graph.daemon.clients.hooks_json import hook_groups
from context_graph.daemon.install.launcher import Launcher, recognise
from context_graph.daemon.install.record import Options
from context_graph.hooks.main import OPTIONS
from support.machine import ROOT

THEIRS = {
    "model": "opus",
    "hooks": {
        "PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier --write ."}]}],
        "Notification": [{"hooks": [{"type": "command", "command": "notify-send 'café"}]}],
    },
    "statusLine": {"type": "command", "command": 'echo "it\'s $((6 * 7))"', "padding": 2},
    "env": {"SERVICE_TOKEN": "made-up-token"},
}
TIDY = json.dumps(THEIRS, indent=2).encode()
STYLES = {
    "one line": json.dumps(THEIRS).encode(),
    "tabs": json.dumps(THEIRS, indent="\t", ensure_ascii=False).encode() + b"\n",
    "BOM and CRLF": codecs.BOM_UTF8 + TIDY.replace(b"\n", b"\r\n"),
    "blank lines": b"\n\n" + TIDY.replace(b",\n", b",\n\n") + b"\n\n",
    "empty": b"",
    "empty hooks": b'{ "hooks": {"Stop": []} }',
    "lone surrogate": b'{"name": "\\ud83d"}',
}


def arguments_of(document, event):
    return " ".join(recognise(document["hooks"][event][-1]["hooks"][0]["command"]).arguments)


def test_the_repositorys_own_settings_are_the_table():
    groups = hook_groups(HOOKS, lambda *words: shlex.join(["context-graph-cli", *words]), Options())
    expected = {"hooks": {event: [group] for event, group in groups.items()}}
    assert json.loads((ROOT / ".claude/settings.json").read_text()) == expected


def test_every_hook_is_a_command_that_exists():
    for hook in HOOKS.values():
        group, command, *flags = hook.arguments.split()
        assert set(flags) <= set(OPTIONS[f"{group} {command}"])


def test_timeouts_are_in_seconds_and_only_pre_tool_use_is_narrowed():
    specified = {"SessionStart": 5, "PreToolUse": 1, "PostToolUse": 3, "UserPromptSubmit": 2, "SessionEnd": 30}
    assert {event: HOOKS[event].timeout for event in specified} == specified
    assert [event for event, hook in HOOKS.items() if hook.matcher] == ["PreToolUse"]
    tools = ["Edit", "Write", "mcp__context-graph__recall", "NotebookEdit", "Read", "Bash", "mcp__x__Edit", "TodoWrite"]
    assert [tool for tool in tools if re.search(HOOKS["PreToolUse"].matcher, tool)] == tools[:7]


@pytest.mark.parametrize("original", STYLES.values(), ids=STYLES)
def test_install_twice_and_uninstall_gives_the_bytes_back(machine, original):
    machine.write_settings(original)
    before = machine.files()
    machine.install()
    once = machine.files()
    assert set(HOOKS) <= set(machine.read_settings()["hooks"])
    assert "up to date" in machine.install().stdout
    assert machine.files() == once
    machine.cgctl("uninstall", "--yes")
    assert machine.files() == before
    assert list((machine.state / "install-record").iterdir()) == []


def test_what_was_there_stays_in_its_place_and_style(machine):
    original = machine.write_settings(STYLES["BOM and CRLF"])
    backup = Path(re.search(r"The original is in (.*)\.", machine.install().stdout)[1])
    merged, raw = machine.read_settings(), machine.settings.read_bytes()
    assert list(merged) == [*THEIRS, "permissions"]
    assert merged["hooks"]["PostToolUse"][0] == THEIRS["hooks"]["PostToolUse"][0]
    assert merged["hooks"]["Notification"] == THEIRS["hooks"]["Notification"]
    assert merged["statusLine"]["padding"] == 2
    assert raw.startswith(codecs.BOM_UTF8) and raw.count(b"\n") == raw.count(b"\r\n")
    assert backup.read_bytes() == original
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_files_that_we_made_are_removed(machine):
    machine.install()
    assert set(machine.files()) == {machine.settings, machine.registry}
    machine.cgctl("uninstall", "--yes")
    assert machine.files() == {}


def test_changes_made_since_survive_an_upgrade_and_the_uninstall(machine):
    machine.write_settings(THEIRS)
    machine.install()
    edited = machine.read_settings() | {"model": "haiku"}
    later = {"type": "command", "command": "say finished"}
    edited["hooks"]["Stop"][0]["hooks"].append(later)
    machine.write_settings(edited)
    machine.install("--every-prompt")
    machine.cgctl("uninstall", "--yes")
    hooks = THEIRS["hooks"] | {"Stop": [{"hooks": [later]}]}
    assert machine.read_settings() == THEIRS | {"model": "haiku", "hooks": hooks}


def test_a_linked_file_stays_linked_and_keeps_its_mode(machine):
    real = machine.home / "dotfiles/claude.json"
    machine.write_settings(TIDY, real)
    real.chmod(0o640)
    machine.settings.parent.mkdir()
    machine.settings.symlink_to("../dotfiles/claude.json")
    with real.open("rb") as reader:
        machine.install()
        assert reader.read() == TIDY, "the file was replaced in one step, not rewritten"
    assert "SessionStart" in machine.read_settings(real)["hooks"]
    machine.cgctl("uninstall", "--yes")
    assert machine.settings.is_symlink() and real.read_bytes() == TIDY
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'{\n  "model": "opus",\n\n}\n', "not valid JSON"),
        (b'{\n  // mine\n  "model": "opus"\n}', "line 2, column 3: not valid JSON"),
        (b'{\n\n"name": "caf\xe9"}', "line 3: not UTF-8"),
        (b"[]", "expected a JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"hooks": []}', '"hooks" must be an object'),
        (b'{"hooks": {"Stop": {}}}', '"hooks.Stop" must be a list'),
        (b'{"statusLine": "date"}', '"statusLine" must be an object'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_merged_is_left_alone(machine, content, complaint):
    machine.write_settings(content)
    error = machine.install(code=1).stderr
    assert str(machine.settings) in error and complaint in error and "Traceback" not in error
    assert machine.files() == {machine.settings: content}
    assert not machine.state.exists()


def test_a_broken_registry_stops_the_install_before_any_file_changes(machine):
    machine.write_settings(THEIRS)
    machine.registry.write_text('{"numStartups": 3')
    before = machine.files()
    assert f"{machine.registry}, line 1" in machine.install(code=1).stderr
    assert machine.files() == before


def test_a_dry_run_shows_the_lines_but_not_their_neighbours(machine):
    machine.write_settings(THEIRS)
    before = machine.files()
    preview = machine.cgctl("install", "--dry-run").stdout
    assert "session restore-identity" in preview and "Start the daemon" in preview
    assert "made-up-token" not in preview
    assert machine.files() == before and not machine.state.exists()


def test_with_no_terminal_it_explains_and_changes_nothing(machine):
    refused = machine.cgctl("install", "--no-service", stdin="y\n", code=1)
    assert "--yes" in refused.stderr and str(machine.settings) in refused.stdout
    assert machine.files() == {}


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"n\n", 1), (b"\n", 1)])
def test_at_a_terminal_it_asks(machine, answer, code):
    assert "Go ahead?" in machine.answer(answer + b"\n", "install", "--no-service", code=code).stdout
    assert machine.settings.exists() == (code == 0)


def test_choices_are_remembered_until_they_are_reversed(machine):
    machine.write_settings(THEIRS)
    machine.install("--every-prompt", "--old-client", "--no-status-line", "--no-mcp")
    machine.install()
    chosen = machine.read_settings()
    assert arguments_of(chosen, "UserPromptSubmit") == "consciousness inject-context"
    assert set(HOOKS) - set(chosen["hooks"]) == {"PostToolBatch", "StopFailure"}
    assert chosen["statusLine"] == THEIRS["statusLine"] and not machine.registry.exists()

    machine.install("--on-change", "--new-client")
    assert arguments_of(machine.read_settings(), "UserPromptSubmit") == "consciousness inject-context --on-change"
    assert "PostToolBatch" in machine.read_settings()["hooks"]


@pytest.mark.parametrize("layout", ["versions/{}", "Caskroom/{}/claude", "node_modules/claude-code/cli.js"])
def test_an_old_client_on_path_is_noticed_without_being_run(machine, layout):
    for version, has_batch in (("2.1.358", True), ("2.1.12", False), ("2.1.358", False)):
        program = machine.root / layout.format(version)
        machine.write_settings(b'#!/bin/sh\necho >"$HOME/ran"', program)
        program.chmod(0o755)
        if "node_modules" in layout:
            package = {"name": "@anthropic-ai/claude-code", "version": version}
            machine.write_settings(package, program.with_name("package.json"))
        (machine.bin / "claude").unlink(missing_ok=True)
        (machine.bin / "claude").symlink_to(program)
        machine.install()
        assert ("PostToolBatch" in machine.read_settings()["hooks"]) == has_batch
    assert not (machine.home / "ran").exists()


def test_an_upgrade_replaces_the_hooks_of_another_copy_where_they_stand():
    old, new = (Launcher(f"/{name}/bin/python", f"/{name}/hooks/launch.py", {}) for name in ("old", "new"))
    document = with_ours({}, old, Options())
    document["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "say finished"}]})
    upgraded = with_ours(document, new, Options())
    assert json.dumps(upgraded) == json.dumps(document).replace("/old/", "/new/")


def test_hooks_written_by_hand_are_replaced_and_given_back(machine):
    original = machine.write_settings((ROOT / ".claude/settings.json").read_bytes())
    machine.install()
    assert [len(groups) for groups in machine.read_settings()["hooks"].values()] == [1] * len(HOOKS)
    machine.cgctl("uninstall", "--yes")
    assert machine.settings.read_bytes() == original


@pytest.mark.parametrize(
    "command",
    ["context-graph-cli consciousness brief >>log", "python -IS hooks/launch.py x", "[ -r a ] && b -IS a", "'", "", 7],
)
def test_a_command_that_merely_resembles_ours_is_not_ours(command):
    assert recognise(command) is None


@settings(derandomize=True, deadline=None)
@given(folder=strategies.text(), own=strategies.text(min_size=1))
def test_any_path_and_status_line_come_back_whole(folder, own):
    launcher = Launcher(f"/{folder}/python", f"/{folder}/hooks/launch.py", {"CONTEXT_GRAPH_HOME": f"/{folder};"})
    original = {"statusLine": {"type": "command", "command": own}}
    merged = with_ours(original, launcher, Options())
    assert recognise(merged["statusLine"]["command"]).launcher == launcher
    assert with_ours(merged, launcher, Options()) == merged
    assert without_ours(merged) == original
