"""Uninstall keeps the data unless told to purge it, and a purge takes only what is ours."""

import posix_ipc
import psutil
import pytest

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
    for ours in ("config.toml", "dropped", "daemon.log.1"):
        (machine.state / ours).touch()
    psutil.Process(machine.pid()).kill()  # So that the segment and the queue are left behind.
    posix_ipc.MessageQueue(machine.name).close()

    assert f"Delete {machine.state}/store" in machine.cgctl("uninstall", "--purge", "--dry-run").stdout
    machine.cgctl("uninstall", "--purge", code=1)
    assert (machine.state / "store").exists()

    machine.cgctl("uninstall", "--purge", "--yes")
    assert [path.name for path in machine.state.iterdir()] == ["thesis.tex"]
    for kind in (posix_ipc.SharedMemory, posix_ipc.MessageQueue):
        with pytest.raises(posix_ipc.ExistentialError):
            kind(machine.name)


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_purge_of_the_default_home_leaves_no_file(tmp_path, platform):
    with Machine(tmp_path, CONTEXT_GRAPH_HOME=None, CONTEXT_GRAPH_PLATFORM=platform) as machine:
        machine.cgctl("install", "--yes")
        machine.assert_watches_a_session()
        machine.cgctl("uninstall", "--purge", "--yes")
        assert machine.files() == {} and not machine.state.exists()
