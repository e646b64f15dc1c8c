"""The speed of searching a long history. This is a part of `tests/bench/run`."""

import random
import re
import time
from contextlib import closing
from functools import cache
from itertools import islice
from statistics import median

from msgspec.structs import replace

from bench import workload
from bench.stage import p95, stage
from context_graph.daemon.engine.records import Moment, Request
from context_graph.daemon.engine.state import Session
from context_graph.daemon.engine.views import summarise
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.store import Store, schema
from context_graph.daemon.store.folder import size_of
from support import payloads as p

MS = 1000
TURNS, TURN_CALLS, DISTINCT_CALLS = 3, 8, 4000


@cache
def sentences():
    """English about code, with common words and rare ones: the standard library's docstrings."""
    docs = (doc for _, source, _ in workload.modules() for doc in re.findall(r'"""(.{40,}?)"""', source, re.DOTALL))
    return [text for doc in docs for text in " ".join(doc.split()).split(". ") if 30 < len(text) < 300]


def prose(rng, count):
    return ". ".join(rng.choices(sentences(), k=count))


def question(rng):
    return " ".join(prose(rng, 1).split()[: rng.randint(1, 14)])


def fill(s, sessions):
    """All in one repository, which is the worst case. The logs are written as they are, without the engine's work."""
    rng, project, now = random.Random(0), str(s.project), time.time()
    calls = p.events(*islice(workload.calls(0), min(DISTINCT_CALLS, sessions * TURN_CALLS)))
    with closing(Store(s.home.store)) as store:
        for number in range(sessions):
            name, at = f"stored-{number}", now - 60 * (sessions - number)
            session = Session(name, project, project, at, at, ended="other")
            for first in rng.choices(range(len(calls) - TURN_CALLS), k=TURNS):
                asked = Event(Occasion.PROMPT, name, at, prompt=prose(rng, 3))
                answered = Event(Occasion.STOP, name, at, message=prose(rng, 8))
                for event in (asked, *calls[first : first + TURN_CALLS], answered):
                    session.steps += 1
                    request = Request(replace(event, session_id=name, at=at, project=project), project)
                    store.log(session, schema.Logged(request, Moment(at, name, event.name)))
            store.save_session(session, summarise(session))
            store.commit()


def search(options):
    with stage() as s:
        s.stop()
        s.configure("[retention]\nstore_megabytes = 10000")
        fill(s, options.sessions)
        s.start()
        began, calls, busy = time.perf_counter(), workload.calls(1), []
        while s.ask("recall", query="anything")["incomplete"]:
            busy += [s.time_hook(next(calls)) for _ in range(10)]
        share = size_of(s.state / "store/search") / size_of(s.home.store)
        yield f"Indexing {options.sessions:,} sessions from nothing", time.perf_counter() - began, "s", None
        yield f"The index's share of the store ({size_of(s.home.store) / 1e6:.0f} MB)", 100 * share, "%", None
        if busy:
            idle = median(s.time_hook(next(calls)) for _ in range(50))
            yield "PostToolUse meanwhile", median(busy) / idle, "× afterwards", None
            yield "The slowest PostToolUse meanwhile", max(busy) * MS, "ms", 500
        rng, times, answered = random.Random(1), [], 0
        for _ in range(options.rounds):
            query, began = question(rng), time.perf_counter()
            answered += bool(s.ask("recall", query=query)["results"])
            times.append(time.perf_counter() - began)
        assert answered > 0.9 * options.rounds and len(s.ask("sessions", limit=10**6)) >= options.sessions
        yield "A search, with the socket's round trip, median", median(times) * MS, "ms", None
        yield "A search, p95", p95(times) * MS, "ms", 100
        yield "Memory not mapped from files afterwards", s.megabytes()[1], "MB", None
