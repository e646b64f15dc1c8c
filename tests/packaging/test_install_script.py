"""`packaging/install.sh`, on a machine that has Python and little else."""

import os
import shlex
import sys
import sysconfig
import venv
from pathlib import Path

import pip
import pytest

from support.machine import AWKWARD, Machine


@pytest.fixture
def quick_python(tmp_path):
    """Python, except that its new environment borrows our pip, which would take it five seconds to install."""
    ready, program = tmp_path / "environment", tmp_path / "python"
    venv.create(ready, symlinks=True)
    Path(sysconfig.get_path("purelib", "venv", {"base": str(ready)}), "pip").symlink_to(*pip.__path__)
    copy = f'[ "$*" = "-I -m venv --clear ${{5:-}}" ] && exec cp -RP {shlex.quote(str(ready))} "$5"'
    program.write_text(f'#!/bin/sh\n{copy}\nexec {shlex.quote(os.path.realpath(sys.executable))} "$@"\n')
    program.chmod(0o755)
    return str(program)


@pytest.mark.timeout(900)
def test_it_installs_and_then_upgrades_in_place(tmp_path, clone, wheels, quick_python):
    with Machine(tmp_path / AWKWARD, CONTEXT_GRAPH_HOME=None, **wheels) as machine:
        (machine.bin / "python3").symlink_to(quick_python)  # The upgrade uses the installed one.
        script, commands = clone / "packaging/install.sh", machine.home / ".local/bin"
        (clone / "daemon/retired.py").write_text("")
        sources = set(clone.rglob("*"))

        said = machine.run(script, "--every-prompt").stdout
        machine.python = machine.home / ".local/share/context-graph/venv/bin/python"
        first, installed = machine.pid(), machine.settings.read_bytes()
        assert said.count(str(first)) == 2, "once from the install, and once from the status"
        assert said.index("Fetching") < said.index("    numpy\n") < said.index("Installing the packages")
        assert f"{commands} is not on your PATH" in said
        assert b"--on-change" not in installed and set(clone.rglob("*")) == sources
        machine.assert_watches_a_session("before")
        assert "IC=0." in machine.run(commands / "context-graph-cli", "consciousness", "brief").stdout

        (clone / "daemon/retired.py").rename(clone / "daemon/added.py")
        (commands / "context-graph-cli").write_text("the user's own")
        assert "Left" in machine.run(script).stderr
        assert (commands / "context-graph-cli").read_text() == "the user's own"
        daemon = next(machine.python.parents[1].glob("lib/*/site-packages/context_graph/daemon"))
        assert (daemon / "added.py").exists() and not (daemon / "retired.py").exists()
        assert machine.pid() not in (first, None) and machine.settings.read_bytes() == installed
        machine.assert_watches_a_session("after")
        machine.run(commands / "cgctl", "doctor")


@pytest.mark.timeout(900)
def test_a_dry_run_previews_and_installs_nothing_and_needs_no_posix_ipc(machine, clone, wheels, quick_python):
    for file in (clone / "pyproject.toml", clone / "packaging/install.sh"):  # As if it had no wheel.
        file.write_text(file.read_text().replace("<'3.14'", "<'3'").replace("'posix-ipc>=1.2'", "'posix-ipc<0'"))
    env = machine.env | wheels | {"PYTHON": quick_python, "PIP_NO_CACHE_DIR": "1"}
    said = machine.run(clone / "packaging/install.sh", "--dry-run", env=env).stdout
    assert "session restore-identity" in said and ("through a FIFO" in said or sys.platform == "darwin")
    assert machine.files() == {} and not machine.state.exists()


def test_without_a_recent_python_it_says_so_and_leaves_nothing(machine, clone):
    (machine.bin / "python3").write_text("#!/bin/sh\nexit 1\n")
    (machine.bin / "python3").chmod(0o755)
    assert "Python 3.11 or later is needed" in machine.run(clone / "packaging/install.sh", code=1).stderr
    assert list(machine.home.iterdir()) == []


@pytest.mark.timeout(900)
def test_a_dependency_without_a_wheel_is_named_before_anything_is_installed(machine, clone, index, quick_python):
    project = clone / "pyproject.toml"
    project.write_text(project.read_text().replace('"click>=8.2",', '"docopt==0.6.2",'))  # It has only its source.
    env = machine.env | index | {"PYTHON": quick_python, "PIP_NO_CACHE_DIR": "1", "PIP_COMPILE": "0"}
    assert "has no wheel of docopt" in machine.run(clone / "packaging/install.sh", env=env, code=1).stderr
    assert list(machine.home.iterdir()) == []
