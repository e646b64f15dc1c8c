"""A project's long-term memory: links between its files, commands and failures.

A link keeps each session's share apart, so that a session can be forgotten. A share is stored with the time at
which it had its strength, and decay is worked out on reading. So the order in which sessions arrive is of no
account, and a dream that learns nothing changes nothing.
"""

from collections import Counter
from enum import StrEnum
from math import log2

import msgspec
from msgspec import Struct

HALF_LIFE = 30 * 86_400.0
FAINTEST = 0.05
MAX_LINKS = 600
MAX_SHARES = 5
MAX_GRAPH_BYTES = 140_000


class Relation(StrEnum):
    WORKS = "works"
    CHECKED_BY = "checked_by"  # The command passed after the file was edited.
    EDITED_WITH = "edited_with"
    FAILED_IN = "failed_in"
    CLEARED_BY_EDIT = "cleared_by_edit"
    CLEARED_BY_COMMAND = "cleared_by_command"
    AVOIDED_BY = "avoided_by"  # The command worked in place of the failing one.


# What a link's source and target are. A failure is named by its signature.
ENDS = {
    Relation.WORKS: ("command", ""),
    Relation.CHECKED_BY: ("file", "command"),
    Relation.EDITED_WITH: ("file", "file"),
    Relation.FAILED_IN: ("failure", "command"),
    Relation.CLEARED_BY_EDIT: ("failure", "file"),
    Relation.CLEARED_BY_COMMAND: ("failure", "command"),
    Relation.AVOIDED_BY: ("failure", "command"),
}
REMEDIES = (Relation.CLEARED_BY_EDIT, Relation.CLEARED_BY_COMMAND, Relation.AVOIDED_BY)
# What one sighting adds. A remedy is rare and dear, so it outlasts the rest.
WEIGHTS = dict.fromkeys(Relation, 1.0) | dict.fromkeys(REMEDIES, 8.0) | {Relation.EDITED_WITH: 0.5}


class Trace(Struct, omit_defaults=True):
    """Sightings of one link that a session has not yet handed to the graph."""

    relation: Relation = Relation.WORKS
    source: str = ""
    target: str = ""
    line: str = ""  # The failure's own words, where the source is one.
    at: float = 0.0
    times: int = 1


class Share(Struct, omit_defaults=True):
    strength: float = 0.0
    at: float = 0.0
    line: str = ""

    @property
    def rank(self) -> float:
        """Orders shares by their strength at any one time."""
        return log2(max(self.strength, 1e-9)) + self.at / HALF_LIFE


class Link(Struct, omit_defaults=True):
    relation: Relation = Relation.WORKS
    source: str = ""
    target: str = ""
    shares: dict[str, Share] = {}  # By session.

    @property
    def latest(self) -> Share:
        return max(self.shares.values(), key=lambda share: share.at, default=Share())

    def strength(self, now: float) -> float:
        return sum(_decayed(share.strength, now - share.at) for share in self.shares.values())

    @property
    def rank(self) -> float:
        if len(self.shares) == 1:  # As most are, and pruning ranks them all.
            return next(iter(self.shares.values())).rank
        at = self.latest.at
        return Share(self.strength(at), at).rank


class Graph(Struct, omit_defaults=True):
    links: list[Link] = []


def strengthen(graph: Graph, traces: list[Trace], session_id: str) -> int:
    """Add a session's traces. Returns how many of the links are new."""
    index = {(link.relation, link.source, link.target): link for link in graph.links}
    known = len(index)
    for trace in traces:
        key = (trace.relation, trace.source, trace.target)
        link = index.setdefault(key, Link(*key))
        old = link.shares.get(session_id, Share(at=trace.at))
        at = max(old.at, trace.at)
        added = WEIGHTS[trace.relation] * trace.times
        strength = _decayed(old.strength, at - old.at) + _decayed(added, at - trace.at)
        link.shares[session_id] = Share(strength, at, trace.line)
        if len(link.shares) > MAX_SHARES:
            del link.shares[min((share.rank, session) for session, share in link.shares.items())[1]]
    graph.links = list(index.values())
    return len(index) - known


def prune(graph: Graph, now: float) -> int:
    """Drop the links that have faded, then the weakest of any that are over the bounds. Returns how many went."""
    links = [link for link in graph.links if link.strength(now) >= FAINTEST]
    size = len(msgspec.json.encode(links))
    if len(links) > MAX_LINKS or size > MAX_GRAPH_BYTES:
        links.sort(key=lambda link: link.rank, reverse=True)
        while len(links) > MAX_LINKS or size > MAX_GRAPH_BYTES:
            size -= len(msgspec.json.encode(links.pop()))
    dropped = len(graph.links) - len(links)
    graph.links = links
    return dropped


def merge(graph: Graph, other: Graph) -> None:
    """A session that is in both counts once."""
    index = {(link.relation, link.source, link.target): link for link in graph.links}
    for link in other.links:
        own = index.setdefault((link.relation, link.source, link.target), link)
        shares = sorted((link.shares | own.shares).items(), key=lambda each: each[1].rank)
        own.shares = dict(shares[-MAX_SHARES:])
    graph.links = list(index.values())


def forget_session(graph: Graph, session_id: str) -> None:
    """Take out this session's share of every link, and with it the links that no other session gave."""
    for link in graph.links:
        link.shares.pop(session_id, None)
    graph.links = [link for link in graph.links if link.shares]


def describe(graph: Graph) -> dict[str, int]:
    nodes = {node for link in graph.links for node in zip(ENDS[link.relation], (link.source, link.target), strict=True)}
    kinds = Counter(kind for kind, _ in nodes)
    return {
        "files": kinds["file"],
        "commands": kinds["command"],
        "failures": kinds["failure"],
        "fixes": len({link.source for link in graph.links if link.relation in REMEDIES}),
        "links": len(graph.links),
        "sessions": len({session for link in graph.links for session in link.shares}),
    }


def _decayed(strength: float, age: float) -> float:
    return strength * 2 ** (-max(age, 0.0) / HALF_LIFE)
