"""A daemon that dies at any moment loses nothing and counts nothing twice."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from context_graph.daemon.service.intake import MAX_STRIKES
from context_graph.daemon.store import schema
from support import payloads as p
from support.faults import settled
from support.instance import wait_until
from support.rig import Rig
from support.scenes import opening, stuck, unstuck
from support.work import SPRITES

SEED = 20
WRITERS, KILLS = 32, 20
# The hook's own code, once for each line that it is sent, without the cost of a process each time.
WRITER = """
import os, sys, tempfile
from context_graph.hooks.main import run
lines, event = open(os.dup(0), "rb"), tempfile.TemporaryFile(dir=".", buffering=0)
os.dup2(event.fileno(), 0)
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
for line in lines:
    event.seek(0), event.truncate(), event.write(line), event.seek(0)
    if run(["consciousness", "check-identity"]):
        sys.exit("not accepted")
"""


def spooled(instance):
    return [path.name for path in Path(instance.home.spool).glob("[!.]*")]


def test_32_writers_and_20_kills_count_each_event_once_and_in_order(instance):
    rng, sent = random.Random(SEED), 0
    options = {"env": instance.env, "cwd": instance.project, "stdin": subprocess.PIPE, "bufsize": 0}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER], **options) for _ in range(WRITERS)]
    try:
        for kill in range(1, KILLS + 1):
            oldest = min(spooled(instance), default="")
            instance.spawn()
            # Its socket shows that it is about to take events. Some kills come before that, while the store opens.
            sign = Path(instance.home.socket if rng.random() < 0.8 else instance.home.log)
            sign.unlink(missing_ok=True)
            while not sign.exists():
                assert instance.process.poll() is None, instance.process.stderr.read()
                time.sleep(0.002)
            for sent in range(sent + 1, sent + 4):  # noqa: B020
                for number, writer in enumerate(writers):
                    # With no id, a call that was taken twice would not be recognised, and so would show.
                    event = p.bash(f"echo {sent}", str(sent), session_id=f"writer-{number:02}", tool_use_id="")
                    writer.stdin.write(json.dumps(event).encode() + b"\n")
            time.sleep(rng.uniform(0, 0.25))
            # An event is rightly set aside if the daemon dies on it too often running, as it may on a slow machine.
            if kill % (MAX_STRIKES - 1) == 0:
                wait_until(lambda: oldest not in spooled(instance))  # noqa: B023
            assert instance.stop(signal.SIGKILL) == -signal.SIGKILL
    finally:
        for writer in writers:
            writer.stdin.close()
        codes = [writer.wait(60) for writer in writers]
    assert codes == [0] * WRITERS
    status = settled(instance.start(fresh=True))
    assert (status["calls"], status["set_aside"], status["dropped"]) == (WRITERS * sent, 0, 0), f"seed {SEED}"
    assert not os.path.exists(instance.home.aside), f"seed {SEED}"
    for number in range(WRITERS):
        moments = instance.ask("timeline", session_id=f"writer-{number:02}")["moments"]
        got = [(moment["call"], moment["summary"].strip("`").split()[-1]) for moment in moments]
        assert got == [(call, str(call)) for call in range(1, sent + 1)], f"seed {SEED}"


def test_the_state_after_crashes_is_that_of_an_uninterrupted_run(tmp_path):
    events = [
        *opening(calls=12),
        *stuck(9),
        p.subagent_start("helper", SPRITES.request),
        *SPRITES.calls(6, agent_id="helper"),
        p.pre_compact(),
        p.session_start("compact"),
        *unstuck(),
        *SPRITES.calls(25),
        p.session_end(),
        *opening(session_id="next"),
        *stuck(6, session_id="next"),
    ]

    def outcome(name, crashes):
        with closing(Rig(tmp_path / name)) as rig:
            rig.clock.now, said = 1_750_000_000.0, []
            for number, event in enumerate(events):
                said += rig.play(event, project=p.PROJECT)
                if number in crashes:
                    rig.crash()
                    rig.start()
            rig.core.persist()
            kinds = (schema.STATE, schema.PROJECT, schema.REPOSITORY, schema.LOOP, schema.DREAM, schema.EVENT)
            return said, [dict(rig.core.store.database.scan(kind.prefix)) for kind in kinds]

    calm = outcome("calm", ())
    assert any("[context-graph] Seen" in text for text in calm[0])
    assert outcome("always", range(len(events))) == calm
    assert outcome("sometimes", random.Random(SEED).sample(range(len(events)), 12)) == calm, f"seed {SEED}"


def test_an_entry_committed_and_not_yet_removed_counts_once_behind_a_slower_hooks(rig):
    spool = Path(rig.home.spool)
    slow, taken = (rig.spool(p.prompt("Go on.", session_id=name)) for name in ("slow", "taken"))
    (spool / slow).rename(rig.root / slow)
    shutil.copy(spool / taken, rig.root)
    rig.work()
    rig.crash()
    for ticket in (slow, taken):
        (rig.root / ticket).rename(spool / ticket)
    rig.start()
    assert [rig.session(name)["events"] for name in ("slow", "taken")] == [1, 1]
