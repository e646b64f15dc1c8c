"""Passages of the search index as a reader gets them: the best few for a query, or whole turns."""

import re
from bisect import bisect_left
from collections import Counter

import numpy as np

from context_graph.daemon.control.search import Excerpt, Found, Result, Turn, Turns, Undoing
from context_graph.daemon.search.index import KIND_SHIFT, LAST_STEP, Index, IndexedSession, Keys, Passage
from context_graph.daemon.search.passages import PassageKind
from context_graph.daemon.search.ranking import rank
from context_graph.daemon.search.undoing import undoings
from context_graph.daemon.search.words import query_words
from context_graph.daemon.text.quoting import clip, ends, plain

EXCERPT_CHARS, LEAD_CHARS = 280, 60
LEADING, EXCERPTS_A_SESSION, CANDIDATES = 3, 3, 8  # A session after the leading ones gets one excerpt.
# In the turn that was asked for, and in one beside it: the passages shown, and the characters of the talk.
OWN_TURN, OTHER_TURN = (30, 8000), (6, 1500)
CALL_CHARS = 240
HITS_A_WORD = 50
CALLS = (PassageKind.COMMAND, PassageKind.FILE, PassageKind.FAILURE)
OF_A_TURN = (PassageKind.PROMPT, PassageKind.PLAN, PassageKind.ANSWER)  # These speak for all of its work.


def search(index: Index, repository: str | None, query: str, limit: int, asker: str = "") -> Found:
    """None is every repository. `asker` is the session whose latest prompt led to the search."""
    words, own = query_words(query), index.session(asker)
    prompts = of_kind(index.keys_of(own), PassageKind.PROMPT).tolist() if own else []
    ranking = rank(index, index.span(repository), words, limit, CANDIDATES, echo=prompts[-1] if prompts else 0)
    results = [
        _result(index, keys, words, EXCERPTS_A_SESSION if place < LEADING else 1)
        for place, keys in enumerate(ranking.sessions)
    ]
    return Found(results, ranking.missing if results else [])


def _result(index: Index, keys: list[int], words: list[str], room: int) -> Result:
    session, distinct, told = index.session_of(keys[0]), dict[str, Excerpt](), list[Undoing]()
    prompts = of_kind(index.keys_of(session), PassageKind.PROMPT)
    for passage in map(index.passage, keys):
        if len(distinct) < room and (text := _window(plain(passage.text), words)) not in distinct:
            distinct[text] = excerpt = excerpt_of(session, passage, text)
            start, end = _turn_round(session, prompts, passage.key)
            call = session.key_at(passage.step), session.key_at(passage.step + 1)
            undone = undoings(index, *((start, end) if passage.kind in OF_A_TURN else call), end)
            excerpt.undone = [each for each in undone if all(each.ref != other.ref for other in told)]
            told += excerpt.undone
    best, *also = distinct.values()
    whose = {"session_id": session.id, "client": session.client, "repository": session.repository}
    return Result(best.kind, best.at, best.text, best.ref, best.undone, also=also, **whose)


def _turn_round(session: IndexedSession, prompts: Keys, key: int) -> tuple[int, int]:
    """Its first key, and the first that is past it."""
    edges = [session.key, *prompts.tolist(), session.key_at(LAST_STEP + 1)]
    place = int(prompts.searchsorted(key, "right"))
    return edges[place], edges[place + 1]


def turns_around(index: Index, session: IndexedSession, step: int, around: int, longest: int) -> Turns:
    """An answer at that very step may have up to `longest` characters."""
    keys, wanted = index.keys_of(session), session.key_at(step)
    prompts = of_kind(keys, PassageKind.PROMPT)
    turns = [turn for turn in np.split(keys, keys.searchsorted(prompts)) if len(turn)]
    own = max(0, bisect_left([turn[0] for turn in turns], session.key_at(step + 1)) - 1)
    shown = range(max(0, own - around), min(len(turns), own + around + 1))
    earlier, later = (
        _ref(session, index.passage(int(turns[place][0]))) if 0 <= place < len(turns) else ""
        for place in (shown.start - 1, shown.stop)
    )
    told = []
    for place in shown:
        turn = _turn(index, session, turns[place], wanted, longest, *(OWN_TURN if place == own else OTHER_TURN))
        start, end = _turn_round(session, prompts, int(turns[place][0]))
        turn.undone = undoings(index, start, end, end)
        told.append(turn)
    return Turns(session.id, session.client, told, earlier, later)


def _turn(
    index: Index, session: IndexedSession, keys: Keys, wanted: int, longest: int, room: int, characters: int
) -> Turn:
    """Where not all of it fits: the passage that was asked for, then what was said, then the nearest calls."""
    is_call, distance = np.isin(keys >> KIND_SHIFT & 7, CALLS), abs(keys - wanted)
    is_beside = (keys < wanted) | (keys >= wanted + session.key_at(1) - session.key)
    passages = [index.passage(key) for key in sorted(keys[np.lexsort((distance, is_call, is_beside))[:room]].tolist())]
    said = sorted(len(passage.text) for passage in passages if passage.kind not in CALLS)
    share = max(((characters - sum(said[:short])) // (len(said) - short) for short in range(len(said))), default=0)
    excerpts = []
    for passage in passages:
        is_asked = passage.kind is PassageKind.ANSWER and session.key_at(passage.step) == wanted
        excerpts.append(excerpt_of(session, passage, _shortened(passage, longest if is_asked else share)))
    return Turn(excerpts, len(keys) - len(excerpts))


def _shortened(passage: Passage, characters: int) -> str:
    """What was said keeps its lines. A call gets one."""
    if passage.kind in CALLS:
        return ends(plain(passage.text), CALL_CHARS)
    lines = (line[: len(line) - len(line.lstrip(" "))] + plain(line) for line in passage.text.split("\n"))
    return ends("\n".join(lines), characters)


def _window(text: str, words: list[str]) -> str:
    """The stretch that holds most of the words, each known by its start, as its ending may differ."""
    if len(text) <= EXCERPT_CHARS:
        return text
    starts = "|".join(re.escape(word.replace("·", ".")[: max(4, len(word) - 3)]) for word in words)
    hits, counts = [], Counter[str]()
    for hit in re.finditer(starts, text.lower()):
        counts[hit[0]] += 1
        if counts[hit[0]] <= HITS_A_WORD:
            hits.append((hit.start(), hit[0]))

    def worth(place: int) -> float:
        """A word that is all over the text says little of where to look."""
        stop = bisect_left(hits, (hits[place][0] + EXCERPT_CHARS - LEAD_CHARS, ""))
        return sum(counts[word] ** -0.5 for word in sorted({word for _, word in hits[place:stop]}))

    first = hits[max(range(len(hits)), key=worth)][0] if hits else 0
    start = min(first - LEAD_CHARS, len(text) - EXCERPT_CHARS)
    if start < LEAD_CHARS // 2:
        return clip(text, EXCERPT_CHARS)
    return "…" + clip(text[max(start, text.find(" ", start, first) + 1) :], EXCERPT_CHARS)


def of_kind(keys: Keys, kind: PassageKind) -> Keys:
    found: Keys = keys[keys >> KIND_SHIFT & 7 == kind]
    return found


def excerpt_of(session: IndexedSession, passage: Passage, text: str) -> Excerpt:
    return Excerpt(passage.kind.name.lower(), passage.at, text, _ref(session, passage))


def _ref(session: IndexedSession, passage: Passage) -> str:
    return f"{session.id}:{passage.step}"
