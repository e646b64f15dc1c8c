"""Codex's sessions as wholes: archived, with subagents, rewound, and under a server that outlives them."""

import json
import os

import pytest
import zstandard

from support import payloads as p
from support.instance import scratch_environment
from support.rollouts import MAIN, WORKER, Rollout, spawned_by

TASK, RULE = "Make the exporter skip empty rows.", "Never edit the fixtures."
STRAY = "Rewrite the importer in Go. Never run the linter."
CODEX = {"from": "codex", "client": os.getpid()}


@pytest.fixture
def home(rig):
    return rig.root / scratch_environment(rig.root)["HOME"] / ".codex"


def rollout(rig, name=MAIN, later=0, **meta):
    return Rollout(name, rig.clock.now - 1000 + later, cwd=rig.project, **meta)


def hook(rig, name, path, **fields):
    payload = {"hook_event_name": name, "session_id": MAIN, "cwd": str(rig.project), "transcript_path": str(path)}
    return rig.play(payload | fields, **CODEX)[0]


def brief(rig):
    return rig.cgctl("brief", "--session", MAIN).stdout


def whole(text):
    return TASK in text and RULE in text and "importer" not in text and "linter" not in text


def test_archived_and_packed_transcripts_are_learned_once(rig, home):
    def finished(number, answer):
        return rollout(rig, f"session-{number}", number).prompt("Pick a queue.").runs("ls").says(answer)

    def in_two_frames(data):
        return zstandard.compress(data[:150]) + zstandard.compress(data[150:])

    finished(1, "We took Osprey.").save(home, "archived_sessions")
    finished(2, "We took Heron.").save(home, "archived_sessions", ".jsonl.zst", in_two_frames)
    finished(3, "We took Kestrel.").save(home, ending=".jsonl.zst", pack=zstandard.compress)
    finished(3, "We took Kestrel.").save(home)
    assert "Learned 3 calls from 3 files" in rig.cgctl("learn").stdout
    assert all(f"We took {bird}" in rig.cgctl("recall", bird).stdout for bird in ("Osprey", "Heron", "Kestrel"))


@pytest.mark.parametrize("rest", [b"", b"\xff" * 40], ids=["cut short", "damaged"])
def test_a_broken_packed_file_gives_what_it_holds_with_a_warning(rig, home, rest):
    def broken(data):
        return zstandard.compress(data) + zstandard.compress(data)[:4] + rest

    path = rollout(rig).prompt(TASK).runs("make").save(home, ending=".jsonl.zst", pack=broken)
    done = rig.cgctl("replay", "--json", path)
    assert json.loads(done.stdout.splitlines()[-1])["summary"] == "make"
    assert "cut short or damaged" in done.stderr


@pytest.mark.parametrize(
    "meta",
    [
        spawned_by(MAIN),
        {"session_id": MAIN, **spawned_by("another-subagent")},
        {"source": {"subagent": {"other": "guardian"}}, "parent_thread_id": MAIN},
        {"source": {"internal": "guardian"}, "session_id": MAIN},
    ],
    ids=["subagent", "nested", "guardian", "internal"],
)
def test_a_subagents_calls_are_its_sessions_and_its_prompt_is_not_the_users(rig, home, meta):
    rollout(rig, WORKER, 10, **meta).prompt(STRAY).runs("make survey").says("The importer is rewritten.").save(home)
    first = rollout(rig).prompt(f"{TASK} {RULE}").runs("make export").says().save(home)
    assert "Learned 2 calls from 2 files" in rig.cgctl("learn").stdout
    assert [each["session_id"] for each in json.loads(rig.cgctl("sessions", "--json").stdout)] == [MAIN]
    assert whole(brief(rig))
    assert "Nothing matches" in rig.cgctl("recall", "importer").stdout
    rows = map(json.loads, rig.cgctl("replay", "--json", first).stdout.splitlines())
    calls = [(row["summary"], row["agent_id"]) for row in rows if row["outcome"]]
    assert calls == [("make export", None), ("make survey", WORKER)]
    audit = json.loads(rig.cgctl("audit", "--json", *sorted(first.parent.iterdir())).stdout)
    assert (audit["sessions"], audit["calls"]) == (1, 2)


