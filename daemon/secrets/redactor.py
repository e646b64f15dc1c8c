"""Secrets out, before anything is stored, logged or shown.

Each finder yields the spans of one kind of secret, and the spans are replaced together. This runs on every
payload, so a finder sees only the texts that hold one of its cues. Every built-in pattern either consumes what it
scans or scans a bounded stretch, which keeps the whole linear.
"""

import re
from collections.abc import Container, Iterable, Sequence
from functools import cache
from typing import Self
from urllib.parse import quote, unquote
from zlib import crc32

from context_graph.daemon.secrets import (
    arguments,
    assignments,
    bare,
    files,
    formats,
    forms,
    keys,
    known,
    lines,
    literals,
    prose,
)
from context_graph.daemon.secrets.cues import Finder, Sieve
from context_graph.daemon.secrets.known import MAX_KNOWN, Fingerprint
from context_graph.daemon.secrets.text import MARK, Span, places
from context_graph.daemon.secrets.values import is_distinctive

MAX_PASSES = 6
MAX_NAMES_MET = 100  # In one payload.
RULES_VERSION = 2  # Raising it has what is stored redacted again.
_SHORTEST = 7  # No built-in rule finds anything in a shorter text.
_MAX_HARMLESS = 1000

_sieve = cache(Sieve)  # Redactors share one, and with it the words that it has met.


class Redactor:
    """Replaces secrets in a text with MARK. `patterns` are the user's own regular expressions."""

    finders: tuple[Finder, ...] = (
        *keys.FINDERS,
        *bare.FINDERS,
        *formats.FINDERS,
        *assignments.FINDERS,
        *prose.FINDERS,
        *lines.FINDERS,
        *literals.FINDERS,
        *forms.FINDERS,
        *files.FINDERS,
        *arguments.FINDERS,
    )

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._sieve = _sieve(self.finders)
        self._patterns = [_compile(pattern) for pattern in patterns]
        # Paths, commands and files keep coming back. Copies share these hashes, each of a text and the known secrets.
        self._harmless: set[int] = set()
        self._key: bytes | None = None
        self._known: tuple[Fingerprint, ...] = ()
        self.learned: dict[str, Fingerprint] = {}  # The values that it did not know. They are never stored.
        self._names: Container[int] = ()
        self.names_met: list[int] = []  # The digests of the names that it has met and `_names` lacks.
        self._spared = False  # A name has spared something in the present text.

    def remembering(
        self, fingerprints: Iterable[Fingerprint] = (), key: bytes = b"", names: Container[int] = ()
    ) -> Self:
        """A copy for one session. It takes these secrets out wherever they stand, and those that it comes to find.

        `names` are the digests of what the session has seen as code or as a path, which is no secret.
        """
        other = object.__new__(type(self))  # This is done for every event, and `copy` takes ten times as long.
        other._sieve, other._patterns, other._harmless = self._sieve, self._patterns, self._harmless
        other._key, other._known, other.learned = key, tuple(fingerprints), {}
        other._names, other.names_met, other._spared = names, [], False
        return other

    def with_names_alone(self) -> Self:
        """A copy that knows the same names, and no secret."""
        other = self.remembering(names=self._names)
        other.names_met = [*self.names_met]
        return other

    def learn(self, value: str) -> None:
        if self._key is None or MARK in value or len(self.learned) >= MAX_KNOWN or not is_distinctive(value):
            return
        for form in dict.fromkeys((value, unquote(value), quote(value, safe="", errors="replace"))):
            if (mark := known.fingerprint(form, self._key)) and mark not in self._known:
                self._known += (mark,)
                self.learned[form] = mark

    def meet(self, names: Iterable[str]) -> None:
        """Take note of names from code or paths. One that is known as a secret stays a secret."""
        if self._key is None:
            return
        for name in names:
            if len(self.names_met) < MAX_NAMES_MET and not self.is_name(name) and not self._named(name):
                self.names_met.append(_digest(name))

    def is_name(self, value: str) -> bool:
        return (digest := _digest(value)) in self._names or digest in self.names_met

    def secrets_in(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self._find(text)]

    def without_rules(self, text: str) -> str:
        """Take out only the known secrets, and what the user's patterns match."""
        return _replace(text, spans) if (spans := self._named(text)) else text

    def __call__(self, text: str) -> str:
        if (seen := hash((text, self._known))) in self._harmless:
            return text
        # Taking one secret out can uncover the edge of another, so go on until nothing changes.
        cleaned, self._spared = text, False
        for _ in range(MAX_PASSES):
            spans = self._find(cleaned)
            if not spans or (again := _replace(cleaned, spans)) == cleaned:
                break
            cleaned = again
        else:
            return MARK
        if cleaned is text and not self._spared:  # Another session may not know the name.
            if len(self._harmless) >= _MAX_HARMLESS:
                self._harmless.clear()
            self._harmless.add(seen)
        return cleaned

    def _find(self, text: str) -> list[Span]:
        spans = self._sieve.spans(text, self._spares) if len(text) >= _SHORTEST else []
        for start, end in sorted(spans):
            self.learn(text[start:end])
        return spans + self._named(text) if self._known or self._patterns else spans

    def _spares(self, value: str) -> bool:
        spares = self.is_name(value)
        self._spared |= spares
        return spares

    def _named(self, text: str) -> list[Span]:
        spans = list(known.find(text, self._known, self._key)) if self._known and self._key is not None else []
        for pattern in self._patterns:
            spans += [match.span() for match in pattern.finditer(text) if match[0]]
        return spans


def _digest(name: str) -> int:
    return crc32(name.encode("utf-8", "replace"))


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"the redaction pattern '{pattern}' is not a regular expression: {error}") from None


def _replace(text: str, spans: list[Span]) -> str:
    """Spans that touch each other or an earlier MARK become one MARK."""
    spans += [(at, at + len(MARK)) for at in places(text, MARK)]
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += (text[done:start], MARK)
        done = max(done, end)
    return "".join(parts) + text[done:]
