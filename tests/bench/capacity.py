"""Whether 5,000 sessions stay searchable under the default cap. This is a part of `tests/bench/run`.

A sample is learned with `cgctl learn`: evenly spaced files of `--transcripts`, or else made-up sessions, which say
little about real ones. Its bytes on disk, compacted and with the index, are taken in full and, on a copy, thinned.
Its sessions are then copied under new ids until there are `--kept`, and a daemon indexes them and keeps house. With
another number than 5,000 the cap is scaled to match. Last, the cap is halved, which has the daemon thin them.

Copies that share a LevelDB block would compress better than real sessions, and copies bring the index no new words.
So a copy's bytes are shown against an original's, and the sample's own bytes, multiplied, must fit the cap too.
"""

import random
import shutil
import time
from contextlib import closing
from statistics import mean

from bench import copies
from bench.stage import stage
from context_graph.daemon.service.config import Retention
from context_graph.daemon.service.timers.retention import MEGABYTE
from context_graph.daemon.store import Store, schema, thinning
from context_graph.daemon.store.folder import size_of
from context_graph.daemon.store.indexer import FOLDER

PROMISED, SAMPLE = 5000, 90
OLDEST_WORD = "quokkaherd"


def capacity(options):
    count, cap = options.kept, Retention().store_megabytes * options.kept / PROMISED
    with stage() as s:
        files = copies.transcripts(s, options.transcripts, min(SAMPLE, count - 1))
        for first in range(0, len(files), 10):
            assert s.cgctl("learn", *files[first : first + 10]).returncode == 0
        copies.await_rest(s)
        s.stop()
        with closing(Store(s.home.store)) as store:
            originals = list(store.summaries())
            records, index = (size / len(originals) for size in copies.sizes(store))
        thinned = _thinned_size(s) / len(originals)
        sample = f"{len(originals)} {'real' if options.transcripts else 'made-up'} sessions"
        yield f"A sample of {sample}", mean(each.calls for each in originals), "calls each", None
        if options.transcripts:
            share = _mean_size(files) / _mean_size(copies.real_files(options.transcripts))
            yield "The size of its files", share, "× all files'", None
        yield "A session in full, with the index", (records + index) / 1000, "kB", None
        yield "A session thinned, with the index", thinned / 1000, "kB", None
        yield "Of either, the index", index / 1000, "kB", None
        yield f"{count:,} times a session in full", count * (records + index) / MEGABYTE, "MiB", None
        yield f"{count:,} times a thinned session", count * thinned / MEGABYTE, "MiB", cap

        with closing(Store(s.home.store)) as store:
            oldest = _fill(store, originals, count)
            yield "A copy's records on disk", copies.sizes(store)[0] / count / records, "× original's", None
        yield from _keep(s, count, cap, oldest)
        yield "A copy's share of the index", size_of(s.state / "store" / FOLDER) / count / index, "× original's", None
        yield from _keep(s, count, cap / 2, oldest)
        s.start()


def _keep(s, count, cap, oldest):
    if cap != Retention().store_megabytes:
        s.configure(f"[retention]\nstore_megabytes = {max(4, cap)}")
    began = time.perf_counter()
    copies.await_rest(s.start())
    copies.await_rest(s.restart())  # It keeps house at a start, and only now is the index there to be counted.
    seconds = time.perf_counter() - began
    results = s.ask("recall", query=OLDEST_WORD, folder=oldest.project)["results"]
    s.stop()
    with closing(Store(s.home.store)) as store:
        names = {each.session_id for each in store.summaries()}
        indexed = names.intersection(store.search.index.session_ids())
        thinned = sum(thinning.thinned_to(store, name) > 0 for name in names)
    is_missed = [each["session_id"] for each in results] != [oldest.session_id]
    yield f"{count:,} sessions under {cap:g} MiB: the store", size_of(s.home.store) / MEGABYTE, "MiB", cap
    yield "  Two starts, with indexing and housekeeping", seconds, "s", None
    yield "  Sessions thinned", thinned, "", None
    yield "  Sessions removed, or not in the index", count - len(indexed), "", 0
    yield "  Searches that missed the oldest, of one", is_missed, "", 0


def _fill(store, originals, count):
    """Returns the oldest, whose first prompt has a word that no other session has."""
    copies.fill(store, originals, count - len(originals), random.Random(0))
    oldest = next(store.summaries(reverse=False))
    step, entry = next(each for each in store.entries_after(oldest.session_id, 0) if each[1].request.event.prompt)
    entry.request.event.prompt = f"{OLDEST_WORD} {entry.request.event.prompt}"
    store.write(schema.EVENT, entry, oldest.session_id, f"{step:012x}")
    store.commit()
    return oldest


def _thinned_size(s):
    with closing(Store(shutil.copytree(s.home.store, s.root / "thinned"))) as store:
        for summary in list(store.summaries()):
            thinning.thin_log(store, summary)
            thinning.thin_state(store, summary.session_id)
        return sum(copies.sizes(store))


def _mean_size(files):
    return mean(file.stat().st_size for file in files)
