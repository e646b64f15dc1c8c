"""`cgctl status` says when installed hooks would no longer run, and what to do."""

import json
import re
import shlex

import pytest

from context_graph.daemon.clients.installers import INSTALLERS
from context_graph.daemon.install.problems import hook_problems
from context_graph.shm.home import Home


def without_stop(text):
    document = json.loads(text)
    del document["hooks"]["Stop"]
    return json.dumps(document)


DAMAGE = {
    "The hooks are gone from": lambda text: "{}",
    "lacks the hooks for Stop": without_stop,
    "not set for all the tools": lambda text: text.replace("|PowerShell", ""),
    "which is missing": lambda text: text.replace("/hooks/launch.py", "/gone/hooks/launch.py"),
    "lead to another home": lambda text: text.replace("/state;", "/elsewhere;"),
}


def problems(machine):
    return hook_problems(Home(str(machine.state)), INSTALLERS)


def test_there_is_nothing_to_say_before_install_after_it_or_after_uninstall(machine):
    assert problems(machine) == []
    machine.install("--old-client")
    assert problems(machine) == []
    machine.cgctl("uninstall", "--yes")
    assert problems(machine) == []


@pytest.mark.parametrize("complaint", DAMAGE)
def test_the_remedy_that_is_given_mends_it(machine, complaint):
    machine.install()
    machine.settings.write_text(DAMAGE[complaint](machine.settings.read_text()))
    [problem] = problems(machine)
    assert complaint in problem and str(machine.settings) in problem
    machine.cgctl(*shlex.split(re.search(r"`cgctl (.*?)`", problem)[1]), "--no-service", "--yes")
    assert problems(machine) == []


@pytest.mark.parametrize(
    ("addition", "complaint"), [('{"disableAllHooks": true,', "disableAllHooks"), ("{,", "line 1")]
)
def test_a_file_that_switches_its_hooks_off_is_named(machine, addition, complaint):
    machine.install()
    machine.settings.write_text(machine.settings.read_text().replace("{", addition, 1))
    [problem] = problems(machine)
    assert complaint in problem and str(machine.settings) in problem


def test_a_damaged_record_is_a_problem_and_not_a_crash(machine):
    machine.install()
    (machine.state / "install-record/record.json").write_text('{"installs": [3]}')
    [problem] = problems(machine)
    assert "record.json cannot be read" in problem


def test_status_says_so(machine):
    machine.cgctl("install", "--yes")
    machine.settings.unlink()
    status = machine.cgctl("status")
    assert f"The hooks are gone from {machine.settings}" in status.stdout + status.stderr