def test_a_live_subagents_prompt_is_its_own_goal_and_its_last_call_is_not_lost(rig, home):
    main, worker = rollout(rig), rollout(rig, WORKER, **spawned_by(MAIN))
    path, own, whose = main.save(home), worker.save(home), {"agent_id": WORKER}
    hook(rig, "UserPromptSubmit", path, prompt=f"{TASK} {RULE}")
    assert RULE in hook(rig, "SubagentStart", own, **whose)
    assert not hook(rig, "UserPromptSubmit", own, prompt=STRAY, **whose)
    session = rig.core.sessions.session(MAIN)
    assert (session.agents[WORKER].goal, session.transcript_path) == (STRAY, str(path))
    main.at = worker.at = rig.clock.now
    main.runs("make export").save(home)
    worker.runs("make survey").save(home)
    hook(rig, "SubagentStop", path, agent_transcript_path=str(own), **whose)
    hook(rig, "Stop", path)
    calls = [(each["summary"], each["agent_id"]) for each in rig.ask("timeline")["moments"] if each["outcome"]]
    assert calls == [("make survey", WORKER), ("make export", "")]
    assert whole(brief(rig))


@pytest.mark.parametrize("goes_on", [True, False])
def test_turns_that_were_rolled_back_are_not_learned(rig, home, goes_on):
    records = rollout(rig).prompt(f"{TASK} {RULE}").says().prompt(STRAY).says().prompt("And the importer's docs.")
    records.says().event("thread_rolled_back", num_turns=2)
    if goes_on:
        records.prompt("Port the importer to Zig.").says().event("thread_rolled_back", num_turns=1).prompt("Go on.")
    rig.cgctl("learn", records.save(home))
    assert whole(brief(rig))


def test_a_live_turn_that_was_rolled_back_leaves_nothing(rig, home):
    records = rollout(rig)
    for turn, text in (("one", f"{TASK} {RULE}"), ("two", f"Rule: never run the linter. {STRAY}"), ("three", "Go on.")):
        records.at = rig.clock.now
        if turn == "three":
            records.event("thread_rolled_back", num_turns=1)
        hook(rig, "UserPromptSubmit", records.save(home), prompt=text, turn_id=turn)
        records.prompt(text, turn).says()
    assert whole(brief(rig))


def rewound(rig, home):
    first = rollout(rig, ordinal=0).prompt(f"{TASK} {RULE}", "one").says()
    base = first.mark()
    second = (
        rollout(rig, later=100, ordinal=first.ordinal, history_base=base).prompt("Go on.").says("Rows are skipped.")
    )
    return first.prompt(STRAY, "two").says().save(home), second.save(home, ending=f"_{WORKER}.jsonl")


def test_a_session_that_was_rewound_into_a_new_file_is_learned_as_one(rig, home):
    first, second = rewound(rig, home)
    os.utime(second, (0, 0))
    rig.cgctl("learn")
    assert whole(brief(rig))
    assert "Rows are skipped." in rig.cgctl("recall", "rows skipped").stdout
    rows = [json.loads(line) for line in rig.cgctl("replay", "--json", first).stdout.splitlines()]
    assert whole([row["context"] for row in rows if row["event"] == "SessionStart"][-1])


@pytest.mark.parametrize("forgotten", [False, True])
def test_the_brief_that_follows_a_live_rewind_is_from_before_the_undone_turn(rig, home, forgotten):
    first, second = rewound(rig, home)
    hook(rig, "UserPromptSubmit", first, prompt=f"{TASK} {RULE}", turn_id="one")
    hook(rig, "UserPromptSubmit", first, prompt=STRAY, turn_id="two")
    hook(rig, "SessionEnd", first)
    if forgotten:
        rig.cgctl("forget", MAIN, "--yes")
        hook(rig, "SessionStart", first, source="resume")
        assert TASK not in hook(rig, "SessionStart", second, source="resume")
        return
    assert whole(hook(rig, "SessionStart", second, source="resume"))
    hook(rig, "UserPromptSubmit", second, prompt="Never touch the schema.", turn_id="three")
    hook(rig, "SessionEnd", second)
    assert "Never touch the schema." in hook(rig, "SessionStart", second, source="resume")


