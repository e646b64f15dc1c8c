"""`cgctl start`, `stop`, `restart` and `logs` with no service manager."""

import functools
import os
import subprocess
import sys

import psutil
import pytest

from context_graph.daemon.cgctl.commands.lifecycle import Tail
from context_graph.daemon.control import client
from support.machine import Machine, copied_installation


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path, MADE_UP_KEY="secret") as scratch:
        yield scratch


def test_start_stop_and_restart_can_each_be_repeated(machine):
    assert "was not running" in machine.cgctl("stop").stdout
    machine.cgctl("restart")
    first = machine.pid()
    assert f"already running (pid {first})" in machine.cgctl("start").stdout
    machine.cgctl("restart")
    assert machine.pid() not in (first, None)
    assert "has stopped" in machine.cgctl("stop").stdout
    machine.cgctl("status", code=3)


def test_the_daemon_keeps_nothing_of_the_shell_that_started_it(machine):
    (machine.project / "msgspec.py").write_text("raise SystemExit('shadowed')")
    machine.run(sys.executable, "-P", "-m", "context_graph.daemon.cgctl", "start")
    daemon = psutil.Process(int((machine.state / "daemon.lock").read_text()))
    assert os.getsid(daemon.pid) == daemon.pid and daemon.cwd() == "/"
    assert "MADE_UP_KEY" not in daemon.environ()


def test_a_frozen_daemon_is_named_and_can_be_stopped(machine, monkeypatch):
    machine.cgctl("start")
    psutil.Process(machine.pid()).suspend()
    with monkeypatch.context() as impatient:  # No wait is long enough for it, so a short one does.
        impatient.setattr(client, "PATIENCE", 0.1)
        impatient.setattr(client, "send", functools.partial(client.send, patience=0.1))
        assert "Run `cgctl restart`" in machine.cgctl("start", code=1).stderr
    machine.cgctl("stop")
    assert "is running" in machine.cgctl("start").stdout


def test_a_daemon_that_could_not_write_its_pid_is_stopped(machine):
    machine.cgctl("start")
    (machine.state / "daemon.lock").write_text("")
    assert "has stopped" in machine.cgctl("stop").stdout
    machine.cgctl("status", code=3)


def test_a_pid_left_in_the_lock_is_not_signalled(machine):
    machine.state.mkdir(mode=0o700)
    with subprocess.Popen(["sh", "-c", "read line", "daemon"], stdin=subprocess.PIPE) as bystander:
        (machine.state / "daemon.lock").write_text(f"{bystander.pid}\n")
        assert "was not running" in machine.cgctl("stop").stdout
        assert bystander.poll() is None


def test_a_daemon_that_cannot_start_is_reported_in_its_own_words(tmp_path):
    with Machine(tmp_path, copied_installation(tmp_path / "venv")) as machine:
        service = next(tmp_path.glob("venv/lib/*/site-packages/context_graph/daemon/service"))
        (service / "__init__.py").write_text("raise SystemExit('a library is missing')")
        assert "a library is missing" in machine.cgctl("start", code=1).stderr
        assert "a library is missing" in machine.cgctl("logs").stdout


def test_install_restarts_the_daemon_only_when_the_program_has_changed(tmp_path):
    with Machine(tmp_path, copied_installation(tmp_path / "venv")) as machine:
        machine.cgctl("install", "--yes")
        first = machine.pid()
        machine.cgctl("install", "--yes")
        assert machine.pid() == first
        next(tmp_path.glob("venv/lib/*/site-packages/context_graph/daemon/__init__.py")).touch()
        assert machine.doctor(code=0)["versions"]["remedy"] == "Run `cgctl restart`."
        assert "Restart the daemon" in machine.cgctl("install", "--yes").stdout
        assert machine.pid() not in (first, None)


def test_logs_reach_back_over_a_rotation_and_show_escapes_as_text(machine):
    machine.write_settings(b"one\ntwo\n", machine.state / "daemon.log.1")
    machine.write_settings(b"three \x1b[2J \xff\n", machine.state / "daemon.log")
    assert machine.cgctl("logs", "-n", "2").stdout == "two\nthree \\x1b[2J \ufffd\n"


def test_logs_follow_prints_lines_as_they_come(machine):
    log = machine.state / "daemon.log"
    machine.write_settings(b"old\n", log)
    command = [sys.executable, "-m", "context_graph.daemon.cgctl", "logs", "--follow"]
    with subprocess.Popen(command, env=machine.env, stdout=subprocess.PIPE) as follower:
        try:
            assert follower.stdout.readline() == b"old\n"
            with log.open("ab") as file:
                file.write(b"new\n")
            assert follower.stdout.readline() == b"new\n"
        finally:
            follower.terminate()


def test_following_loses_and_repeats_no_line_across_a_rotation(tmp_path):
    log = tmp_path / "daemon.log"
    tail = Tail(log)
    assert list(tail.news()) == []
    with log.open("ab", buffering=0) as file:
        file.write(b"one\ntw")
        assert list(tail.news()) == ["one"]
        file.write(b"o\n")
    log.rename(tmp_path / "daemon.log.1")
    log.write_text("three\n")
    assert list(tail.news()) == ["two", "three"]
    log.write_text("cut\n")
    assert list(tail.news()) == ["cut"]
