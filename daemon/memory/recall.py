"""Questions put to the graph: how a failure was got past before, and what is known about some words."""

import re
from itertools import islice

from msgspec import Struct

from context_graph.daemon.calls.variants import says_something
from context_graph.daemon.events.event import Failure
from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.memory.graph import ENDS, REMEDIES, Graph, Link, Relation, strengthen
from context_graph.daemon.memory.relevance import command_bears_on, edit_bears_on
from context_graph.daemon.memory.remedies import is_safe, is_source, may_move, may_repeat
from context_graph.daemon.text.quoting import clip, code, plain, quote

MAX_RECALL_CHARS = 220
MAX_FILES_NAMED = 4
MAX_RESULTS = 20
MAX_PROVEN = 12
TELLING_LINE = 30  # A shorter message, such as "Exit code 1", is shared by unrelated failures.

_SENTENCES = {
    Relation.WORKS: "{source} has worked.",
    Relation.CHECKED_BY: "After edits to {source}, {target} passed.",
    Relation.EDITED_WITH: "{source} was edited together with {target}.",
    Relation.FAILED_IN: "{target} failed with {source}.",
    Relation.CLEARED_BY_EDIT: "{source} went away after edits to {target}.",
    Relation.CLEARED_BY_COMMAND: "{source} went away after {target}.",
    Relation.AVOIDED_BY: "After {source}, {target} worked instead.",
}


class Memory(Struct, frozen=True):
    """One answer to a search."""

    kind: str  # A Relation's value.
    text: str
    strength: float  # As of the graph's latest sighting.
    last_seen: float
    sessions: int


def recall_failure(graph: Graph, digest: Digest, failure: Failure) -> str:
    """How this failure went away before, in one sentence, or "" if it never has."""
    undreamt = Graph()
    strengthen(undreamt, [trace for trace in digest.traces if trace.relation in REMEDIES], digest.session_id)
    remedies = [link for link in undreamt.links + graph.links if link.relation in REMEDIES]
    what, links = "this failure", [link for link in remedies if link.source == failure.signature]
    if not links and len(failure.line) >= TELLING_LINE:
        gist = _gist(failure.line)
        what, links = "a failure with this message", [link for link in remedies if _gist(link.latest.line) == gist]
    if not (links := [*filter(_may_be_told, links)]):
        return ""
    links.sort(key=lambda link: link.rank, reverse=True)
    here = {session == digest.session_id for link in links for session in link.shares}
    when = "Before" if len(here) > 1 else "Earlier in this session" if True in here else "In an earlier session here"
    for files in range(MAX_FILES_NAMED, 0, -1):
        sentence = f"{when}, {what} went away {_remedy(links, files)}."
        if len(sentence) <= MAX_RECALL_CHARS:
            break
    return clip(sentence, MAX_RECALL_CHARS)


def search(graph: Graph, query: str) -> list[Memory]:
    """The links that hold most of the query's words: remedies first, then the strongest."""
    words = set(re.findall(r"\w+(?:[./-]\w+)*", query.casefold()))
    now = max((link.latest.at for link in graph.links), default=0.0)
    found = []
    for link in graph.links:
        source = link.latest.line if ENDS[link.relation][0] == "failure" else link.source
        text = f"{source} {link.target}".casefold()
        hits = sum(word in text for word in words)
        if 2 * hits > len(words) and _may_be_told(link):
            memory = Memory(
                link.relation.value,
                _tell(link, source),
                round(link.strength(now), 2),
                link.latest.at,
                len(link.shares),
            )
            found.append(((hits, link.relation in REMEDIES, link.rank), memory))
    found.sort(key=lambda pair: pair[0], reverse=True)
    return [memory for _, memory in found[:MAX_RESULTS]]


def proven_commands(graph: Graph) -> list[str]:
    """The safe commands that have passed more than once in this project, or after edits, the strongest first."""
    checks = {link.target for link in graph.links if link.relation is Relation.CHECKED_BY}
    links = [
        link
        for link in graph.links
        if link.relation is Relation.WORKS and (link.source in checks or link.strength(link.latest.at) > 1)
    ]
    links.sort(key=lambda link: link.rank, reverse=True)
    return [link.source for link in islice(filter(_may_be_told, links), MAX_PROVEN)]


def _may_be_told(link: Link) -> bool:
    """A link is judged whenever it is told, since an earlier release may have stored it."""
    error = link.latest.line
    match link.relation:
        case Relation.WORKS:
            return is_safe(link.source)
        case Relation.CHECKED_BY:
            return is_source(link.source) and is_safe(link.target)
        case Relation.CLEARED_BY_COMMAND:
            return is_safe(link.target) and says_something(error) and command_bears_on(link.target, error)
        case Relation.AVOIDED_BY:
            fit = may_move(link.target, error) if link.target.startswith("cd ") else may_repeat(link.target)
            return fit and says_something(error)
        case Relation.CLEARED_BY_EDIT:
            return is_source(link.target) and edit_bears_on(link.target, error)
    return True


def _remedy(links: list[Link], most_files: int) -> str:
    files, commands, stand_ins = (
        list(dict.fromkeys(link.target for link in links if link.relation is relation)) for relation in REMEDIES
    )
    parts = []
    if files:
        parts.append("after edits to " + ", ".join(plain(path) for path in files[:most_files]))
    if stand_ins:
        parts.append(f"when {code(stand_ins[0], 120)} was run instead")
    elif commands:
        parts.append("after " + " and ".join(code(command, 70) for command in commands[: 1 if files else 2]))
    return " and ".join(parts)


def _tell(link: Link, source: str) -> str:
    shown = [
        quote(text, 160) if kind == "failure" else code(text) if kind == "command" else plain(text)
        for kind, text in zip(ENDS[link.relation], (source, link.target), strict=True)
    ]
    return _SENTENCES[link.relation].format(source=shown[0], target=shown[1])


def _gist(line: str) -> str:
    """A message without the line numbers, which move with every edit."""
    return re.sub(r"(?:(?<=:)|(?<=line ))\d+", "", line[:160])