def test_a_rewind_of_the_first_prompt_takes_all_back_once(rig, home):
    again = rollout(rig, later=100, ordinal=0, history_mode="paginated", timestamp="2027-01-01T00:00:00Z")
    first, second = rollout(rig, ordinal=0).prompt(STRAY).says().save(home), again.save(home, ending="_b.jsonl")
    hook(rig, "UserPromptSubmit", first, prompt=STRAY, turn_id="one")
    assert "importer" not in hook(rig, "SessionStart", second, source="resume")
    hook(rig, "UserPromptSubmit", second, prompt=f"{TASK} {RULE}", turn_id="two")
    again.prompt(f"{TASK} {RULE}").says().add("compacted").save(home, ending="_b.jsonl")
    assert whole(hook(rig, "SessionStart", second, source="resume"))
    assert whole(json.loads(rig.cgctl("replay", "--json", first).stdout.splitlines()[-1])["context"])


def test_a_fork_goes_on_from_its_parent_and_not_from_the_latest_terminal(rig, home):
    parent = rollout(rig, ordinal=0).prompt(f"{TASK} {RULE}").says()
    hook(rig, "UserPromptSubmit", parent.save(home), prompt=f"{TASK} {RULE}")
    hook(rig, "UserPromptSubmit", "", prompt=STRAY, session_id="neighbour")
    fork = rollout(rig, "fork", 100, ordinal=parent.ordinal, forked_from_id=MAIN, history_base=parent.mark())
    hook(rig, "SessionStart", fork.runs("make").save(home), source="fork", session_id="fork")
    assert whole(rig.cgctl("brief", "--session", "fork").stdout)
    assert "from 2 files" in rig.cgctl("learn").stdout


def test_waiting_for_a_subagent_is_no_loop(rig):
    hook(rig, "UserPromptSubmit", "", prompt=TASK)
    wait = {"tool_name": "multi_agent_v1wait_agent", "tool_input": {"targets": [WORKER]}}
    wait["tool_response"] = '{"status":{},"timed_out":true}'
    assert not any(hook(rig, "PostToolUse", "", tool_use_id=f"wait-{number}", **wait) for number in range(12))


def held(home, name):
    lock = home / f"thread-writer-locks/{name}.lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.touch()
    return lock


def test_a_session_that_the_server_has_let_go_is_closed_and_its_neighbour_is_not(rig, home):
    rig.clock.jump(86400 * 365 * 20)  # The server is older than its sessions.
    for name in (MAIN, "neighbour"):
        hook(rig, "UserPromptSubmit", rollout(rig, name).save(home), prompt=TASK, session_id=name)
    rig.wait(60)
    assert set(rig.core.live) == {MAIN, "neighbour"}  # An older release does not say what it holds.
    lock, _ = held(home, MAIN), held(home, "neighbour")
    rig.wait(60)
    assert set(rig.core.live) == {MAIN, "neighbour"}
    lock.unlink()
    rig.wait(60)
    assert (set(rig.core.live), rig.session(MAIN)["ended"]) == ({"neighbour"}, "client gone")


def test_a_session_resumed_outside_the_server_that_last_had_it_is_the_same_session(rig, home):
    path = rollout(rig).save(home)
    held(home, MAIN)
    hook(rig, "UserPromptSubmit", path, prompt=f"{TASK} {RULE}")
    resumed = p.session_start("resume", session_id=MAIN, transcript_path=str(path))
    assert whole(rig.play(resumed, **CODEX | {"client": os.getppid()})[0])
    assert (list(rig.core.live), rig.session(MAIN)["client_pid"]) == ([MAIN], os.getppid())


def test_the_short_ids_of_two_sessions_of_one_minute_differ_and_are_taken_back(rig, home):
    for name, request in ((MAIN, TASK), (WORKER, STRAY)):
        hook(rig, "UserPromptSubmit", rollout(rig, name).save(home), prompt=request, session_id=name)
    page = rig.root / "report.html"
    rig.cgctl("report", "--project", "-o", page)
    for shown in (rig.cgctl("sessions").stdout, rig.cgctl("status").stdout, page.read_text()):
        assert " 58715ccd" in f" {shown}".replace("\n", " ") and "5703d81a" in shown
    assert TASK in rig.cgctl("why", "--session", "58715ccd").stdout
    assert STRAY in rig.cgctl("recall", "--around", "5703d81a").stdout
    assert "2 sessions" in rig.cgctl("why", "--session", "01a2c993").stderr
    rig.cgctl("forget", "5703d81a", "--yes")
    assert [each["session_id"] for each in json.loads(rig.cgctl("sessions", "--json").stdout)] == [MAIN]
