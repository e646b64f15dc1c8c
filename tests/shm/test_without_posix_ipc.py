"""Python 3.14 has no wheel of posix-ipc. Daemon and hooks meet whichever of them lacks it."""

import json
import sys

import pytest

from context_graph.shm import told
from context_graph.shm.named import posix_ipc
from support import payloads as p
from support.instance import LAUNCHER, queue_exists, segment_bytes


@pytest.fixture
def lacking(tmp_path):
    """The variable under which a program cannot import it."""
    (tmp_path / "lacking").mkdir()
    (tmp_path / "lacking/posix_ipc.py").write_text("raise ImportError")
    return {"PYTHONPATH": str(tmp_path / "lacking")}


def guard(instance, **env):
    payload = p.proposed(p.bash("git push --force", cwd=str(instance.project)))
    argv = [sys.executable, "-S", LAUNCHER[-1], "consciousness", "brief", "--guard"]
    return instance.run(argv, json.dumps(payload).encode(), **env)


@pytest.mark.parametrize("who", ["daemon", "hooks", "both"])
def test_a_rule_stops_a_call(instance, lacking, who):
    (instance.project / "CLAUDE.md").write_text("Never run `git push --force`.\n")
    if who != "hooks":
        if posix_ipc:  # As a killed daemon that had it leaves behind.
            posix_ipc.MessageQueue(instance.home.name, posix_ipc.O_CREX, 0o600, 10, 64).close()
        instance.env |= lacking
    instance.start(fresh=True).play(p.session_start())
    if who != "hooks":
        assert (instance.ask("status")["daemon"]["bell"], queue_exists(instance.home.name)) == ("fifo", False)
    assert "deny" in guard(instance, **{"PYTHONPATH": ""} if who == "daemon" else lacking).stdout
    assert instance.stop() == 0 and segment_bytes(instance.home.name) is None


def test_a_missing_daemon_is_told_once_and_a_purge_leaves_no_segment(instance, lacking):
    assert ["not watching" in guard(instance, **lacking).stdout for _ in range(2)] == [True, False]
    assert segment_bytes(told.name_of(instance.home))
    assert instance.cgctl("uninstall", "--purge", "--yes", **lacking).returncode == 0
    assert segment_bytes(told.name_of(instance.home)) is None
