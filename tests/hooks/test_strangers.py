"""A client that we do not know may run the hooks in Claude Code's settings. It is not read, answered or stopped."""

import json
import os
import posix

import pytest

from context_graph.hooks.stdin import is_turned_away
from context_graph.hooks.strangers import is_strangers
from support import payloads as p
from support.faults import settled
from support.instance import COMMANDS, OBSERVE

CALL = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
CURSOR = {"conversation_id": "c1", "cursor_version": "3.1.0", "workspace_roots": ["/work"]}
STRANGE = {
    "its own ids": CALL | CURSOR | {"hook_event_name": "preToolUse"},
    "its own event name": p.hook("preToolUse", **CALL),
    "every field of Claude Code's, and its own": p.hook("PreToolUse", **CALL, **CURSOR),
    "a time": p.hook("PreToolUse", **CALL, timestamp="2026-01-01T00:00:00Z"),
    "no folder, and a field of its own": {"session_id": "s", "hook_event_name": "PreToolUse", "pilot": 2} | CALL,
    "other names for everything": {"sessionId": "s", "toolName": "bash", "toolArgs": "{}"},
    "marks after awkward text": {"prompt": 'a \\" { "x": [ \\' * 2000} | p.hook("UserPromptSubmit") | CURSOR,
}
FAMILIAR = {
    "by hand": {"session_id": "s", "source": "startup"},
    "by hand, with no session": CALL,
    "a field of a later release": p.bash("ls", mood="fine"),
    "marks in a tool's input": {"tool_input": CURSOR | {"hook_event_name": "stop"}} | p.hook("PreToolUse"),
    "marks in a list": p.hook("PostToolBatch", tool_calls=[CURSOR]),
    "marks in a prompt": p.prompt(json.dumps(CURSOR)),
    "a mark as a value": {"session_id": "s", "prompt": "timestamp"},
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", STRANGE | FAMILIAR)
def test_whose_a_payload_is(name, indent):
    data = json.dumps((STRANGE | FAMILIAR)[name], indent=indent).encode()
    assert is_strangers(data) == (name in STRANGE)


def test_the_session_that_claude_code_names_may_gain_any_field(instance, monkeypatch):
    monkeypatch.setitem(posix.environ, b"CLAUDE_CODE_SESSION_ID", p.SESSION.encode())
    assert not is_turned_away(instance.home, json.dumps(p.bash("ls", timestamp=1)).encode())
    assert is_turned_away(instance.home, json.dumps(p.hook("stop")).encode())


@pytest.mark.parametrize("is_up", [True, False])
def test_a_stranger_gets_no_word_and_leaves_only_a_count(instance, is_up):
    (instance.project / "CLAUDE.md").write_text("Never run `git push --force`.\n")
    if is_up:
        instance.start()
    commands = {*COMMANDS.values(), OBSERVE}
    for command in commands:
        done = instance.hook(STRANGE["every field of Claude Code's, and its own"], command)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), command
    assert not list(instance.state.glob("spool/*"))
    assert f"no rule is checked there: {len(commands)} so far" in instance.invoke("doctor").stdout
    if is_up:
        assert (settled(instance)["set_aside"], instance.ask("status")["sessions"]) == (0, [])
        assert "deny" in instance.hook(p.hook("PreToolUse", **CALL)).stdout
    os.utime(instance.home.strangers, (0, 0))
    assert "unknown client" not in instance.invoke("doctor").stdout


@pytest.mark.parametrize("rules", ["", "Never run `git push --force`.\n"])
def test_a_stranger_started_from_a_session_is_not_taken_for_it(running, rules):
    (running.project / "CLAUDE.md").write_text(rules)
    running.play(p.session_start(), p.prompt("Ship it."))
    inherited = {"CLAUDE_CODE_SESSION_ID": p.SESSION, "CLAUDE_PID": str(os.getppid())}
    for command in (COMMANDS["PreToolUse"], COMMANDS["PostToolUse"]):
        assert running.hook(CALL | CURSOR | {"hook_event_name": "PreToolUse"}, command, **inherited).stdout == ""
    assert settled(running)["calls"] == 0
