"""SIGKILLs while the daemon upgrades a store, takes events, dreams and forgets. Nothing may be lost or doubled.

Each daemon is a fork of this process, which has already imported it, so a start costs only the opening of the store.
This process never opens a store itself: LevelDB's thread would not survive a fork. Every ten kills have a home of
their own, which is then checked against what was sent.
"""

import itertools
import json
import multiprocessing
import os
import random
import select
import shutil
import signal
import socket
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from context_graph.daemon.control.client import DaemonDown
from context_graph.daemon.service import process
from context_graph.daemon.store import folder, redacting
from context_graph.daemon.store.database import Database
from context_graph.shm import bell, spool
from context_graph.shm.control import address
from support import payloads as p
from support.instance import Instance

RELEASED = Path(__file__).parents[1] / "released"
OLD_ID, OLD_PROMPT, OLD_COPIES = b"earlier", b"Never touch the migrations.", 6
ROUND = ["upgrade"] * 3 + ["load", "dream", "forget"] * 2 + ["load"]
WRITERS, BURST, DREAMERS = 4, 24, 8


def fork(work):
    if pid := os.fork():
        return pid
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the daemon is stuck"
        time.sleep(0.0005)


def write_old_store(path, secret):
    """The released store, with its ended session several times over, and a secret that the release let through."""
    told = b"The password is: " + secret.encode()
    assert len(told) == len(OLD_PROMPT)
    with closing(Database(shutil.copytree(RELEASED / "store-6513280", path.with_name("sample")))) as sample:
        items = {key: value.replace(OLD_PROMPT, told) for key, value in sample.scan()}
    own = {key: value for key, value in items.items() if OLD_ID in key}
    for name in (b"copy-%02d" % number for number in range(OLD_COPIES)):
        items |= {key.replace(OLD_ID, name): value.replace(OLD_ID, name) for key, value in own.items()}
    folder.build(path, items.items())


class Round(Instance):
    """A home, and the ledger of what it should hold."""

    def __init__(self, root, old_store, rng, seconds):
        super().__init__(root)
        self.configure("[retention]\ndays = 36500\n")
        shutil.copytree(old_store, self.home.store)
        self.rng, self.seconds, self.pid = rng, seconds, 0
        self.calls, self.ended, self.doomed, self.forgotten = Counter(), [], [], []

    def launch(self):
        self.pid = fork(lambda: process.run(self.home))

    def kill(self, after=0.0):
        time.sleep(self.rng.uniform(0, after))
        os.kill(self.pid, signal.SIGKILL)
        status, self.pid = os.waitpid(self.pid, 0)[1], 0
        assert os.WIFSIGNALED(status), "the daemon had ended by itself"

    def close(self):
        if self.pid:
            self.kill()
        super().close()

    def send(self, payload):
        data = json.dumps(payload | {"cwd": str(self.project)}).encode()
        bell.ring(self.home, spool.write(self.home, {"project": str(self.project), "command": "observe"}, data))

    def call(self, name):
        """It has no id, so taken twice it would count twice."""
        self.calls[name] += 1
        self.send(p.bash(f"echo {self.calls[name]}", str(self.calls[name]), session_id=name, tool_use_id=""))

    def burst(self, size=BURST):
        for _ in range(size):
            self.call(f"writer-{self.rng.randrange(WRITERS)}")

    def waiting(self):
        return len(os.listdir(self.home.spool))

    def settle(self):
        """Start a daemon, and wait until it has upgraded the store and emptied the spool."""
        self.burst(1)
        self.launch()
        until(lambda: not self.waiting())

    def ask_when_up(self, method, **parameters):
        def answered():
            with suppress(DaemonDown):
                answers.append(self.ask(method, **parameters))
            return answers

        answers = []
        until(answered)
        return answers[0]

    # Each of these four kills once, and returns whether the work that it aimed at was still not done.

    def upgrade(self):
        self.burst(4)
        before = self.waiting()
        self.launch()
        self.kill(after=self.seconds["upgrade"] * 0.7)
        return self.waiting() == before  # No event is taken until the upgrade is done.

    def load(self):
        self.burst()
        left = self.rng.randrange(2, BURST)
        self.launch()
        until(lambda: self.waiting() <= left)
        self.burst(4)
        self.kill(after=0.002)
        return self.waiting() > 0

    def dream(self):
        for _ in range(DREAMERS):
            self.ended.append(name := f"ended-{len(self.ended):02}")
            for _ in range(2):
                self.call(name)
            self.send(p.session_end(session_id=name))
        wanted = len(self.ended) - self.rng.randrange(3, DREAMERS)
        self.launch()
        until(lambda: self._dreamt(self.ended[wanted - 1]))
        self.kill(after=0.001)
        return not self._dreamt(self.ended[-1])

    def forget(self):
        self.doomed.append(name := f"doomed-{len(self.doomed)}")
        for _ in range(3):
            self.call(name)
        self.settle()
        self.ask_when_up("status")
        with socket.socket(socket.AF_UNIX) as connection:
            with address(self.home) as place:
                connection.connect(place)
            request = {"protocol": 1, "method": "forget", "params": {"session_id": name}}
            connection.sendall(json.dumps(request).encode() + b"\n")
            time.sleep(0.002)
            self.burst(4)
            patience = self.rng.uniform(0, self.seconds["forget"])
            answer = connection.recv(1 << 16) if select.select([connection], [], [], patience)[0] else b""
            self.kill()
        assert b'"error"' not in answer, answer
        self.forgotten += [name] * bool(answer)
        return not answer

    def faults(self, secret):
        """What is wrong in the end, a line each."""
        self.settle()
        rows = {row["session_id"]: row for row in self.ask_when_up("sessions", everywhere=True, limit=1000)}
        status = self.ask("status")["daemon"]
        for name, count in self.calls.items():
            if name not in rows:
                yield from [f"{name} is gone"] * (name not in self.doomed)
                continue
            timeline = self.ask("timeline", session_id=name)
            got = [moment["summary"].strip("`").split()[-1] for moment in timeline["moments"] if moment["outcome"]]
            if got != [str(number) for number in range(1, count + 1)] or rows[name]["calls"] != count:
                yield f"{name} was sent {count} calls, counts {rows[name]['calls']} and logged {got}"
            dreams = [dream for dream in timeline["dreams"] if dream["trigger"] == "session end"]
            if len(dreams) != (name in self.ended) or rows[name]["dreams"] != len(timeline["dreams"]):
                yield f"{name} has {len(dreams)} last dreams, and counts {rows[name]['dreams']} in all"
        yield from (f"{name} was forgotten, and is back" for name in self.forgotten if name in rows)
        yield from self._faults_of_the_upgrade(rows, status, secret)
        if status["set_aside"] or status["dropped"] or status["problems"] or os.path.exists(self.home.aside):
            yield f"the daemon reports trouble: {status}"

    def _faults_of_the_upgrade(self, rows, status, secret):
        old = json.loads((RELEASED / "facts-6513280.json").read_text())["sessions"]
        if status["calls"] != self.calls.total() + sum(session["calls"] for session in old.values()):
            yield f"the total of {status['calls']} calls is wrong"
        old |= {f"copy-{number:02}": old[OLD_ID.decode()] for number in range(OLD_COPIES)}
        for name, session in old.items():
            logged = len(self.ask("timeline", session_id=name)["moments"]) if name in rows else 0
            if logged != len(session["moments"]) or rows[name]["calls"] != session["calls"]:
                yield f"the old session {name} is not whole"
        if secret.encode() in Path(self.ask("export")["path"]).read_bytes():
            yield "the upgrade left the secret in the store"

    def _dreamt(self, name):
        return f"Session {name} dreamt (session end)" in Path(self.home.log).read_text()


