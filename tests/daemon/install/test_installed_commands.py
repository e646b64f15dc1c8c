"""The lines that the installer writes, run as the client runs them."""

import shutil
from pathlib import Path

import pytest

from context_graph.daemon.clients.claude.hooks import HOOKS
from support.machine import AWKWARD, Machine, copied_installation


@pytest.fixture
def awkward(tmp_path):
    """The program, the user's home and our state all lie under a path that needs quoting everywhere."""
    with Machine(tmp_path / AWKWARD, copied_installation(tmp_path / AWKWARD / "venv")) as machine:
        yield machine


def test_hooks_and_status_line_work_under_an_awkward_path(awkward):
    awkward.write_settings({"statusLine": {"type": "command", "command": 'cat; echo " it\'s $((6 * 7))"'}})
    awkward.cgctl("install", "--yes")
    awkward.assert_watches_a_session()
    line = awkward.as_client(awkward.read_settings()["statusLine"]["command"], {"session_id": "installed"}).stdout
    assert line.startswith('{"session_id": "installed"} it\'s 42 [C:') and "?" not in line
    assert awkward.doctor(code=0)["round trip"]["outcome"] == "ok"


def test_the_hooks_bytecode_is_compiled_by_the_install(awkward):
    package = next((awkward.root / "venv").glob("lib/*/site-packages/context_graph"))
    for name in ("hooks", "shm"):
        shutil.rmtree(package / name / "__pycache__")
    awkward.install(env=awkward.env | {"PYTHONDONTWRITEBYTECODE": "1"})
    for source in [*package.glob("hooks/*.py"), *package.glob("shm/*.py")]:
        assert list(source.parent.glob(f"__pycache__/{source.stem}.*.pyc")), source


@pytest.mark.parametrize("removed", ["bin", "lib"])
def test_with_the_program_removed_hooks_are_silent_and_the_users_status_line_stays(awkward, removed):
    awkward.write_settings({"statusLine": {"type": "command", "command": "echo mine"}})
    awkward.install()
    shutil.rmtree(awkward.root / "venv" / removed)
    for event in HOOKS:
        fired = awkward.fire(event)
        assert (fired.stdout, fired.stderr) == ("", "")
    assert awkward.as_client(awkward.read_settings()["statusLine"]["command"], {}).stdout == "mine\n"


@pytest.mark.parametrize(
    ("variables", "state"),
    [
        ({}, "user/.local/state/context-graph"),
        ({"XDG_STATE_HOME": "{}/xdg"}, "xdg/context-graph"),
        ({"CONTEXT_GRAPH_PLATFORM": "darwin"}, "user/Library/Application Support/context-graph"),
        ({"CONTEXT_GRAPH_HOME": "../relative"}, "relative"),
    ],
)
def test_hooks_reach_the_home_that_was_chosen_at_install_time(tmp_path, variables, state):
    env = {"CONTEXT_GRAPH_HOME": None} | {name: value.format(tmp_path) for name, value in variables.items()}
    with Machine(tmp_path, **env) as machine:
        machine.install()
        machine.fire("Stop")
        assert [entry.parent for entry in tmp_path.glob("**/spool/*")] == [Path(tmp_path, state, "spool")]
