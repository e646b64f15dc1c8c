"""Uninstall keeps the data unless told to purge it, and a purge takes only what is ours."""

import psutil
import pytest

from context_graph.shm.named import posix_ipc
from support.instance import queue_exists, segment_bytes
from support.machine import Machine


def test_the_data_outlives_an_uninstall(machine):
    machine.cgctl("install", "--yes")
    machine.assert_watches_a_session()
    assert str(machine.state) in machine.cgctl("uninstall", "--yes").stdout
    machine.cgctl("status", code=3)
    machine.cgctl("install", "--yes")
    assert "installed" in machine.cgctl("sessions", "--json").stdout


def test_the_daemon_goes_only_with_the_last_settings_file(machine):
    machine.cgctl("start")
    pid = machine.pid()
    machine.cgctl("uninstall", "--settings", "mistyped.json", "--yes")
    machine.install()
    machine.install("--scope", "project")
    machine.cgctl("uninstall", "--scope", "user", "--yes")
    assert machine.pid() == pid
    machine.cgctl("uninstall", "--scope", "project", "--yes")
    assert machine.pid() is None


def test_a_purge_of_a_moved_home_leaves_what_is_not_ours(machine):
    machine.cgctl("install", "--yes")
    machine.assert_watches_a_session()
    (machine.state / "thesis.tex").write_text("mine")
    for ours in ("config.toml", "dropped", "unchecked", "off", "strangers", "daemon.log.1"):
        (machine.state / ours).touch()
    psutil.Process(machine.pid()).kill()  # So that the segment and the queue are left behind.
    assert segment_bytes(machine.name) and queue_exists(machine.name) == bool(posix_ipc)

    assert f"Delete {machine.state}/store" in machine.cgctl("uninstall", "--purge", "--dry-run").stdout
    machine.cgctl("uninstall", "--purge", code=1)
    assert (machine.state / "store").exists()

    machine.cgctl("uninstall", "--purge", "--yes")
    assert [path.name for path in machine.state.iterdir()] == ["thesis.tex"]
    assert segment_bytes(machine.name) is None and not queue_exists(machine.name)


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_purge_of_the_default_home_leaves_no_file(tmp_path, platform):
    with Machine(tmp_path, CONTEXT_GRAPH_HOME=None, CONTEXT_GRAPH_PLATFORM=platform) as machine:
        machine.cgctl("install", "--yes")
        machine.assert_watches_a_session()
        machine.cgctl("uninstall", "--purge", "--yes")
        assert machine.files() == {} and not machine.state.exists()
