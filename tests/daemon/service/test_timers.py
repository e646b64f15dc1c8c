import json
import os
import subprocess
import sys

from context_graph.daemon.store import schema
from context_graph.shm.reader import UNKNOWN_BRIEF, format_brief
from support import payloads as p
from support.scenes import nudges, opening, stuck, unstuck
from support.work import INVOICES


def health(rig):
    return {each["component"]: (each["lifecycle"], each["status"]) for each in rig.ask("loops")["components"]}


def grow(transcript, *ids):
    with transcript.open("a") as file:
        for name in ids:
            block = {"type": "tool_result", "tool_use_id": name, "content": "ok"} if name else {"type": "text"}
            print(json.dumps({"type": "user", "message": {"content": [block]}}), file=file)


def test_changed_sessions_are_persisted_every_five_minutes(rig):
    rig.play(*opening(), *stuck(4), gap=1)
    rig.wait(280)
    assert rig.core.store.read(schema.SNAPSHOT, p.SESSION).last_ic > 0.99
    rig.wait(20)
    assert rig.core.store.read(schema.SNAPSHOT, p.SESSION).last_ic == rig.session(p.SESSION)["ic"] < 0.7


def test_an_idle_session_dreams_once_and_then_nothing_is_written(rig):
    rig.play(*opening())
    rig.wait(590)
    assert rig.session(p.SESSION)["dreams"] == 0
    rig.wait(10)
    assert [dream.trigger for dream in rig.core.store.records(schema.DREAM)] == ["idle"]
    rig.wait(300)
    commits = rig.core.store.database.commits
    for _ in range(30):
        rig.wait(300)
    assert rig.core.store.database.commits == commits
    assert rig.ask("loops")["anomalies"] == []


def test_a_killed_clients_session_is_stored_and_closed(rig):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        rig.play(*opening(), client=str(client.pid))
        rig.wait(10)
        assert rig.session(p.SESSION)["live"]
        client.kill()
    rig.wait(10)
    assert rig.core.store.summary(p.SESSION).ended == "client gone"
    assert rig.session(p.SESSION)["dreams"] == 1


def test_a_pid_that_is_younger_than_the_session_is_not_its_client(rig):
    rig.clock.jump(-30 * 86400)
    rig.play(*opening(), client=str(os.getpid()))
    rig.wait(10)
    assert rig.session(p.SESSION)["ended"] == "client gone"


def test_a_dream_that_fails_is_tried_once_more_when_its_loop_times_out(rig):
    rig.play(*opening())
    rig.core.sessions.repository(str(rig.project)).graph = None  # In memory only, so the failure clears it.
    rig.play(p.pre_compact())
    assert rig.session(p.SESSION)["dreams"] == 0
    rig.wait(31)
    assert rig.session(p.SESSION)["dreams"] == 1
    (dreaming,) = [each for each in rig.ask("loops")["components"] if each["component"] == "daemon/dream"]
    assert (dreaming["loops_timed_out"], dreaming["loops_closed"]) == (1, 1)


def test_a_long_sessions_log_is_thinned_and_an_unused_project_keeps_only_its_pins(rig):
    rig.configure("[retention]\nsession_events = 100\ndays = 90\n")
    rig.ask("pin", rule="Use tabs.")
    rig.play(*opening(calls=150), *stuck(1), p.session_end())
    rig.wait(3600)
    assert sum(bool(moment["facets"]) for moment in rig.ask("timeline")["moments"]) == 99
    assert rig.ask("recall", query="zebra")["memories"]
    rig.wait(91 * 86400)
    assert (rig.ask("sessions"), rig.ask("recall", query="zebra")["memories"]) == ([], [])
    assert rig.ask("pin")["pins"] == ["Use tabs."]


def test_a_session_with_no_known_client_is_closed_after_a_day_and_can_come_back(rig):
    rig.play(*opening())
    rig.wait(86400)
    assert not rig.session(p.SESSION)["live"]
    rig.play(p.read("a.py"))
    assert (rig.session(p.SESSION)["live"], rig.session(p.SESSION)["calls"]) == (True, 5)


