"""What a call did to files and commits, as the index keeps it."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from context_graph.daemon.events.event import Call, Fate, Outcome
from context_graph.daemon.text.excerpts import digest

GONE = -1  # The digest of what a removal leaves, so that one look finds those with the edits that bring a text back.


class Act(IntEnum):
    EDITED = 0  # Perhaps in an unknown way.
    WRITTEN = 1  # Its digests are of the whole file.
    REMOVED = 2
    RESTORED = 3
    SAVED = 4  # Git may have kept the edits so far, so that to restore a file no longer loses them.
    COMMITTED = 5
    REVERTED = 6


class Deed(NamedTuple):
    act: Act
    path: str  # A folder ends in a slash. A commit has a name made of its subject.
    before: int = 0
    after: int = 0


_OF_FILES = {Fate.REMOVED: Act.REMOVED, Fate.RESTORED: Act.RESTORED}
_OF_COMMITS = {Fate.REVERTED: Act.REVERTED, Fate.REAPPLIED: Act.COMMITTED}


def deeds_of(call: Call, message: str) -> Iterator[Deed]:
    """`message` is that of the commit that it made, if any."""
    went_well = call.outcome is Outcome.OK
    lost = {loss.path: _OF_FILES[loss.fate] for loss in call.losses if loss.fate in _OF_FILES and went_well}
    for loss in call.losses:
        if loss.fate is Fate.SAVED:
            yield Deed(Act.SAVED, "")
        elif loss.fate in _OF_COMMITS:
            yield Deed(_OF_COMMITS[loss.fate], _commit_name(loss.path))
    if message and went_well:
        yield Deed(Act.COMMITTED, _commit_name(message.partition("\n\n")[0]))
    for path, act in lost.items():
        yield Deed(act, path, after=GONE if act is Act.REMOVED else 0)
    for path in call.writes:
        if path not in lost:
            known = [change for change in call.changes if change.path == path and went_well]
            deeds = [Deed(Act.WRITTEN if each.whole else Act.EDITED, path, each.before, each.after) for each in known]
            yield from deeds or [Deed(Act.EDITED, path)]


def _commit_name(subject: str) -> str:
    """No file has such a name."""
    return f"//{digest(' '.join(subject.split())):x}"
