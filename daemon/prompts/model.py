"""The trained model that reads a prompt: logistic regressions, whose answers are log-odds.

Hashed words answer five questions. Whether a prompt starts a task is then weighed with what surrounds it.
A benchmark script fits the weights with numpy. A prompt needs a few hundred of them looked up and added, which plain
Python does in less time than an array takes to set up, so the daemon loads neither numpy nor its threads for this.
"""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec
from msgspec import Struct

from context_graph.daemon.prompts.wording import Features, clauses, wording

WEIGHTS_FILE = "model.msgpack"
UNIT = 1000  # The weights of words are whole numbers of thousandths.
OF_CLAUSES = ("wrong", "again", "scraps")  # One clause is enough to say these, however much else is said.


class Odds(NamedTuple):
    """What the words alone say."""

    task: float  # It would make sense as the first prompt of a session.
    wrong: float  # It reports that something is not right.
    again: float  # It says that this is so still, or once more.
    bare: float  # It only agrees, thanks or chooses.
    scraps: float  # It calls off the work in hand.


class Weights(Struct):
    keys: list[int]  # The hashes of the words' features, sorted.
    rows: list[int]  # For each key, a weight for each of the Odds.
    before: Features  # For a task, when the prompt arrives.
    after: Features  # For a task, once work has followed.


def key_of(feature: str) -> int:
    return crc32(feature.encode())


class Model:
    def __init__(self, weights: Weights) -> None:
        self._keys, self._rows = array("L", weights.keys), array("h", weights.rows)
        self._before, self._after = weights.before, weights.after
        self._row_of = lru_cache(maxsize=1024)(self._look_up)  # A prompt's clauses overlap.

    def read(self, text: str) -> Odds:
        whole, parts = self._sums(wording(text)), [self._sums(features) for features in clauses(text)]
        return Odds(
            *(
                max(part[column] for part in parts) if question in OF_CLAUSES else whole[column]
                for column, question in enumerate(Odds._fields)
            )
        )

    def starts_task(self, words: float, before: Features, after: Features | None = None) -> float:
        """`words` is the `task` of the prompt's Odds."""
        weights = self._before if after is None else self._after
        return sum(weights.get(name, 0) * value for name, value in joined(words, before, after).items())

    def _sums(self, features: Features) -> list[float]:
        task = wrong = again = bare = scraps = 0.0
        for feature, value in features.items():
            if row := self._row_of(feature):
                task += value * row[0] / UNIT
                wrong += value * row[1] / UNIT
                again += value * row[2] / UNIT
                bare += value * row[3] / UNIT
                scraps += value * row[4] / UNIT
        return [task, wrong, again, bare, scraps]

    def _look_up(self, feature: str) -> Sequence[int]:
        at, width = bisect_left(self._keys, key := key_of(feature)), len(Odds._fields)
        return self._rows[at * width : (at + 1) * width] if at < len(self._keys) and self._keys[at] == key else ()


def joined(words: float, before: Features, after: Features | None) -> Features:
    """The words of a short prompt have a weight of their own, since they are all that it says."""
    words = min(max(words, -4), 3)
    return {"words": words, "few words": words * max(1 - before["length"], 0), **before, **(after or {})}


@cache
def shipped_model() -> Model:
    data = Path(__file__).with_name(WEIGHTS_FILE).read_bytes()
    return Model(msgspec.msgpack.decode(data, type=Weights))
