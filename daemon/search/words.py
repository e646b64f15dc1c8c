"""Text as the words that the index holds. Only letters, digits and marks come out, so no text is ever syntax."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.terms import UNSPACED

LONGEST_WORD = 64
MAX_QUERY_WORDS = 32
FOREIGN_STEM = 5  # SQLite stems English. A word in another alphabet is also known by this many of its letters.

# The marks are the vowels of Indic scripts, which \w leaves out.
_RUN = lazy(r"[\w\u0900-\u0963\u0970-\u0dff]+")
_PART = lazy(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_VERSION = lazy(r"(?<![\d.])\d{1,4}(?:\.\d{1,4}){1,3}")
_ACCENTS = lazy("[\u0300-\u036f]")
_ASKING = (
    "a about an and are as at be been by can could did do does for from had has have how i in into is it its me my of "
    "on or our s should so that the their them then there these they this to us was we were what when where which "
    "who why will with would you your"
)
_FILLERS = frozenset(_ASKING.split())


def indexed_words(text: str) -> list[str]:
    """Without repeats. Where a script has no spaces, each character and each pair."""
    spaced, unspaced = _apart(text)
    return list(dict.fromkeys([*_words(spaced), *_pairs(unspaced), *"".join(unspaced)]))


def query_words(text: str) -> list[str]:
    """Without the words that only make it a question, unless it has no others."""
    spaced, unspaced = _apart(text)
    words = list(dict.fromkeys([*_words(spaced), *_pairs(unspaced), *(run for run in unspaced if len(run) == 1)]))
    return ([word for word in words if word not in _FILLERS] or words)[:MAX_QUERY_WORDS]


def _apart(text: str) -> tuple[str, list[str]]:
    if text.isascii():
        return text, []
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return UNSPACED.sub(" ", text), UNSPACED.findall(text)


def _pairs(runs: list[str]) -> Iterator[str]:
    return (run[at : at + 2] for run in runs for at in range(len(run) - 1))


def _words(text: str) -> Iterator[str]:
    for numbers in (version.split(".") for version in _VERSION.findall(text)):
        yield from ("·".join(numbers[:end]) for end in range(2, len(numbers) + 1))  # A full stop would part it.
    for run in dict.fromkeys(_RUN.findall(_VERSION.sub(" ", text))):
        if run.isascii() and run.isalpha() and run.islower():
            yield run[:LONGEST_WORD]
        else:
            yield from _forms(run[: 4 * LONGEST_WORD])


@lru_cache(maxsize=1024)
def _forms(run: str) -> tuple[str, ...]:
    """An identifier whole, so that round_vat finds roundVat, and its parts."""
    if run.isascii():
        parts = _PART.findall(run)
        parts = parts if sum(map(str.isdigit, parts)) < 2 else run.split("_")  # A hash has no parts.
    else:
        parts = [form for part in run.split("_") for form in (part, part[:FOREIGN_STEM])]
    forms = (run.replace("_", ""), *(part for part in parts if len(part) > 1))
    return tuple(form.casefold()[:LONGEST_WORD] for form in forms if form)
