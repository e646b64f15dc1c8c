"""A large store made quickly, from copies of a few sessions' records, and sessions to learn."""

import random
import time
import uuid
from collections import defaultdict
from itertools import islice
from pathlib import Path

from bench import workload
from context_graph.daemon.control.client import ask
from context_graph.daemon.engine.views import summarise
from context_graph.daemon.store import counted, schema
from context_graph.daemon.store.folder import size_of
from context_graph.daemon.store.indexer import FOLDER
from context_graph.daemon.store.retention import keys_of
from support.transcripts import transcript

MADE_UP_CALLS, MADE_UP_PROJECTS = 80, 5
GAP = 3600  # Seconds between two copies.
_COPIED = (schema.EVENT, schema.PREVIOUS, schema.DREAM, schema.LOOP)


def new_id(rng):
    """Random as a client's are, so that a session's keys lie anywhere in the store."""
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def real_files(folder):
    return sorted([*Path(folder).rglob("*.jsonl"), *Path(folder).rglob("*.jsonl.gz")])


def transcripts(s, folder, count):
    """That many files: evenly spaced among those in `folder`, or else made up."""
    if folder:
        files = real_files(folder)
        assert files, f"there are no transcripts in {folder}"
        count = min(count, len(files))
        return [files[number * len(files) // count].resolve() for number in range(count)]
    rng, files = random.Random(2), [s.root / f"transcript-{number}.jsonl" for number in range(count)]
    for number, file in enumerate(files):
        work = list(islice(workload.work(1000 + number), MADE_UP_CALLS + 2))
        file.write_text(transcript(work, s.root / f"learned-{number % MADE_UP_PROJECTS}", new_id(rng)))
    return files


def fill(store, originals, count, rng, projects=()):
    """Add copies that are older than all else, and return their ids, the newest first.

    They are written in the order of their keys, which spares LevelDB most of its compaction. Ids and projects are
    replaced in the bytes, so each must be as long as the original's.
    """
    names, at = [new_id(rng) for _ in range(count)], min(each.last_at for each in originals)
    records = [_records(store, each) for each in originals]
    for kind in sorted((*_COPIED, schema.LEARNED, schema.STATE), key=lambda kind: kind.prefix):
        for name, number in sorted(zip(names, range(count), strict=True)):
            original = originals[number % len(originals)]
            project = projects[number % len(projects)] if projects else original.project
            for record in records[number % len(originals)][kind]:
                key, data = (_renamed(each, original, name, project) for each in record)
                if kind is schema.STATE:
                    _save(store, schema.decode(data, kind), at - GAP * (number + 1))
                elif kind is schema.LEARNED and b"\0" in key:
                    counted.count(store, project, name, key.decode(), first=True)
                else:
                    store.database.put(key, data)
            store.database.commit(counts=False)
    store.database.commit(sync=True)
    return names


def _records(store, summary):
    found = defaultdict(list)
    for key, _ in keys_of(store, summary.session_id):
        found[schema.kind_of(key)].append((key, store.database.get(key)))
    return found


def _renamed(data, original, name, project):
    assert (len(name), len(project)) == (len(original.session_id), len(original.project))
    return data.replace(original.session_id.encode(), name.encode()).replace(
        original.project.encode(), project.encode()
    )


def _save(store, session, at):
    session.started, session.last_at, session.listed_at = at - (session.last_at - session.started), at, 0
    store.save_session(session, summarise(session))


def sizes(store):
    """Of the records, once compacted, and of the index."""
    store.database.compact()
    index = size_of(store.path / FOLDER)
    return size_of(store.path) - index, index


def await_upkeep(s):
    """Learning nothing waits for whatever long job holds the store."""
    ask("learn", None, s.home, folder=str(s.project), payloads=[])


def await_rest(s):
    await_upkeep(s)
    while s.ask("recall", query="anything")["incomplete"]:
        pass
    await_upkeep(s)
    while True:  # LevelDB compacts in the background.
        before = s.cpu()
        time.sleep(0.5)
        if s.cpu() - before < 0.05:
            return
