"""A text, with the views of it that tell a finder at little cost whether to look at all."""

import re
from collections.abc import Iterator

MARK = "[REDACTED]"

Span = tuple[int, int]

_AFTER_ESCAPE = re.compile(r"\\[nrt]([a-z]++)")
_LETTERS_ONLY = bytes(byte if chr(byte).isalpha() else 32 for byte in range(128)).ljust(256)


class Text:
    __slots__ = ("lowered", "raw", "vocabulary", "words")

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.lowered = raw.replace("İ", "I").lower()  # The one letter whose lower case is longer.
        self.words = set(self.lowered.encode("ascii", "replace").translate(_LETTERS_ONLY).split())
        if "\\" in raw:  # In JSON that is quoted as text, a word can follow the letter of an escape.
            self.words.update(map(str.encode, _AFTER_ESCAPE.findall(self.lowered)))
        self.vocabulary = b" ".join(self.words).decode()  # Far shorter than the text, so quicker to search.

    def places(self, hint: str) -> Iterator[int]:
        at = self.lowered.find(hint)
        while at >= 0:
            yield at
            at = self.lowered.find(hint, at + len(hint))

    def line_start(self, at: int, reach: int) -> int:
        earliest = max(0, at - reach)
        return self.raw.rfind("\n", earliest, at) + 1 or earliest

    def line_end(self, at: int, reach: int) -> int:
        end = self.raw.find("\n", at, at + reach)
        return end if end >= 0 else min(len(self.raw), at + reach)


def run(pattern: re.Pattern[str], text: str, start: int, end: int) -> str:
    match = pattern.match(text, start, end)
    return match[0] if match else ""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
