"""The macOS back end, on Linux: the plist is parsed, and a scripted `launchctl` runs the real daemon from it."""

import json
import plistlib

import psutil
import pytest

from support import launchctl
from support.instance import wait_until
from support.machine import AWKWARD, Machine, copied_installation


@pytest.fixture
def mac(tmp_path):
    python = copied_installation(tmp_path / AWKWARD / "venv")
    with Machine(tmp_path / AWKWARD, python, CONTEXT_GRAPH_HOME=None, CONTEXT_GRAPH_PLATFORM="darwin") as machine:
        launchctl.put_on(machine)
        yield machine


def job_pids(mac):
    return [job["pid"] for job in json.loads((mac.root / "launchd.json").read_text()).values()]


def test_an_agent_is_installed_run_and_removed(mac):
    mac.cgctl("install", "--yes")
    [plist] = (mac.home / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(plist.read_bytes())
    assert plist.name == f"{agent['Label']}.plist"
    assert agent["ProgramArguments"] == [mac.python, "-EP", "-m", "context_graph.daemon.cgctl", "daemon"]
    assert agent["RunAtLoad"] is True and agent["KeepAlive"] is True and agent["Umask"] == 0o077
    first = mac.pid()
    assert job_pids(mac) == [first] and mac.status()["daemon"]["bell"] == "fifo"
    mac.assert_watches_a_session()
    assert mac.doctor(code=0)["service"]["outcome"] == "ok"

    assert "up to date" in mac.cgctl("install", "--yes").stdout
    assert mac.pid() == first

    mac.cgctl("uninstall", "--yes")
    assert not plist.exists() and job_pids(mac) == []
    mac.cgctl("status", code=3)


def test_start_stop_and_restart_go_through_launchd(mac):
    mac.cgctl("install", "--yes")
    first = mac.pid()
    mac.cgctl("restart")
    assert job_pids(mac) == [mac.pid()] != [first]

    psutil.Process(mac.pid()).kill()
    wait_until(lambda: not mac.pid())
    assert "launchd" in mac.cgctl("start").stdout
    assert job_pids(mac) == [mac.pid()]

    mac.cgctl("stop")
    assert job_pids(mac) == [], "a job that stayed loaded would be started again"
    assert mac.cgctl("logs").stdout


def test_a_service_that_cannot_be_reached_is_not_passed_over_in_silence(mac):
    mac.cgctl("install", "--yes")
    (mac.bin / "launchctl").unlink()
    for command in (["stop"], ["uninstall", "--yes"]):
        assert "launchd cannot be reached" in mac.cgctl(*command).stderr


def test_install_takes_over_from_a_detached_daemon(mac):
    assert "no service manager" in mac.cgctl("start").stdout
    assert mac.doctor(code=1)["service"]["outcome"] == "warning"
    detached = mac.pid()
    mac.cgctl("install", "--yes")
    assert job_pids(mac) == [mac.pid()] != [detached]
