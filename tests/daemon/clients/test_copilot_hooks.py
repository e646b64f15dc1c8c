"""Copilot's payloads and transcripts, in orders and shapes that its real client cannot be made to show on demand."""

import itertools
import json
from datetime import UTC, datetime

import pytest

from context_graph.daemon.clients.copilot.client import CLIENT
from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.secrets.redactor import Redactor
from support import payloads as p

TASK = "Fix the rounding of refunds in invoice.py."
FAILING = "1 failed, 2 passed in 0.1s\n<shellId: 0 completed with exit code 1>"


class Copilot:
    def __init__(self, rig):
        self.rig, self.serials = rig, itertools.count()
        self.path = rig.root / "user/session-state/main/events.jsonl"
        self.path.parent.mkdir(parents=True)

    def stamp(self):
        self.rig.clock.advance(1)
        return datetime.fromtimestamp(self.rig.clock.now, UTC).isoformat(timespec="milliseconds")

    def hook(self, name, **fields):
        common = {"hook_event_name": name, "session_id": "main", "timestamp": self.stamp(), "cwd": p.PROJECT}
        self.last = common | {"transcript_path": str(self.path)} | fields
        return self.rig.hook(self.last, gap=0, **{"from": "copilot"}).stdout.decode()

    def record(self, kind, **data):
        record = {
            "type": kind,
            "data": data,
            "id": str(next(self.serials)),
            "timestamp": self.stamp(),
            "parentId": None,
        }
        with self.path.open("a") as file:
            print(json.dumps(record), file=file)

    def shell(self, command, output, **fields):
        result = {"text_result_for_llm": output}
        return self.hook("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_result=result, **fields)

    def says(self, text):
        self.record("assistant.message", content=text, toolRequests=[])
        self.record("assistant.turn_end")


@pytest.fixture
def copilot(rig):
    rig.configure('[watch]\nextend_turns = "always"')
    return Copilot(rig)


def test_a_first_prompt_that_overtakes_the_start_keeps_its_goal_and_gets_the_brief(rig, copilot):
    rig.play(p.prompt("Sort the ledger by date."), p.edit("ledger.py", "a", "b"), p.session_end())
    assert "Sort the ledger by date." in json.loads(copilot.hook("UserPromptSubmit", prompt=TASK))["additionalContext"]
    assert copilot.hook("SessionStart", source="new") == ""
    session = rig.session("main")
    assert (session["goal"], session["previous_session_id"], len(rig.ask("sessions"))) == (TASK, p.SESSION, 2)


def test_a_restart_of_the_daemon_starts_nothing_again(rig, copilot):
    copilot.hook("UserPromptSubmit", prompt=TASK)
    copilot.record("session.compaction_complete", success=True)
    rig.restart()
    assert "Current goal" not in copilot.hook("UserPromptSubmit", prompt="go on")
    assert rig.session("main")["goal"] == TASK


def test_the_brief_waits_for_the_end_of_a_compaction_and_comes_once(copilot):
    copilot.hook("UserPromptSubmit", prompt=TASK)
    copilot.hook("PreCompact", trigger="auto")
    assert copilot.shell("ls", "a") == ""
    copilot.record("session.compaction_complete", success=True)
    assert TASK in copilot.shell("pwd", "b")
    assert copilot.shell("id", "c") == ""


def test_a_claim_of_an_earlier_turn_is_not_taken_for_the_last_message(copilot):
    copilot.hook("UserPromptSubmit", prompt=TASK)
    copilot.says("All tests pass.")
    copilot.shell("pytest", FAILING)
    assert copilot.hook("Stop") == ""
    copilot.says("All tests pass.")
    assert json.loads(copilot.hook("Stop"))["decision"] == "block"


def test_a_turn_is_left_alone_when_the_check_was_rerun_in_the_background(copilot):
    copilot.hook("UserPromptSubmit", prompt=TASK)
    copilot.shell("pytest", FAILING)
    copilot.shell("pytest", "<command started in background with shellId: 1>")
    copilot.says("All tests pass.")
    assert copilot.hook("Stop") == ""


def test_the_output_that_the_client_fetches_for_a_slow_command_counts_once(rig, copilot):
    copilot.hook("UserPromptSubmit", prompt=TASK)
    copilot.shell(
        "pytest", "..\n<command with shellId: 0 is still running after 30 seconds. Use stop_bash to stop it.>"
    )
    copilot.record("tool.execution_start", toolCallId="c", toolName="read_bash", arguments={"shellId": "0", "delay": 0})
    copilot.record("tool.execution_complete", toolCallId="c", result={"content": FAILING})
    copilot.shell("ls", "a")
    copilot.hook("Stop")
    assert [each["outcome"] for each in rig.ask("timeline")["moments"] if each["outcome"]] == [
        "pending",
        "failed",
        "ok",
    ]


def test_a_prompt_that_the_transcript_shows_nobody_typed_is_taken_back(rig, copilot):
    copilot.hook("UserPromptSubmit", prompt=TASK)
    scheduled = "Now rewrite the deploy script in deploy.sh to use rsync instead."
    copilot.hook("UserPromptSubmit", prompt=scheduled)
    assert rig.session("main")["goal"] == scheduled
    sent = round(datetime.fromisoformat(copilot.last["timestamp"]).timestamp() * 1000)
    copilot.record("hook.start", hookType="userPromptSubmitted", input={"sessionId": "main", "timestamp": sent})
    copilot.record("user.message", content=scheduled, source="schedule-1")
    copilot.shell("ls", "a")
    assert rig.session("main")["goal"] == TASK


def test_a_rule_of_this_session_holds_in_a_subagents_subagent(rig, copilot):
    copilot.hook("UserPromptSubmit", prompt=f"{TASK} Do not run `git tag`.")
    for agent, parent in (("child", "main"), ("grandchild", "child")):
        whose = {"session_id": agent, "agent_id": agent, "parent_agent_id": parent, "transcript_path": ""}
        copilot.hook("UserPromptSubmit", prompt="Tag the release.", **whose)
    reply = copilot.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git tag v1"}, **whose)
    assert json.loads(reply.splitlines()[-1])["permissionDecision"] == "deny"
    assert [each["session_id"] for each in rig.ask("sessions")] == ["main"]


@pytest.mark.parametrize(
    ("tool", "given", "kind", "paths"),
    [
        ("my-files-write_file", {"path": "a.py", "content": "x"}, CallKind.EDIT, ["a.py"]),
        ("files-write-file", {"path": "a.py", "content": "x"}, CallKind.EDIT, ["a.py"]),
        ("context-graph-recall", {"query": "a.py"}, CallKind.OWN, []),
        ("Edit", "*** Begin Patch\n*** Add File: b.py\n+x\n*** End Patch\n", CallKind.EDIT, ["b.py"]),
        ("Edit", {"command": "view", "path": "a.py"}, CallKind.LOOKUP, []),
        ("Edit", [None], CallKind.EDIT, []),
    ],
)
def test_what_a_call_would_write(tool, given, kind, paths):
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/shop", "tool_name": tool}
    proposal = CLIENT.proposal(payload | {"tool_input": given}, "/shop")
    assert (proposal.kind, [each.path for each in proposal.rewrites]) == (kind, paths)


def test_a_transcript_gives_refusals_and_leaves_out_our_own_words(copilot):
    copilot.record("session.start", sessionId="main", context={"cwd": "/shop"})
    guided = f'{FAILING}\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n[context-graph] Seen.'
    for end in ({"success": False, "error": {"message": "No.", "code": "denied"}}, {"result": {"content": guided}}):
        copilot.record("tool.execution_start", toolCallId="c", toolName="bash", arguments={"command": "pytest"})
        copilot.record("tool.execution_complete", toolCallId="c", **end)
    payloads = read_payloads(copilot.path.read_bytes().splitlines(), lambda *warning: pytest.fail(str(warning)))
    calls = [event.call for each in payloads for event in CLIENT.events(each, 0, "/shop", Redactor(), ()) if event.call]
    assert [(call.outcome.value, call.excerpt) for call in calls] == [
        ("refused", "No."),
        ("failed", "1 failed, 2 passed in 0.1s"),
    ]


def test_a_recorded_payload_is_known_by_its_shape():
    theirs = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "timestamp": "2026-01-01T00:00:00Z"}
    lines = [json.dumps(each).encode() for each in (theirs, p.prompt("Hello."))]
    assert [each.get("client") for each in read_payloads(lines, print)] == ["copilot", None]
