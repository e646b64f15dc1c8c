"""A request as it is kept: clauses, each from its verb on."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import names

MAX_WORD = 120

DETERMINERS = names("the a an this that these those my our your its their all both some any each every another")
_WORD = lazy(r"[\u0250-\u1fff\u3040-\uffee]+|[A-Za-z\d_\u00c0-\u024f./~$'=:+-]+")


class Mood(StrEnum):
    ASKED = "asked"
    AGREED = "agreed"  # The agent's words, to which the user said yes.
    FOREIGN = "foreign"  # In a language that we do not read.


class Clause(NamedTuple):
    mood: Mood
    words: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.mood}: {' '.join(self.words)}"


def clauses_in(stored: Iterable[str]) -> list[Clause]:
    """Earlier releases stored single words, and those are passed over."""
    parts = (each.partition(": ") for each in stored)
    return [Clause(Mood(mood), tuple(text.split())) for mood, _, text in parts if text.strip() and mood in [*Mood]]


def words_of(text: str) -> list[str]:
    found = _WORD.findall(text.replace("’", "'"))
    return [bare[:MAX_WORD] for word in found if (bare := word if word.isalnum() else _bare(word))]


def _bare(word: str) -> str:
    word = word.strip("':")
    word = word if word == "." or word.endswith("/...") else word.rstrip(".")
    return word and (word.removeprefix("./") or ".")