def _time_unkilled(round_):
    """How long an upgrade and a forgetting take here, which is the span over which kills are spread."""
    began = time.monotonic()
    round_.settle()
    upgrade = time.monotonic() - began
    round_.ask_when_up("status")
    began = time.monotonic()
    round_.ask("forget", session_id="copy-00")
    return {"upgrade": upgrade, "forget": time.monotonic() - began}


def kills(options):
    """In a new interpreter, since an earlier part may have opened a store in this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_collect, options).result()


def _collect(options):
    return list(_figures(options))


def _figures(options):
    rng, sent = random.Random(options.seed), 0
    secret = "Zq" + "".join(rng.choices("23456789", k=3)) + "".join(rng.choices("kmwxv", k=3)) + "T7"
    limits = itertools.cycle([redacting.SMALL_STORE, 0])
    made, hits, faults = Counter(), Counter(), []
    with tempfile.TemporaryDirectory(prefix="cg-kills-") as scratch:
        old, root = Path(scratch, "old"), Path(scratch, "round")
        assert os.waitpid(fork(lambda: write_old_store(old, secret)), 0)[1] == 0
        with closing(Round(root, old, rng, {})) as round_:
            seconds = _time_unkilled(round_)
        while made.total() < options.kills:
            shutil.rmtree(root)
            # Every other round is upgraded as a large store is: in a thread, while the daemon answers.
            redacting.SMALL_STORE = next(limits)
            with closing(Round(root, old, rng, seconds)) as round_:
                for phase in ROUND[: options.kills - made.total()]:
                    made[phase] += 1
                    hits[phase] += getattr(round_, phase)()
                faults += [f"after {made.total()} kills: {fault}" for fault in round_.faults(secret)]
                sent += round_.calls.total()
    for fault in faults:
        print(f"Seed {options.seed}, {fault}", flush=True)
    for phase, count in made.items():
        yield f"Of {count} SIGKILLs aimed at {phase}, before it was done", hits[phase], "kills", None
    yield f"Lost, doubled or damaged, of {sent:,} calls and {made.total():,} kills", len(faults), "faults", 0
