"""What a complaint says is broken: the thing that an English clause names before it complains."""

from functools import lru_cache
from typing import NamedTuple

from context_graph.daemon.findings.drift.lexicon import shipped_table
from context_graph.daemon.lazy import lazy
from context_graph.daemon.prompts.model import shipped_model
from context_graph.daemon.shell.parts import names

COMPLAINING_ODDS = -0.5  # A word that says "again" as much as this names no subject, in any language.
COMMON = 0.04  # A word that weighs less is grammar.
MAX_CLAUSES, MAX_WORDS = 8, 16

_CLAUSE = lazy(r"(?:[^.!?,;:\n]|[.:](?=\w))+")
_WORD = lazy(r"[^\W_]+")
_OPEN_A_NAME = names("the a an my our your this that these those and but so because")
_PRONOUNS = names("i we you it its they there everything nothing")
_INTERJECTION = lazy(r"h+m+|[au]+r?g?h+|sorry|well|\w+ly")
_FIT_ANY_PROBLEM = names("app page test tests bug bugs thing fix output result behavior behaviour seems")


class Topic(NamedTuple):
    words: list[str]
    onwards: str  # The text from its clause on. What went before may be about something else: "That works now."


@lru_cache(maxsize=2048)
def complains(word: str) -> bool:
    odds = shipped_model().read(word)
    return odds.wrong > 0 or odds.again > COMPLAINING_ODDS


def topic_of(text: str) -> Topic | None:
    """None if it points back, as "it still hangs" does, or cannot be read."""
    model, weights = shipped_model(), shipped_table()
    clauses = [*_CLAUSE.finditer(text)][:MAX_CLAUSES]
    if not (clause := max(clauses, key=lambda each: model.read(each[0]).again, default=None)):
        return None
    named: list[str] = []
    points_back = False
    for word in _WORD.findall(clause[0].lower())[:MAX_WORDS]:
        if word in _OPEN_A_NAME or word in _PRONOUNS:
            named, points_back = [], word in _PRONOUNS
        elif complains(word):
            return Topic(named, text[clause.start() :]) if named and word in weights else None
        elif not points_back and _names_a_thing(word):
            named.append(word)
    return None


def _names_a_thing(word: str) -> bool:
    if len(word) < 3 or not word.isalpha() or word in _FIT_ANY_PROBLEM or _INTERJECTION.fullmatch(word):
        return False
    return shipped_table().get(word, 1) > COMMON and shipped_model().read(word).bare <= 0
