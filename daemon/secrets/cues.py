"""The one pass over a text that decides which finders need look at it.

A finder names its cues, in lower case, and can find nothing in a text that has none of them. A cue is one of these:

- `user`: a word, which is a whole run of the letters a to z.
- `pass*`: a stem, which may stand anywhere in such a word.
- `@` or `密`: any other single character.
- ALWAYS, which every text has.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.text import Span, Text

ALWAYS = ""

_MAX_PLAIN_LETTERS = 30_000  # Some 4,500 words, in a third of a megabyte.
_ASCII = bytes(range(128))
_LETTERS_ONLY = bytes(byte if chr(byte).isalpha() else 32 for byte in _ASCII).ljust(256)
_AFTER_ESCAPE = lazy(rb"\\[nrt]([a-z]++)")

Find = Callable[[Text], Iterable[Span]]


class Finder(NamedTuple):
    find: Find
    cues: frozenset[str]


def cue_of(phrase: str, starts_word: bool = True, ends_word: bool = True) -> str:
    """A cue that every text with this phrase has: its rarest letter, its longest whole word, or else a stem."""
    phrase = phrase.lower()
    if not phrase.isascii():
        return max(phrase)
    words = phrase.encode().translate(_LETTERS_ONLY).decode().split(" ")
    whole = words[0 if starts_word else 1 : None if ends_word else -1]
    return max(whole, key=len, default="") or max(words, key=len) + "*"


class Sieve:
    """Gives a text to the finders whose cues it holds."""

    def __init__(self, finders: Iterable[Finder]) -> None:
        self._by_cue: dict[str, list[Find]] = {}
        for find, cues in finders:
            for cue in cues:
                self._by_cue.setdefault(cue, []).append(find)
        self._words = {cue.encode() for cue in self._by_cue}
        self._stems = sorted(cue[:-1] for cue in self._by_cue if cue.endswith("*"))
        self._any_stem = lazy(_any_of(self._stems).encode())
        self._cues_of = lru_cache(maxsize=256)(self._cues_in)
        self._signs = [cue for cue in self._by_cue if cue.isascii() and not cue[:1].isalpha()]
        # Most of a text's words were in earlier texts, so those that hold no cue are kept and not searched again.
        self._plain: set[bytes] = set()
        self._plain_letters = 0

    def spans(self, raw: str, is_name: Callable[[str], bool] = lambda _: False) -> list[Span]:
        data = raw.encode("ascii", "replace").lower()
        lowered, foreign = (data.decode(), "") if raw.isascii() else _lowered(raw)
        words = data.translate(_LETTERS_ONLY).split()
        if "İ" in raw:  # To one finder it ends a word, and to another it is an i.
            words += lowered.encode("ascii", "replace").translate(_LETTERS_ONLY).split()
        if "\\" in raw:  # In JSON that is quoted as text, a word can follow the letter of an escape.
            words += _AFTER_ESCAPE.findall(data)
        cues = set(filter(raw.__contains__, self._signs))
        for word in set(words).difference(self._plain):
            if word in self._words or self._any_stem.search(word):
                cues.update(self._cues_of(word))
            else:
                self._plain.add(word)
                self._plain_letters += len(word)
        if self._plain_letters > _MAX_PLAIN_LETTERS:
            self._plain, self._plain_letters = set(), 0
        if foreign:
            cues |= self._by_cue.keys() & foreign
        finders: set[Find] = set()
        for cue in cues:
            finders.update(self._by_cue[cue])
        text = Text(raw, lowered, data, cues, is_name)
        spans: list[Span] = []
        for find in finders:
            spans += find(text)
        return spans

    def _cues_in(self, word: bytes) -> list[str]:
        text = word.decode()
        stems = [stem + "*" for stem in filter(text.__contains__, self._stems)]
        return [text, *stems] if word in self._words else stems


def _any_of(stems: list[str]) -> str:
    """Stems that start alike share a branch of the pattern, which makes it quicker."""
    branches = groupby(stems, key=lambda stem: stem[:1])
    return "|".join(f"{first}(?:{'|'.join(stem[1:] for stem in alike)})" for first, alike in branches)


def _lowered(raw: str) -> tuple[str, str]:
    """The text in lower case, and its characters beyond ASCII."""
    data = raw.encode("utf-8", "surrogatepass")
    foreign = data.translate(None, _ASCII).decode("utf-8", "surrogatepass")
    if foreign == foreign.lower():  # Mostly they are arrows and dashes, and bytes are lowered much faster.
        return data.lower().decode("utf-8", "surrogatepass"), foreign
    return raw.replace("İ", "I").lower(), foreign.lower()  # İ is the one letter whose lower case is longer.
