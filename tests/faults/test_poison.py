"""An entry that cannot be taken is set aside, redacted, and the queue goes on."""

import json
import socket
from pathlib import Path

import pytest

from context_graph.daemon.engine import step
from context_graph.daemon.service.control import MAX_REQUEST
from context_graph.daemon.service.intake import MAX_STRIKES
from context_graph.daemon.store.retention import MAX_EVENTS_ASIDE
from context_graph.shm import spool
from context_graph.shm.control import address
from support import payloads as p
from support.damage import contents
from support.faults import settled

SECRET = "ghp_" + "Zx9Qm2Lk7Vb4" * 3
LEAKY = p.bash("env", f"first line\nGITHUB_TOKEN={SECRET}\nlast line")
TEXT = json.dumps(LEAKY).encode()
POISON = {
    "truncated": TEXT[:-30],
    "was truncated": TEXT[: TEXT.index(SECRET.encode()) + 20],
    "nested too deeply": TEXT[:-1] + b', "deep": ' + b"[" * 5000 + b"]" * 5000 + b"}",
    "not a JSON object": b"[" + TEXT + b"]",
    "session_id": json.dumps(LEAKY | {"session_id": "a\0b"}).encode(),
}


def counts(rig):
    status = rig.ask("status")["daemon"]
    return status["calls"], status["set_aside"], status["spool"]["waiting"]


def assert_no_secret(rig):
    assert not any(SECRET[:16].encode() in data for data in contents(rig.home.state).values())


@pytest.mark.parametrize("cause", POISON)
def test_an_unreadable_payload_is_kept_redacted_with_its_cause(rig, cause):
    spool.write(rig.home, {"command": "check-identity"}, POISON[cause])
    rig.play(p.bash("ls"))
    rig.restart()
    assert counts(rig) == (1, 1, 0)
    (record,) = map(json.loads, contents(rig.home.aside).values())
    assert cause in record["cause"]
    assert "first line" in record["payload"]
    assert_no_secret(rig)


@pytest.mark.parametrize("data", [b"", bytes(300), b"context-graph spool 1\nwall=" + b"9" * 40 + b"\0\0" + TEXT])
def test_an_entry_that_a_power_cut_spoilt_is_counted_and_passed(rig, data):
    Path(rig.home.spool, rig.spool(LEAKY)).write_bytes(data)
    rig.play(p.bash("ls"))
    assert counts(rig) == (1, 1, 0)
    assert "header" in rig.ask("status")["daemon"]["problems"][0]


@pytest.mark.parametrize("error", [KeyError, RecursionError, FileNotFoundError, PermissionError])
def test_an_event_that_breaks_the_engine_half_way_leaves_no_trace_in_its_session(rig, monkeypatch, caplog, error):
    def broken(turn):
        turn.session.calls += 100
        raise error(SECRET)

    monkeypatch.setitem(step.HANDLERS, "Poison", broken)
    rig.play(p.bash("ls"), *[LEAKY | {"hook_event_name": "Poison"}] * 3, p.bash("pwd"))
    assert (counts(rig), rig.session(p.SESSION)["calls"]) == ((2, 3, 0), 2)
    assert len(rig.ask("status")["daemon"]["problems"]) == 1
    assert SECRET not in caplog.text
    assert_no_secret(rig)


def test_an_event_that_kills_the_daemon_does_so_only_a_few_times(rig, monkeypatch):
    def fatal(turn):
        raise SystemExit

    monkeypatch.setitem(step.HANDLERS, "Poison", fatal)
    rig.play(p.prompt("Begin."))
    for event in (LEAKY | {"hook_event_name": "Poison"}, p.bash("ls")):
        rig.spool(event)
    for _ in range(MAX_STRIKES):
        rig.crash()
        with pytest.raises(SystemExit):
            rig.start()
    rig.crash()
    rig.start()
    assert counts(rig) == (1, 1, 0)
    assert_no_secret(rig)


def test_a_reply_too_long_for_the_segment_is_left_out(rig, monkeypatch):
    monkeypatch.setitem(step.HANDLERS, "PostToolUse", lambda turn: setattr(turn.effects, "context", "x" * 20_000))
    assert rig.play(p.bash("ls")) == [""]
    assert counts(rig) == (1, 0, 0)


def test_what_is_set_aside_is_capped(rig):
    for _ in range(MAX_EVENTS_ASIDE + 5):
        spool.write(rig.home, {}, b"{ junk" * 2000)
    rig.work()
    assert (len(contents(rig.home.aside)), counts(rig)[1]) == (MAX_EVENTS_ASIDE, MAX_EVENTS_ASIDE + 5)


def test_a_bad_request_on_the_socket_is_refused_with_its_reason(running):
    requests = {
        b"nonsense": "malformed",
        b'{"protocol": 1, "method": "\xff"}': "malformed",
        b'{"protocol": 1, "method": "hook", "params": {"payload": ' + b"[" * 100_000: "malformed",
        b'{"protocol": 1, "method": "hook"}': "needs payload",
        b'{"protocol": 1, "method": "sessions", "params": {"limit": "x"}}': "is wrong",
        b'{"protocol": 1, "method": "levitate"}': "cgctl restart",
        b'{"protocol": 99, "method": "status"}': "older than this command",
        b" " * (MAX_REQUEST + (4 << 20)): "64 MB",
    }
    for request, reason in requests.items():
        with socket.socket(socket.AF_UNIX) as connection, address(running.home) as name:
            connection.settimeout(60)
            connection.connect(name)
            connection.sendall(request + b"\n")
            assert reason in json.loads(connection.makefile("rb").readline())["error"]
    assert settled(running)["problems"] == []
