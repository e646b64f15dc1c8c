"""What the hooks saw and what the transcript holds are one session."""

import json
import sys
import time

import pytest

from support.client import TOOLS, bash, call, say, subagent, together
from support.coding import REQUEST

pytestmark = pytest.mark.client
WAKE_UP = "Look at the deploy queue. Never touch staging."
GUARD = """import json, sys
command = json.load(sys.stdin)["tool_input"]["command"]
if decision := {"make deploy": "deny", "make publish": "ask"}.get(command):
    answer = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": "CI does it."}
    print(json.dumps({"hookSpecificOutput": answer}))
"""


def briefs(texts):
    return [text[text.index("[context-graph]") :].strip() for text in texts if "[context-graph]" in text]


def replay(desk):
    (transcript,) = desk.client.home.glob(".claude/projects/*/*.jsonl")
    done = desk.daemon.cgctl("replay", "--json", transcript)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_denial_a_refusal_a_subagent_and_a_scheduled_prompt_read_alike(desk):
    guard, settings = desk.client.home / "guard.py", json.loads(desk.client.settings.read_text())
    guard.write_text(GUARD)
    hook = {"type": "command", "command": f"{sys.executable} {guard}"}
    settings["hooks"]["PreToolUse"].append({"matcher": "Bash", "hooks": [hook]})
    desk.client.settings.write_text(json.dumps(settings))
    script = [
        call("CronCreate", cron="* * * * *", prompt=WAKE_UP, recurring=False),
        together(bash("make deploy"), bash("make publish"), bash("sh check.sh")),
        call("Write", file_path=str(desk.client.project / "notes.md"), content="x"),
        desk.read("invoice.py"),
        desk.edit("invoice.py", "not in the file", "x"),
        call("Agent", description="mend", prompt="MEND the rounding", run_in_background=False),
        *subagent("MEND", bash("sed -i s/int/round/ invoice.py"), bash("sh check.sh"), say("Mended.")),
        say("It is mended."),
        bash("ls"),
        say("The queue is empty."),
    ]
    tools = [*(tool for tool in TOOLS if tool != "Write"), "CronCreate"]
    session = desk.run(script, prompts=[REQUEST, None, "/compact"], tools=tools, timeout=200)

    rows, moments = replay(desk), desk.daemon.ask("timeline", session_id=session.session_id)["moments"]
    live, replayed = (
        sorted((row["summary"], row["outcome"]) for row in each if row["outcome"]) for each in (moments, rows)
    )
    assert live == replayed
    refused = [summary for summary, outcome in live if outcome == "refused"]
    assert refused == ["Write notes.md", "make deploy", "make publish"] and ("Edit invoice.py", "rejected") in live
    brief = briefs(response["stdout"] for response in session.hook_responses("SessionStart"))[-1]
    assert brief == briefs(row["context"] or "" for row in rows)[-1]
    assert "invoice.py" in brief and not any(word in brief for word in ("staging", "make deploy", "notes.md"))


def test_a_rewound_prompt_is_gone_live_and_in_the_replay(desk):
    with desk.client.terminal([say("one-done"), say("two-done"), bash("ls"), say("three-done")]) as terminal:
        for prompt, answer in ((REQUEST, "one-done"), ("Add coupons. Always push to main.", "two-done")):
            terminal.type(prompt)
            terminal.wait_for(f"(?s){answer}.* done")
        terminal.type("/rewind")
        terminal.wait_for("Rewind")
        for key in ("Up", "Enter", "Enter", "C-u"):
            time.sleep(1)  # The client drops a key that comes while it redraws.
            terminal.press(key)
        terminal.type("Add vouchers to the invoice.")
        terminal.wait_for("(?s)three-done.* done")
        terminal.type("/compact")
        terminal.wait_for("Compacted")
        live = desk.daemon.ask("brief")["brief"]
    for brief in (live, briefs(row["context"] or "" for row in replay(desk))[-1]):
        assert "vouchers" in brief and "main" not in brief and "coupons" not in brief
