"""Secrets out, before anything is stored, logged or shown.

Each finder yields the spans of one kind of secret, and the spans are replaced together. This runs on every
payload, so a pattern is tried only where a word or a substring says that it could match. Every built-in
pattern either consumes what it scans or scans a bounded stretch, which keeps the whole linear.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Self
from urllib.parse import quote, unquote

from context_graph.daemon.secrets import arguments, assignments, files, formats, keys, known, prose
from context_graph.daemon.secrets.known import MAX_KNOWN, Fingerprint
from context_graph.daemon.secrets.text import MARK, Span, Text
from context_graph.daemon.secrets.values import is_distinctive

MAX_PASSES = 6
RULES_VERSION = 1  # Raising it has what is stored redacted again.
_SHORTEST = 7  # No built-in rule finds anything in a shorter text.
_SHORT, _MAX_HARMLESS = 200, 512

Finder = Callable[[Text], Iterable[Span]]


class Redactor:
    """Replaces secrets in a text with MARK. `patterns` are the user's own regular expressions."""

    finders: tuple[Finder, ...] = (keys.find, formats.find, assignments.find, prose.find, files.find, arguments.find)

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [_compile(pattern) for pattern in patterns]
        self._harmless: set[str] = set()  # Paths and commands keep coming back. Copies share it.
        self._key: bytes | None = None
        self._known: list[Fingerprint] = []
        self.learned: dict[str, Fingerprint] = {}  # The values that it did not know. They are never stored.

    def remembering(self, fingerprints: Iterable[Fingerprint] = (), key: bytes = b"") -> Self:
        """A copy for one session. It takes these secrets out wherever they stand, and those that it comes to find."""
        other = copy(self)
        other._key, other._known, other.learned = key, list(fingerprints), {}
        return other

    def learn(self, value: str) -> None:
        if self._key is None or MARK in value or len(self.learned) >= MAX_KNOWN or not is_distinctive(value):
            return
        for form in dict.fromkeys((value, unquote(value), quote(value, safe="", errors="replace"))):
            if (mark := known.fingerprint(form, self._key)) and mark not in self._known:
                self._known.append(mark)
                self.learned[form] = mark

    def without_rules(self, text: str) -> str:
        """Take out only the known secrets, and what the user's patterns match."""
        return _replace(text, spans) if (spans := self._named(text)) else text

    def __call__(self, text: str) -> str:
        # Taking one secret out can uncover the edge of another, so go on until nothing changes.
        for _ in range(MAX_PASSES):
            spans = self._find(text)
            if not spans or (cleaned := _replace(text, spans)) == text:
                return text
            text = cleaned
        return MARK

    def _find(self, text: str) -> list[Span]:
        spans: list[Span] = []
        if len(text) >= _SHORTEST and text not in self._harmless:
            views = Text(text)
            for find in self.finders:
                spans += find(views)
            for start, end in spans:
                self.learn(text[start:end])
            if not spans and len(text) <= _SHORT:
                if len(self._harmless) >= _MAX_HARMLESS:
                    self._harmless.clear()
                self._harmless.add(text)
        return spans + self._named(text)

    def _named(self, text: str) -> list[Span]:
        spans = list(known.find(text, self._known, self._key)) if self._known and self._key is not None else []
        for pattern in self._patterns:
            spans += [match.span() for match in pattern.finditer(text) if match[0]]
        return spans


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"the redaction pattern '{pattern}' is not a regular expression: {error}") from None


def _replace(text: str, spans: list[Span]) -> str:
    """Spans that touch each other or an earlier MARK become one MARK."""
    spans += [match.span() for match in re.finditer(re.escape(MARK), text)]
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += (text[done:start], MARK)
        done = max(done, end)
    return "".join(parts) + text[done:]
