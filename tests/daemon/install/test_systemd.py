"""The user unit, under a real `systemd --user`."""

import shutil
import subprocess
import sys

import pytest

from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.systemd import unit_text
from support.client import unavailable
from support.instance import wait_until
from support.machine import AWKWARD
from support.systemd import systemd_machine

pytestmark = pytest.mark.systemd


@pytest.fixture
def machine():
    with systemd_machine() as scratch:
        yield scratch


def unit_of(machine):
    [unit] = (machine.home / ".config/systemd/user").glob("context-graph-*.service")
    return unit


def shown(machine, name):
    return machine.systemctl("show", f"--property={name}", "--value", unit_of(machine).name)


def healed(machine, old):
    """Wait for a daemon other than `old`, and return its pid."""
    wait_until(lambda: shown(machine, "MainPID") not in ("0", str(old)) and shown(machine, "ActiveState") == "active")
    assert str(machine.pid()) == shown(machine, "MainPID")
    return machine.pid()


def test_it_installs_survives_sigkill_and_sigstop_and_uninstalls(machine):
    before = machine.files()
    assert "systemd" in machine.cgctl("install", "--yes").stdout
    unit, pid = unit_of(machine), healed(machine, None)
    assert machine.systemctl("is-enabled", unit.name) == "enabled"
    assert (shown(machine, "Type"), shown(machine, "WatchdogUSec")) == ("notify", "30s")
    confinement = machine.run("cat", f"/proc/{pid}/status").stdout
    assert "NoNewPrivs:\t1" in confinement and "Seccomp:\t2" in confinement
    machine.assert_watches_a_session("first")
    assert {check["outcome"] for check in machine.doctor(code=0).values()} <= {"ok", "skipped"}
    assert "up to date" in machine.cgctl("install", "--yes").stdout and machine.pid() == pid

    drop_in = unit.with_suffix(".service.d") / "sooner.conf"
    machine.write_settings(b"[Service]\nWatchdogSec=6\nRestartSec=0\n", drop_in)
    machine.systemctl("daemon-reload")
    machine.run("sh", "-c", f"kill -KILL {pid}")
    pid = healed(machine, pid)
    first_ping = shown(machine, "WatchdogTimestampMonotonic")
    wait_until(lambda: shown(machine, "WatchdogTimestampMonotonic") != first_ping)
    assert machine.pid() == pid

    machine.run("sh", "-c", f"kill -STOP {pid}")
    healed(machine, pid)
    machine.assert_watches_a_session("second")

    drop_in.unlink()
    machine.cgctl("uninstall", "--purge", "--yes")
    assert machine.systemctl("show", "--property=LoadState", "--value", unit.name) == "not-found"
    assert machine.files() == before and not machine.state.exists()
    machine.cgctl("status", code=3)


def test_start_stop_and_restart_go_through_systemd(machine):
    machine.cgctl("install", "--yes")
    first = machine.pid()
    machine.cgctl("restart")
    second = healed(machine, first)
    machine.cgctl("stop")
    assert (shown(machine, "ActiveState"), shown(machine, "Result")) == ("inactive", "success")
    assert "systemd" in machine.cgctl("start").stdout
    healed(machine, second)
    assert machine.cgctl("logs").stdout

    machine.systemctl("disable", unit_of(machine).name)
    assert "will not start at login" in machine.doctor(code=0)["service"]["detail"]

    machine.cgctl("stop")
    machine.state.chmod(0o777)
    machine.systemctl("start", unit_of(machine).name, code=1)
    assert (shown(machine, "ActiveState"), shown(machine, "ExecMainStatus")) == ("failed", "78"), "no restart cures it"


def test_a_manager_that_serves_another_home_is_not_used(machine):
    elsewhere = machine.env | {"HOME": str(machine.project)}
    assert "no service manager" in machine.cgctl("install", "--dry-run", env=elsewhere).stdout


@pytest.mark.parametrize("environment", [{}, {"CONTEXT_GRAPH_HOME": f'/{AWKWARD}/"a\\b"\nUser=root'}])
def test_systemd_knows_every_line_of_the_unit(tmp_path, environment):
    analyze = shutil.which("systemd-analyze") or unavailable("systemd is not installed")
    unit = tmp_path / "context-graph.service"
    unit.write_text(unit_text(Launcher(sys.executable, "unused", environment)))
    assert "\nUser=" not in unit.read_text()
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    command = [analyze, "verify", "--user", "--recursive-errors=no", unit]
    verified = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")
