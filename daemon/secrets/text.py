"""A text as the finders see it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

MARK = "[REDACTED]"

Span = tuple[int, int]


@dataclass(slots=True)
class Text:
    raw: str
    lowered: str  # Every character is where it is in `raw`.
    ascii: bytes  # In lower case too, with a question mark for each character beyond ASCII.
    cues: set[str]  # The finders' cues that the text holds.
    is_name: Callable[[str], bool]  # Whether the session has seen a value as code or as a path. Only a guess asks.

    def places(self, *hints: str) -> list[int]:
        """Where any of the hints stands, in order. A cue will do as a hint."""
        found: list[int] = []
        for hint in hints:
            found += places(self.lowered, hint.rstrip("*"))
        return sorted(found)

    def line_start(self, at: int, reach: int) -> int:
        earliest = max(0, at - reach)
        return self.raw.rfind("\n", earliest, at) + 1 or earliest

    def line_end(self, at: int, reach: int) -> int:
        end = self.raw.find("\n", at, at + reach)
        return end if end >= 0 else min(len(self.raw), at + reach)


def places(text: str, part: str) -> list[int]:
    found, at = [], text.find(part)
    while at >= 0:
        found.append(at)
        at = text.find(part, at + len(part))
    return found


def run(pattern: re.Pattern[str], text: str, start: int, end: int) -> str:
    match = pattern.match(text, start, end)
    return match[0] if match else ""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
