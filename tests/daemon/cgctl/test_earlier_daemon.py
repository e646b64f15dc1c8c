"""After an upgrade the daemon that still runs speaks an earlier protocol. Each command replaces it, or says how to."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from context_graph.daemon.control.client import DaemonDown, Refused, ask
from context_graph.daemon.install import supervisor
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.shm.home import Home
from support.instance import wait_until
from support.machine import Machine

EARLIER = """
from context_graph.shm import control
control.PROTOCOL -= 1
from context_graph.daemon.cgctl.main import main
main()
"""
ADVICE = "is older than this command. Run `cgctl restart`."


def refuses(home):
    try:
        ask("status", home=home)
    except (DaemonDown, Refused) as error:
        return isinstance(error, Refused)
    return False


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as scratch:
        yield scratch


@pytest.fixture
def earlier(machine):
    with subprocess.Popen([sys.executable, "-c", EARLIER, "daemon"], env=machine.env) as process:
        try:
            wait_until(lambda: refuses(Home(str(machine.state))), 60, "the daemon to start")
            yield process
        finally:
            process.kill()


def test_status_doctor_and_start_say_what_to_do_and_stop_ends_it(machine, earlier):
    shown = machine.cgctl("status", code=3)
    assert ADVICE in shown.stdout and "not running" not in shown.stdout and not shown.stderr
    assert ADVICE in json.loads(machine.cgctl("status", "--json", code=3).stdout)["daemon"]["problems"][0]
    check = machine.doctor(code=1)["daemon"]
    assert ADVICE in f"{check['detail']} {check['remedy']}"
    assert ADVICE in machine.cgctl("start", code=1).stderr
    assert earlier.poll() is None
    assert "has stopped" in machine.cgctl("stop").stdout
    assert earlier.wait(30) == 0


@pytest.mark.parametrize(("command", "said"), [("restart", "is running"), ("install --yes", "Restart the daemon")])
def test_restart_and_install_replace_it(machine, earlier, command, said):
    assert said in machine.cgctl(*command.split()).stdout
    assert earlier.wait(30) == 0
    assert machine.pid() not in (None, earlier.pid)


def test_a_service_that_still_starts_it_is_to_be_installed_again(machine, earlier, monkeypatch):
    monkeypatch.setenv("CONTEXT_GRAPH_HOME", str(machine.state))
    unit = machine.root / "unit"
    unit.write_text("the earlier command")
    manager = SimpleNamespace(name="systemd", start=lambda: None, files=lambda: {unit: b"this release's command"})
    with pytest.raises(InstallError, match=r"starts an earlier release\. Run `cgctl install`"):
        supervisor.start(Home(), manager)