def test_hooks_that_stop_firing_show_as_unknown_and_comatose(rig):
    transcript = rig.root / "transcript.jsonl"
    transcript.touch()
    calls = opening(transcript_path=str(transcript))
    rig.play(*calls)
    grow(transcript, None, None, calls[-1]["tool_use_id"], calls[-2]["tool_use_id"])
    rig.wait(60)
    assert rig.ask("status")["daemon"]["problems"] == []

    grow(transcript, "toolu_unseen1", "toolu_unseen2")
    rig.wait(10)
    status = rig.ask("status")
    assert "Hooks have stopped firing" in status["daemon"]["problems"][0]
    assert [status["sessions"][0][key] for key in ("ic", "status", "health")] == [None, "Unknown", "COMATOSE"]
    rig.core.beat()
    assert format_brief(p.SESSION, rig.home) == UNKNOWN_BRIEF

    rig.play(p.read("a.py", transcript_path=str(transcript)))
    assert rig.ask("status")["daemon"]["problems"] == []
    assert rig.session(p.SESSION)["health"] == "CONSCIOUS"


def test_a_night_of_sleep_raises_no_alarm(rig):
    rig.play(*opening(), *stuck(4))
    rig.clock.jump(36_000)
    rig.wait(1)
    assert rig.ask("status")["daemon"]["problems"] == []
    assert rig.ask("loops")["anomalies"] == []
    rig.play(*unstuck())
    assert [rig.ask("loops")[f"loops_{how}"] for how in ("closed", "timed_out")] == [1, 0]


def test_each_agent_is_a_component_with_a_lifecycle(rig):
    stages = []
    for payload in opening(calls=5):
        rig.play(payload)
        stages.append(health(rig)[p.SESSION])
    assert list(dict.fromkeys(stage for stage, _ in stages)) == ["conception", "configuring", "specializing", "active"]
    assert {status for _, status in stages} == {"CONSCIOUS"}
    rig.play(*stuck(20, agent_id="a1"))
    assert health(rig)[f"{p.SESSION}/a1"] == ("active", "UNCONSCIOUS")
    rig.play(p.session_end())
    assert set(health(rig)) == {"daemon/persist", "daemon/dream"}
    assert rig.ask("loops")["loops_timed_out"] == 1


def test_an_agent_that_waits_for_its_subagent_is_not_comatose(rig):
    rig.play(*opening(), *INVOICES.calls(30, agent_id="a1"), gap=60)
    assert health(rig)[p.SESSION] == ("active", "CONSCIOUS")


def test_loops_survive_a_crash_and_an_open_one_still_closes(rig):
    rig.play(*opening(), *stuck(4), *unstuck(), *opening(session_id="b"), *stuck(4, session_id="b"))
    rig.crash()
    rig.start()
    assert [rig.ask("loops")[f"loops_{how}"] for how in ("initiated", "closed")] == [2, 1]
    rig.play(*unstuck(session_id="b"))
    assert rig.ask("loops")["loops_closed"] == 2


def test_a_breached_slo_shows_in_status(rig):
    rig.configure("[slo]\nmin_closure_rate = 0.9\nmin_sample = 1\n")
    rig.play(*opening(), *stuck(20))
    assert rig.ask("slo")["breached"]
    assert "min_closure_rate" in rig.ask("status")["daemon"]["problems"][0]


def test_the_effect_of_nudges_is_measured_from_withheld_ones(rig):
    rig.configure("[watch]\nwithhold_share = 0.5\n")
    assert rig.ask("loops")["effect"]["verdict"] == "too little data"
    for number in range(60):
        fields = {"session_id": f"session-{number}"}
        heard = nudges(rig.play(p.prompt("Fix the build", **fields), *stuck(4, **fields)))
        rig.play(*stuck(number % 2 if heard else 4 + number % 3, **fields), *unstuck(0, **fields))
    effect = rig.ask("loops")["effect"]
    assert effect["verdict"] == "faster"
    assert effect["interval"][0] < -4.5 < effect["interval"][1]
