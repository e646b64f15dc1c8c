import json
import os
import signal
import time

import psutil
import pytest

from context_graph.shm.reader import UNKNOWN_BRIEF
from support import payloads as p
from support.faults import settled
from support.instance import COMMANDS, OBSERVE, wait_until
from support.scenes import opening, stuck

NO_HANG = 20


@pytest.mark.parametrize("how", ["absent", "stopped", "killed"])
def test_hooks_go_on_with_one_notice_and_their_events_count_later(instance, how):
    if how != "absent":
        instance.start().play(p.bash("ls", session_id="earlier"))
        wait_until(lambda: instance.cli("consciousness brief").stdout.startswith("[C:CON"))
    if how == "killed":
        instance.stop(signal.SIGKILL)
        assert os.path.exists(f"/dev/shm{instance.home.name}")
    elif how == "stopped":
        instance.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: psutil.Process(instance.process.pid).status() == psutil.STATUS_STOPPED)

    began, outputs = time.monotonic(), []
    events = [*opening(calls=2), *stuck(5), p.pre_compact(), p.session_start("compact"), p.stop()]
    for event in events:
        done = instance.cli(COMMANDS.get(event["hook_event_name"], OBSERVE), json.dumps(event).encode())
        assert (done.returncode, done.stderr) == (0, "")
        outputs.append(done.stdout)
    assert time.monotonic() - began < NO_HANG
    assert "not running" in json.loads(outputs[0])["systemMessage"]
    assert not any(outputs[1:])
    assert instance.cli("consciousness brief").stdout == f"{UNKNOWN_BRIEF}\n"
    assert "unknown" in instance.cli("consciousness status").stdout
    assert instance.cli("internal ping").returncode == 1

    if how == "stopped":
        instance.process.send_signal(signal.SIGCONT)
    else:
        instance.start()
    assert settled(instance)["nudges"] == 0
    assert instance.session(p.SESSION)["calls"] == 7
    assert len(instance.ask("timeline", session_id=p.SESSION)["moments"]) == len(events)
