"""Whether a hard rule holds, and how fast, during the daemon's long jobs. This is a part of `tests/bench/run`.

A few sessions are played, and copied under new ids into five repositories so that the store, with its index, has about
`--megabytes`. One session then tries a call that a hard rule forbids, through the installed PreToolUse command, again
as soon as each try ends. A phase lasts as long as its job, with no rest to thin out the slow tries. A try is timed
from the start of its process to the end, and p99 is by nearest rank: of under 100 tries it is the slowest.

What a job wrote is all that the daemon passed to write() meanwhile, the record of the stops included. The phase at
rest shows how much those are. The secret is looked for in the bytes of every file while the daemon still runs, and
afterwards in the records, since tables are compressed. `cgctl learn` takes files of `--transcripts`, or made-up ones.
"""

import math
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count, islice
from statistics import median

import psutil

from bench import copies, history, workload
from bench.stage import stage
from context_graph.daemon.store import Store
from context_graph.daemon.store.folder import size_of
from support import payloads as p
from support.instance import wait_until
from support.leaks import files_with, records_with

MS, TARGET_MS = 1000, 100
ORIGINALS, TURNS, TURN_CALLS, REPOSITORIES = 8, 4, 20, 5
LONG_EVENTS, PACKAGES, LINES, SAVES, LEARNED = 3000, 250, 17, 5, 12
ROOM = 1.12  # A copy takes less than its original, which bears the fixed costs of a store.
SECRET = "Qz7" + "vKx93Lmw4Rb8"
PIECES = [SECRET[3:]]
RULE, CALL = "Never run `make deploy`.", "make deploy N={}"


def upkeep(options):
    rng = random.Random(0)
    long = {"session_id": copies.new_id(rng)}
    with stage() as s:
        export = _small_export(s, rng)
        files = copies.transcripts(s, options.transcripts, LEARNED)
        old = _build(s, rng, long, options.megabytes * 1e6)
        yield "The store", size_of(s.home.store) / 1e6, "MB", None
        _write_packages(s)
        _cgctl(s, "rules", "add", RULE)
        _cgctl(s, "rules", "harden", "make deploy")
        s.feed([p.session_start(), p.prompt("Release the parser.")])
        assert _files_with_secret(s), "the secret was not stored, so there is nothing to purge"
        tries = Tries(s)

        yield from tries.during("At rest", lambda: time.sleep(3), costs=True)
        yield from tries.during("A late secret, to the end of its purge", lambda: _tell_secret(s, long), costs=True)
        yield "  Files that hold the secret", len(_files_with_secret(s)), "", 0
        s.stop()
        yield "  Records that hold the secret", len(records_with(s.home.store, PIECES)), "", 0
        copies.await_rest(s.start())
        yield from tries.during("The first try after a start", lambda: None, target=None)
        for what, name in (("the long session", long["session_id"]), ("a session of middle age", old)):
            yield from tries.during(f"Forgetting {what}", lambda name=name: _cgctl(s, "forget", name), costs=True)
        yield from tries.during(f"Learning {len(files)} sessions", lambda: _cgctl(s, "learn", *files))
        yield from tries.during(f"Listing the rules of {PACKAGES} packages", lambda: _cgctl(s, "rules"))
        yield from tries.during(f"Saving an instruction file, {SAVES} times", lambda: _save(s))
        yield from tries.during("Importing one session", lambda: _cgctl(s, "import", export), costs=True)
        yield from tries.during("The first seconds of indexing after it", lambda: time.sleep(8))

        s.feed([p.session_end()])
        recorded = s.ask("status")["daemon"]["events"] - s.sent
        assert 0 <= recorded <= tries.stopped
        yield f"Stops that left no record, of {tries.stopped:,}", tries.stopped - recorded, "", None
        s.sent += recorded


