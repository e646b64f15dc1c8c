"""How closely a run of calls holds to the goal, and the words for it when it does not.

Two things are true of calls that stray. They use terms that the goal never met, so they are not *familiar*.
And the names that the goal kept using have gone from calls and results alike, so little is *retained*. Sound work
often does one of these: a new test has new names, and a commit or a linter mentions none of the old.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from math import prod, sqrt

from msgspec import Struct

from context_graph.daemon.findings.drift.lexicon import Lexicon, Table
from context_graph.daemon.findings.drift.marks import Marks
from context_graph.daemon.text.excerpts import one_line

# Weight that is counted as familiar and as retained from the start, so that few terms prove nothing.
FAMILIAR_PRIOR, RETAINED_PRIOR = 3.0, 0.5
MIN_RETAINED = 0.02
MATURE_CALLS, ALLOWANCE_POWER = 24, 0.35
SUBJECT_WEIGHT, FILELESS_ALLOWANCE = 8.0, 4.0
_NEARBY_ALLOWANCE = 2.0
LIST_CHARS, EVIDENCE_CHARS = 60, 280


class Step(Struct, array_like=True):
    """One recent call. Terms are joined by spaces, which takes a fraction of the memory of a list."""

    asked: str  # The terms of its input.
    names: str  # The symbols and files of its input and result.
    heard: str  # The words of its result.
    path: str  # The file that it wrote, or else read.
    failed: bool
    wrote: bool = False
    part: int = 0  # Of the tree, in which that file lies.
    edited: bool = False  # It changed that file, even if it also ran a program.


def asked_in(steps: Iterable[Step]) -> Counter[str]:
    """In how many of the calls' inputs each term occurs."""
    return Counter(" ".join([step.asked for step in steps]).split())


def closeness(steps: Sequence[Step], seen: Marks, focus: Mapping[str, float], table: Table, lexicon: Lexicon) -> float:
    """From 0 to 1. `seen` is every term that the goal has met, and `focus` the weight of its main names."""
    return familiar(steps, seen, table) * sqrt(max(MIN_RETAINED, retained(steps, focus, lexicon)))


def allowance(steps: Sequence[Step], seen: Marks, goal_calls: int, table: Table) -> float:
    """A factor of 1 or more on closeness, for the innocent reasons that calls have to look far from the goal."""
    strange = sum(table.get(term, 1.0) for term in seen.missing(asked_in(steps)))
    factors = (
        # Calls that fail are often clearing an obstacle, such as a broken install.
        (1 + sum(step.failed for step in steps)) ** ALLOWANCE_POWER,
        # A goal that rests on few calls has yet to meet much of its own subject.
        max(1, MATURE_CALLS / max(1, goal_calls)) ** ALLOWANCE_POWER,
        # Chores and polling leave the old subject without bringing in a new one. A run of edits is no chore.
        1 if 2 * sum(step.wrote for step in steps) > len(steps) else max(1, SUBJECT_WEIGHT / max(1, strange)) ** 2,
        # Research on the web, or work on a tracker, touches no file.
        1 if any(step.path for step in steps) else FILELESS_ALLOWANCE,
        # What lies beside the goal's own files is more often a part of the job than another job.
        _NEARBY_ALLOWANCE if _is_nearby(steps, seen) else 1,
    )
    return float(prod(factors))


def _is_nearby(steps: Sequence[Step], seen: Marks) -> bool:
    """Whether most of the files lie in folders in which the goal has worked. Every project has a root and its tests."""
    folders = [step.path.rpartition("/")[0] + "/" for step in steps if step.path]
    telling = [folder for folder in folders if folder.count("/") > 1]
    return 2 * (len(telling) - len(seen.missing(telling))) > len(folders)


def familiar(steps: Sequence[Step], seen: Marks, table: Table) -> float:
    weights = {term: table.get(term, 1.0) * sqrt(count) for term, count in asked_in(steps).items()}
    return 1 - sum(map(weights.__getitem__, seen.missing(weights))) / (sum(weights.values()) + FAMILIAR_PRIOR)


def retained(steps: Sequence[Step], focus: Mapping[str, float], lexicon: Lexicon) -> float:
    weights = lexicon.discounted(focus)
    present = set(" ".join([step.names for step in steps]).split())
    kept = sum(compress(weights, map(present.__contains__, focus)))
    return (kept + RETAINED_PRIOR) / (sum(weights) + RETAINED_PRIOR)


def describe(steps: Sequence[Step], seen: Marks, terms: list[str], paths: Mapping[str, int], table: Table) -> str:
    """What the calls were about, beside the prompt's `terms` and those of the `paths` worked on that bear one.

    The other paths were taken on trust, and may be where the drift began.
    """
    counts = asked_in(steps)
    strange = {term: table.get(term, 1.0) * counts[term] for term in seen.missing(counts)}
    files = heaviest(Counter(step.path for step in steps if step.path and step.path not in paths))
    now = _subject(files, heaviest(strange))
    named = [path for path in heaviest(paths) if any(term.lower() in path.rpartition("/")[2].lower() for term in terms)]
    before = _subject(named, terms)
    return one_line(f"The last {len(steps)} calls were about {now}. The goal is about {before}.", EVIDENCE_CHARS)


def heaviest(weights: Mapping[str, float]) -> list[str]:
    return sorted(weights, key=weights.__getitem__, reverse=True)


def named_files(paths: list[str]) -> str:
    return listing(
        [path if len(path) < LIST_CHARS else path.rpartition("/")[2] for path in [*dict.fromkeys(paths)][:2]]
    )


def _subject(paths: list[str], terms: list[str]) -> str:
    files = named_files(paths)
    words = listing(terms, said=files, room=LIST_CHARS - 10)
    return f"{files} ({words})" if files and words else files or words or "nothing by name"


def listing(terms: Iterable[str], said: str = "", room: int = LIST_CHARS) -> str:
    """As many of the terms as fit, without those that only repeat a part of another."""
    chosen: list[str] = []
    for term in terms:
        if term.lower() in " ".join([said, *chosen]).lower():
            continue
        longer = [*(old for old in chosen if old.lower() not in term.lower()), term]
        if len(", ".join(longer)) > room and chosen:
            break
        chosen = longer
    return ", ".join(chosen)[:room]
