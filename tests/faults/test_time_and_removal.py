"""A folder that goes from under the daemon, a daemon that goes, and a clock that steps back."""

import json
import shutil
import signal
import time

import pytest

from context_graph.shm.reader import format_brief
from support import payloads as p
from support.faults import settled
from support.instance import wait_until
from support.scenes import opening, stuck
from support.work import SPRITES


def test_events_that_follow_the_stores_removal_are_kept_and_the_user_hears_once(rig):
    rig.play(*opening())
    shutil.rmtree(rig.home.store)
    rig.spool(p.bash("ls"), awaited=False)
    rig.work()
    rig.wait(1)
    told = [rig.hook(p.bash(command)).stdout.decode() for command in ("pwd", "id")]
    assert ["was removed" in text for text in told] == [True, False]
    rig.crash()
    rig.start()
    assert rig.session(p.SESSION)["calls"] == 3
    assert "was removed" in " ".join(rig.ask("status")["daemon"]["problems"])


def test_a_daemon_whose_state_folder_is_removed_makes_it_again_and_says_so(running):
    running.play(*opening())
    shutil.rmtree(running.state)
    assert running.hook(p.bash("ls")).returncode == 0
    wait_until(lambda: "was removed" in running.invoke("status").stdout)
    assert running.process.poll() is None
    assert "was removed" in running.hook(p.bash("pwd")).stdout
    settled(running)
    assert running.restart(signal.SIGKILL).session(p.SESSION)["calls"] == 2


def test_a_daemon_whose_whole_home_is_removed_stops(running):
    shutil.rmtree(running.root)
    assert running.process.wait(30) == 0
    assert not running.root.exists()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_status_says_since_when_the_daemon_is_down(instance, how):
    def down_since():
        return json.loads(instance.invoke("status", "--json").stdout)["daemon"]["down_since"]

    assert down_since() is None
    began = time.time()
    instance.start().stop(how)
    stopped = time.time()
    assert began <= down_since() <= stopped
    assert "not running since 20" in instance.invoke("status").stdout


@pytest.mark.parametrize("restart", ["", "stop", "crash"])
def test_a_clock_that_steps_back_leaves_the_last_session_the_latest(rig, restart):
    rig.play(*opening(SPRITES, session_id="before"))
    rig.clock.jump(-7200)
    rig.play(*opening(session_id="after"), *stuck(5, session_id="after"))
    line = format_brief("after", rig.home)
    if restart:
        getattr(rig, restart)()
        rig.start()
    rig.core.end("before", "client gone")
    assert [row["session_id"] for row in rig.ask("sessions")] == ["after", "before"]
    assert rig.ask("why")["session"]["session_id"] == "after"
    rig.restart()
    assert format_brief(str(rig.project), rig.home) == line
    rig.play(p.bash("ls", session_id="before"))
    assert rig.ask("why")["session"]["session_id"] == "before"