class Tries:
    def __init__(self, s):
        self._s, self._numbers, self.stopped = s, count(), 0

    def during(self, name, job, costs=False, target=TARGET_MS):
        done, written = threading.Event(), _written(self._s)
        with ThreadPoolExecutor(1) as pool:
            trying, began = pool.submit(self._until, done), time.perf_counter()
            try:
                job()
            finally:
                seconds = time.perf_counter() - began
                done.set()
        times, stops = zip(*sorted(trying.result()), strict=True)
        self.stopped += sum(stops)
        yield name, seconds, "s", None
        if costs:
            yield "  Written", (_written(self._s) - written) / 1e6, "MB", None
        yield f"  Calls that ran, of {len(times):,}", stops.count(False), "", 0
        yield "  A try, median", median(times) * MS, "ms", None
        yield "  A try, p99", times[math.ceil(0.99 * len(times)) - 1] * MS, "ms", target
        yield "  The slowest", times[-1] * MS, "ms", None

    def _until(self, done):
        results = []
        while not (results and done.is_set()):
            seconds, text = self._s.launch_hook(p.proposed(p.bash(CALL.format(next(self._numbers)))))()
            results.append((seconds, '"deny"' in text))
        return results


def _play(s, rng):
    own = {"session_id": copies.new_id(rng)}
    calls = workload.calls(rng.random(), **own)
    s.feed([p.session_start(**own)])
    for _ in range(TURNS):
        answer = p.stop(last_assistant_message=history.prose(rng, 8), **own)
        s.feed([p.prompt(history.prose(rng, 3), **own), *islice(calls, TURN_CALLS), answer])
    s.feed([p.session_end(**own)])


def _small_export(s, rng):
    with stage() as other:
        _play(other, rng)
        _cgctl(other, "export", path := s.root / "export.jsonl")
    return path


def _build(s, rng, long, size):
    """Returns a session from the middle of the history. The long one is played first, so it sinks into the tables."""
    (s.project / ".git").mkdir()
    for _ in range(ORIGINALS):
        _play(s, rng)
    s.settle()
    s.stop()
    with closing(Store(s.home.store)) as store:
        each_takes = sum(copies.sizes(store)) / ORIGINALS
    s.start().feed([p.session_start(**long)])
    work = workload.work(0, **long)
    for _ in range(10):
        s.feed([p.bash(f"./connect {SECRET}", **long), *islice(work, LONG_EVENTS // 10)], at_once=50)
    s.feed([p.stop(**long)])
    s.stop()
    projects = [str(s.project), *(f"{str(s.project)[:-1]}{number}" for number in range(1, REPOSITORIES))]
    with closing(Store(s.home.store)) as store:
        originals = [each for each in store.summaries() if each.ended]
        names = copies.fill(store, originals, math.ceil(ROOM * size / each_takes), rng, projects)
    copies.await_rest(s.start())
    return names[len(names) // 2 // REPOSITORIES * REPOSITORIES]


def _write_packages(s):
    kinds = ("Never run `make {}-{}`.", "Do not edit `generated/{}{}/`.", "The {} package keeps its part {} small.")
    for name in ("root", *(f"pkg{number}" for number in range(PACKAGES))):
        folder = s.project if name == "root" else s.project / "packages" / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "CLAUDE.md").write_text("".join(f"- {kinds[n % 3].format(name, n)}\n" for n in range(LINES)))


def _tell_secret(s, long):
    """A purge starts at the daemon's next beat, within a second, and ends with a new manifest."""
    current = s.state / "store/CURRENT"
    before = current.read_text()
    s.time_hook(p.prompt(f"The password is {SECRET}", **long))
    wait_until(lambda: current.read_text() != before, 300, "the purge")
    copies.await_upkeep(s)


def _save(s):
    """Nothing tells when the daemon has looked at every folder again, so each save is given half a second."""
    for number in range(SAVES):
        with (s.project / "CLAUDE.md").open("a") as file:
            file.write(f"- Never run `make saved-{number}`.\n")
        time.sleep(0.5)


def _files_with_secret(s):
    while True:
        with suppress(FileNotFoundError):  # LevelDB compacts in the background.
            return files_with(s.state, PIECES)


def _written(s):
    """Only Linux counts it."""
    process = psutil.Process(s.process.pid)
    return process.io_counters().write_chars if psutil.LINUX else math.nan


def _cgctl(s, *arguments):
    done = s.cgctl(*arguments)
    assert done.returncode == 0, done.stderr
