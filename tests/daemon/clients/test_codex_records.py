"""Codex's patches and transcripts, in the shapes of older releases and of odd moments too."""

import json

import pytest

from context_graph.daemon.clients.codex.client import CLIENT
from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.events.proposal import Rewrite
from context_graph.daemon.ingest.playback import Playback
from support import payloads as p
from support.rollouts import MAIN, WORKER, Rollout, spawned_by


def record(kind, **body):
    return {"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": body}


def call(name, number, output, **arguments):
    asked = record("response_item", type="function_call", name=name, call_id=number, arguments=json.dumps(arguments))
    return [asked, record("response_item", type="function_call_output", call_id=number, output=output)]


def played(records):
    playback, lines, warnings = Playback(), [json.dumps(each).encode() for each in records], []
    payloads = read_payloads(lines, lambda *warning: warnings.append(warning))
    events = [event for payload in payloads for event, _ in playback.play(payload)]
    assert warnings == []
    return events


def test_a_patch_gives_each_file_that_it_adds_changes_moves_or_removes():
    text = (
        "*** Begin Patch\n*** Add File: new.py\n+a\n+b\n*** Update File: ../cart.py\n*** Move to: cart.py\n"
        "@@ def total():\n keep\n-old\n+new\n*** Delete File: /etc/motd\n*** End Patch"
    )
    payload = p.hook("PreToolUse", cwd=f"{p.PROJECT}/sub", tool_name="apply_patch", tool_input={"command": text})
    assert CLIENT.proposal(payload, p.PROJECT).rewrites == (
        Rewrite("sub/new.py", "", "a\nb", whole=True),
        Rewrite("cart.py", removes=True),
        Rewrite("sub/cart.py", "keep\nold", "keep\nnew"),
        Rewrite("/etc/motd", removes=True),
    )


def test_a_transcript_without_items_is_read_from_what_the_model_was_told():
    events = played(
        [
            record("session_meta", id="s", cwd=p.PROJECT, source="cli"),
            record("event_msg", type="user_message", message="# Open tabs\n## My request for Codex:\nFix the cart."),
            *call("shell", "1", json.dumps({"output": "no", "metadata": {"exit_code": 2}}), command=["make", "a b"]),
            *call("shell_command", "2", "Exit code: 0\nWall time: 1 seconds\nOutput:\nok", command="make"),
            *call("exec_command", "3", "Command blocked by PreToolUse hook: no", cmd="make deploy"),
            *call("exec_command", "4", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n", cmd="make dev"),
            *call("update_plan", "5", "Plan updated", plan=[{"step": "Test it", "status": "pending"}]),
            record("a_later_kind", anything=1),
            record("event_msg", type="task_complete", last_agent_message="Done."),
        ]
    )
    calls = [(event.call.summary, event.call.outcome) for event in events if event.call]
    assert calls[:3] == [("make 'a b'", "failed"), ("make", "ok"), ("make deploy", "refused")]
    assert [task.subject for task in events[-2].call.tasks] == ["Test it"]
    assert (events[1].prompt, events[-1].message, {event.client for event in events}) == (
        "Fix the cart.",
        "Done.",
        {"codex"},
    )


def test_with_no_transcript_a_command_is_judged_by_its_output():
    shell = {"tool_name": "Bash", "tool_input": {"command": "./build"}, "transcript_path": "/gone/rollout-1.jsonl"}
    outputs = ("built", "./build: line 2: cc: command not found")
    events = played([p.hook("PostToolUse", tool_response=output) | shell for output in outputs])
    assert [(event.client, event.call.outcome) for event in events] == [("codex", "ok"), ("codex", "failed")]


@pytest.mark.parametrize(
    ("lines", "paths"),
    [
        (["  *** Add File: a ", "+x", "\t*** Delete File: b", "\xa0*** Update File: c", "*** Move to: d"], "abcd"),
        (["*** Update File: a", "@@", " *** Add File: b", "+x", "*** Add File: c", "+*** Add File: d"], "ac"),
    ],
)
def test_an_indented_heading_counts_unless_it_is_a_line_of_the_file(lines, paths):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    payload = p.hook("PreToolUse", tool_name="apply_patch", tool_input={"command": text})
    assert "".join(each.path for each in CLIENT.proposal(payload, p.PROJECT).rewrites) == paths


def calls_in(rollout):
    return [event.call for event in played(map(json.loads, rollout.lines)) if event.call]


@pytest.mark.parametrize(("reported", "polled"), [(True, True), (True, False), (False, True)])
def test_a_check_that_outlives_its_wait_counts_once_when_it_ends(reported, polled):
    running, counts = (
        "Wall time: 1.0 seconds\nProcess running with session ID 31\nOutput:\n",
        "2 failed, 5 passed in 9s\n",
    )
    rollout = Rollout().asks("exec_command", "slow", running, cmd="pytest").runs("git status")
    rollout.asks("write_stdin", "first", running + counts, session_id=31)
    if reported:
        command = ["/bin/sh", "-c", "pytest"]
        rollout.event("exec_command_end", call_id="slow", command=command, aggregated_output=counts, exit_code=1)
    if polled:
        rollout.asks("write_stdin", "last", "Process exited with code 1\nOutput:\n", session_id=31)
    other, check = calls_in(rollout)
    assert (other.command, check.command, check.outcome, check.check.failed) == ("git status", "pytest", "failed", 2)


def test_a_command_has_the_duration_that_its_transcript_gives():
    rollout = Rollout().runs("make a", duration={"secs": 12, "nanos": 500_000_000}).runs("make b", duration="soon")
    rollout.asks("shell_command", "c", "Exit code: 0\nWall time: 3.5 seconds\nOutput:\n", command="make c")
    rollout.asks("shell", "d", json.dumps({"metadata": {"exit_code": 0, "duration_seconds": 7}}), command="make d")
    rollout.asks("shell_command", "e", "Exit code: 0\nOutput:\nWall time: 9 seconds\n", command="make e")
    assert [each.seconds for each in calls_in(rollout)] == [12.5, 0, 3.5, 7, 0]


def test_what_a_forked_subagent_copied_from_its_parent_is_not_its_own():
    rollout = Rollout(WORKER, ordinal=0, subagent_history_start_ordinal=5, **spawned_by(MAIN))
    rollout.add("session_meta", id=MAIN, source="cli").prompt("Ship it.").runs("make all").prompt("Count.").runs("wc a")
    events = played(map(json.loads, rollout.lines))
    assert [event.prompt or event.call.command for event in events] == ["Count.", "wc a"]
    assert {(event.session_id, event.agent_id) for event in events} == {(MAIN, WORKER)}
