"""Which sessions of a repository answer a query best, and by which of their passages.

A word weighs by how few of this repository's sessions hold it, so no other project bears on a result, unless all
are searched. A session scores for holding the words at all (BM25 over its passages), and for holding them together
in one passage.
"""

from typing import NamedTuple

import numpy as np

from context_graph.daemon.search.index import KIND_SHIFT, SESSION_SHIFT, Index, Span
from context_graph.daemon.search.passages import PassageKind

# Of a query's matches only about this many are read: all of its rare words', and the latest of its common ones'.
MAX_MATCHES = 120_000
SATURATION, BY_LENGTH = 1.2, 0.25  # BM25's k1 and b.
TOGETHER = 0.75
LONGER = 0.8  # What a passage keeps of its worth each time that its length doubles.
FAINT = 0.3  # A session that scores under this share of the best is left out, unless one passage has every word.
ECHO = 0.05  # The worth of the prompt that led to the search, which holds its words and not its answer.
# Which of a session's passages is shown: what was said tells a reader more than what was run.
TELLING = {
    PassageKind.ANSWER: 1.0,
    PassageKind.PLAN: 1.0,
    PassageKind.COMMIT: 1.0,
    PassageKind.QUESTION: 1.0,
    PassageKind.PROMPT: 0.9,
    PassageKind.FAILURE: 0.8,
    PassageKind.FILE: 0.6,
    PassageKind.COMMAND: 0.6,
}
# By the last bits of a key.
_WORTHS = np.array([LONGER**length for _ in PassageKind for length in range(1 << KIND_SHIFT)])
_TELLING = np.array([TELLING[kind] * 0.95**length for kind in PassageKind for length in range(1 << KIND_SHIFT)])


class Ranking(NamedTuple):
    sessions: list[list[int]]  # The keys of each one's best passages.
    missing: list[str]  # The words that no session holds.


def rank(index: Index, span: Span, words: list[str], sessions: int, passages: int, echo: int = 0) -> Ranking:
    starts, sizes = index.sizes(span)
    if not len(starts):
        return Ranking([], words)
    damping = SATURATION * (1 - BY_LENGTH + BY_LENGTH * sizes / max(1.0, sizes.mean()))
    scores, matches, gains, missing = np.zeros(len(starts)), [], [], []
    for word in words:
        keys = index.holding(word, span, limit := MAX_MATCHES // max(4, len(words)))
        if not len(keys):
            missing.append(word.replace("·", "."))
            continue
        owners = starts.searchsorted(keys, "right") - 1
        worths = _WORTHS[keys % len(_WORTHS)] * np.where(keys == echo, ECHO, 1)
        counts = np.bincount(owners, worths, len(starts))
        read = len(starts) - owners[0] if len(keys) == limit else len(starts)
        holders = np.count_nonzero(counts)
        rarity = np.log(1 + (read - holders + 0.5) / (holders + 0.5))
        scores += rarity * counts / (counts + damping)
        matches.append(keys)
        gains.append(rarity * worths)
    if not matches:
        return Ranking([], missing)
    keys, places = np.unique(np.concatenate(matches), return_inverse=True)
    together = np.bincount(places, np.concatenate(gains))
    firsts = np.flatnonzero(np.diff(keys >> SESSION_SHIFT, prepend=-1))
    totals = scores[starts.searchsorted(keys[firsts], "right") - 1] + TOGETHER * np.maximum.reduceat(together, firsts)
    has_all = np.logical_or.reduceat((np.bincount(places) == len(matches)) & (keys != echo), firsts)
    ends, found = [*firsts[1:].tolist(), len(keys)], []
    for place in np.argsort(totals, kind="stable")[::-1][:sessions]:
        if has_all[place] or totals[place] >= FAINT * totals.max():
            own = slice(firsts[place], ends[place])
            telling = together[own] * (_TELLING / _WORTHS)[keys[own] % len(_WORTHS)]
            best = np.argsort(telling, kind="stable")[::-1][:passages]
            found.append(keys[own][best[telling[best] >= telling.max() / 2]].tolist())
    return Ranking(found, missing)
