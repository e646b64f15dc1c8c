"""How much a term says about a task: nothing if every project uses it, and less if this project always does.

The first comes from the shipped table, common_words.txt. The second is the project's Lexicon, learned in dreams.
"""

import math
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import repeat
from operator import mul
from pathlib import Path
from typing import Protocol, TypeAlias

from msgspec import Struct

Table: TypeAlias = Mapping[str, float]  # A term's weight, from 0 to 1. A term that is not listed weighs 1.

MAX_TERMS, MAX_TERM_BYTES = 2000, 80_000
MAX_TASKS = 200  # Then all counts are halved, so that the lexicon follows the project.
MIN_TASKS = 3  # A term of one or two tasks is their subject, and not the project's habit.
MAX_DISCOUNT = 0.8


class Notes(Struct):
    """The terms that one task kept using, each once, and how far a lexicon has learned them."""

    terms: str = " "  # Each is followed by a space.
    learned: int = 0


class Noted(Protocol):
    notes: list[Notes]


class Lexicon(Struct):
    tasks: int = 0
    counts: dict[str, int] = {}  # In how many of the tasks each term was used. The least recently used come first.

    def discounted(self, weights: Mapping[str, float]) -> list[float]:
        """What is left of each term's weight in this project, in the order of the terms."""
        if not self.counts:
            return list(weights.values())
        left = map(_left_by_count(self.tasks).__getitem__, map(self.counts.get, weights, repeat(0)))
        return list(map(mul, weights.values(), left))


class _Left(dict[int, float]):
    """What is left of a weight, by the number of tasks that used its term. It is asked a hundred times a call."""

    def __init__(self, tasks: int) -> None:
        self._tasks = tasks

    def __missing__(self, count: int) -> float:
        share = min(1.0, 2 * count / (self._tasks + MIN_TASKS))
        return self.setdefault(count, 1.0 if count < MIN_TASKS else 1 - MAX_DISCOUNT * share)


@lru_cache(maxsize=16)
def _left_by_count(tasks: int) -> _Left:
    return _Left(tasks)


def learn(lexicon: Lexicon, goal: Noted) -> None:
    """Fold in what a Goal has noted since it was last folded."""
    for notes in goal.notes:
        if terms := notes.terms[notes.learned :].split():
            lexicon.tasks += notes.learned == 0
            notes.learned = len(notes.terms)
            for term in terms:
                lexicon.counts[term] = lexicon.counts.pop(term, 0) + 1
    if lexicon.tasks > MAX_TASKS:
        lexicon.tasks //= 2
        lexicon.counts = {term: count // 2 for term, count in lexicon.counts.items() if count > 1}
    _prune(lexicon.counts)


def _prune(counts: dict[str, int]) -> None:
    """Drop the rarest terms, and of those the stalest."""
    size = len("".join(counts).encode())
    for term in sorted(counts, key=counts.__getitem__):
        if len(counts) <= MAX_TERMS and size <= MAX_TERM_BYTES:
            return
        size -= len(term.encode())
        del counts[term]


def parse_table(text: str) -> Table:
    """Weights are the squared inverse frequency among projects, scaled to 0..1."""
    total, *rows = (line.split() for line in text.splitlines() if line.strip() and not line.startswith("#"))
    projects = int(total[0]) + 1
    table: dict[str, float] = {}
    for count, *terms in rows:
        table |= dict.fromkeys(terms, (math.log(projects / (int(count) + 1)) / math.log(projects)) ** 2)
    return table


@cache
def shipped_table() -> Table:
    return parse_table(Path(__file__).with_name("common_words.txt").read_text("utf-8"))
