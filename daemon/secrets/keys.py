"""Keys that show what they are: a provider's prefix, a private key's block, or a long random value given to a name."""

import re
from collections.abc import Iterator
from functools import cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import ALWAYS, Finder, cue_of
from context_graph.daemon.secrets.tables import rows
from context_graph.daemon.secrets.text import Span, Text
from context_graph.daemon.secrets.values import is_path, looks_random

_RUN_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_-"
_RUN_TABLE = bytes(ord("a") if byte in _RUN_BYTES else ord(" ") for byte in range(256))
_LONG_RUN = b"a" * 20

_PEM_GAP = r"(?:\\[nr]|[\s\"',+]|\d{1,6}[→\t]){0,24}+"
_PEM_EDGE = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_HAS_PEM_EDGE = lazy(_PEM_EDGE)
_PEM = lazy(
    rf"-----BEGIN{_PEM_EDGE}(?:(?:(?!-----).)*+-----END{_PEM_EDGE}"
    rf"|(?:{_PEM_GAP}[A-Za-z0-9+/=]{{16,}}+)*+(?:{_PEM_GAP}[A-Za-z0-9+/=]++\s*+\Z)?)"
    rf"|[A-Za-z0-9+/=]{{40,}}+(?:{_PEM_GAP}[A-Za-z0-9+/=]{{1,39}}+(?={_PEM_GAP}-----END))?",
    re.DOTALL,
)

# What stands before a value that is given to a name, in a file, a header, a query or on a command line.
_GIVEN = lazy(r"([A-Za-z][\w.-]{0,47}+)\\?[\"']? ?[=:] ?\\?[\"']?\Z", re.ASCII)
_WHOLE = lazy(r"[\w+/.~-]++={0,2}+", re.ASCII)
_PUBLIC = lazy(
    r"(?i:ids?|sha\d*|hash|sum|digest|integrity|commit|rev|ref|etag|cursor|after|before|nonce|version|name|path|file"
    r"|dir|url|branch|address|addr|cid|fingerprint|image|class|slug|model|h1|public_?key|pub|session|request|trace)$"
)
_DIGIT = lazy(r"\d")
_PREFIXED_ID = lazy(r"[A-Za-z]{2,8}_|sha\d+-|0x|Qm|ba[fg]")


def _read_shapes() -> dict[str, list[tuple[str, str, bool]]]:
    shapes: dict[str, list[tuple[str, str, bool]]] = {}
    for _, where, prefixes, rest, _ in rows("keys.txt"):
        for prefix in prefixes.split():
            cue = cue_of(prefix, starts_word=where == "word", ends_word=False)
            shapes.setdefault(cue, []).append((prefix, rest, where == "word"))
    return shapes


_SHAPES = _read_shapes()


@cache
def _shape(prefix: str, rest: str, starts_word: bool) -> re.Pattern[str]:
    """The pattern starts with the prefix, which is found fastest. In quoted JSON a word can follow an escape."""
    prefix = re.escape(prefix)
    edge = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix}))" if starts_word else ""
    return re.compile(prefix + edge + rest, re.ASCII)


def _prefixed(text: Text) -> list[Span]:
    shapes = [_shape(*shape) for cue in _SHAPES.keys() & text.cues for shape in _SHAPES[cue] if shape[0] in text.raw]
    return [match.span() for shape in shapes for match in shape.finditer(text.raw)]


def _private(text: Text) -> Iterator[Span]:
    """Beside the edge of a block any long run of base64 goes too: the other edge may have been cut off."""
    if "PRIVATE KEY" in text.raw and _HAS_PEM_EDGE.search(text.raw):
        yield from (match.span() for match in _PEM.finditer(text.raw))


def _random(text: Text) -> Iterator[Span]:
    raw, end = text.raw, 0
    runs = text.ascii.translate(_RUN_TABLE) + b" "
    while (start := runs.find(_LONG_RUN, end)) >= 0:
        end = runs.find(b" ", start)
        if raw[start - 1 : start] in "=:\"' " and (span := _random_value(text, start, end)):
            yield span


def _random_value(text: Text, start: int, end: int) -> Span | None:
    """Digits and letters of both cases, which no commit id has, under a name that is not one for something public."""
    raw = text.raw
    value = raw[start:end]
    if value.islower() or value.isupper() or not _DIGIT.search(value) or not looks_random(value):
        return None
    if start == 0:
        placed = end == len(raw) and not _prefixed(text)  # A prompt or an output that is nothing else.
    else:
        given = _GIVEN.search(raw, max(0, start - 56), start)
        placed = given is not None and not _PUBLIC.search(given[1])
    whole = _WHOLE.match(raw, start)
    if not placed or not whole or _PREFIXED_ID.match(value) or is_path(whole[0][:200]):
        return None
    return whole.span()


FINDERS = (
    Finder(_prefixed, frozenset(_SHAPES)),
    Finder(_private, frozenset({"private"})),
    Finder(_random, frozenset({ALWAYS})),
)
