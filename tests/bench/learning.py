"""What it costs to learn a history and to audit it. This is a part of `tests/bench/run`."""

import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import history, workload
from bench.stage import p95, stage
from support import payloads as p
from support.instance import BIN
from support.transcripts import transcript

MS = 1000
PROJECTS, CALLS = 5, 30
KEEP_ALL = "[retention]\ndays = 0\nstore_megabytes = 10000"
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float  # Of CPU.
    megabytes: float
    answer: dict


def learning(options):
    with tempfile.TemporaryDirectory(prefix="cg-bench-") as root:
        small, large = (_made_up(Path(root, str(count)), options.sessions // count) for count in (100, 10))
        real = _by_folder(Path(options.transcripts)) if options.transcripts else None
        yield from _against_earlier(options, real or large)
        yield from _growth(small, large)
        yield from _hooks_meanwhile(options, max(real or large, key=len))
    yield from _stored_audit(options)


def _against_earlier(options, projects):
    """The three take turns, a project at a time, so that all meet the same machine."""
    earlier = learned = audited = calls = 0
    with stage(earlier=options.earlier) as old, stage() as new:
        assert old.ask("status")["daemon"]["protocol"] == 2
        for s in (old, new):
            s.configure(KEEP_ALL)
        for files in projects:
            earlier += _learn(old, files).seconds
            cost = _learn(new, files)
            learned, calls = learned + cost.seconds, calls + cost.answer["calls"]
            audited += _audit(new, files).seconds
    yield (
        f"f8944a3 learning {sum(map(len, projects)):,} files, {calls:,} calls",
        earlier / calls * MS,
        "ms a call",
        None,
    )
    yield "Learning them, until all can be searched", learned / earlier, "× that CPU", 0.5
    yield "A first audit of them, with no daemon", audited / earlier, "× that CPU", 0.5


def _growth(small, large):
    """Without the CPU that `cgctl` takes to start."""
    for name, job in (("Learning", _learn), ("A first audit of", _audit)):
        costs = []
        for projects in (small, large):
            files = [file for each in projects for file in each]
            with stage() as s:
                s.configure(KEEP_ALL)
                (empty := s.root / "empty.jsonl").touch()
                start_up, cost = job(s, [empty]).seconds, job(s, files)
            assert cost.answer["calls"] == len(files) * CALLS, cost.answer
            costs.append(cost._replace(seconds=cost.seconds - start_up))
        yield f"{name} ten times the history", costs[1].seconds / costs[0].seconds, "× the CPU", 12
        yield f"Its memory, {costs[1].megabytes:.0f} MB", costs[1].megabytes / costs[0].megabytes, "× as much", 1.25


def _hooks_meanwhile(options, files):
    waits = []
    for earlier in (options.earlier, None):
        with stage(earlier=earlier) as s:
            s.configure(KEEP_ALL)
            s.feed([p.session_start()])
            waits.append(_waits(s, lambda s=s: _learn(s, files)))
    for name, measure in (("median", median), ("p95", p95)):
        old, new = map(measure, waits)
        yield f"An event's wait during `learn`, {name}: {new * MS:.1f} ms", new / old, "× f8944a3's", 1


def _stored_audit(options):
    """A session is billed when it ends. These are not, as after an upgrade, so the first audit reads every log."""
    with stage() as s:
        s.stop()
        s.configure(KEEP_ALL)
        history.fill(s, options.sessions)
        s.start()
        _settle(s)
        s.feed([p.session_start()])
        for name, target in (("The first audit after an upgrade", None), ("An audit", 2)):
            began = time.perf_counter()
            waits = _waits(s, lambda: _check_stored(s, options.sessions))
            yield f"{name}, {options.sessions:,} stored sessions", time.perf_counter() - began, "s", target
            yield "An event's longest wait meanwhile", max(waits) * MS, "ms", 100


def _check_stored(s, sessions):
    assert _cgctl(s, "audit", "--json").answer["sessions"] >= sessions


def _waits(s, job):
    """How long the daemon takes to answer each of a steady run of events, while the job lasts."""
    calls, waits = workload.calls(1), []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job)
        while not running.done():
            call, began = next(calls), time.perf_counter()
            s.feed([call])
            waits.append(time.perf_counter() - began)
            time.sleep(0.03)
        running.result()
    return waits


def _learn(s, files):
    """The CPU of `cgctl` and the daemon, and the daemon's own memory."""
    before, cost = s.cpu(), _cgctl(s, "learn", "--json", *files)
    _settle(s)
    return Cost(cost.seconds + s.cpu() - before, s.megabytes()[1], cost.answer)


def _audit(s, files):
    """Given files, it leaves the daemon alone."""
    rules = files[0].with_name("rules.txt")
    return _cgctl(s, "audit", "--json", *(["--rules", rules] if rules.exists() else []), *files)


def _settle(s):
    while json.loads(s.cgctl("recall", "--json", "anything").stdout)["incomplete"]:
        pass


def _cgctl(s, *arguments):
    """A small process starts it, since a child's peak of memory counts from its parent's."""
    done = s.run([sys.executable, "-IS", "-c", MEASURE, BIN / "cgctl", *arguments], patience=3600)
    assert done.returncode == 0, done.stderr
    seconds, peak = map(float, done.stderr.split()[-2:])
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, json.loads(done.stdout))


def _made_up(folder, sessions):
    projects = [[] for _ in range(PROJECTS)]
    folder.mkdir()
    for number in range(sessions):
        work, project = list(islice(workload.work(number), CALLS + 1)), number * PROJECTS // sessions
        (file := folder / f"{number}.jsonl").write_text(transcript(work, folder / str(project), f"learned-{number}"))
        projects[project].append(file)
    return [files for files in projects if files]


def _by_folder(root):
    """Each folder that holds transcripts is taken for a project."""
    projects = {}
    for file in sorted([*root.rglob("*.jsonl"), *root.rglob("*.jsonl.gz")]):
        if "subagents" not in file.parts:
            projects.setdefault(file.parent, []).append(file)
    return list(projects.values())
