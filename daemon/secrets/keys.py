"""Keys that show what they are: a provider's prefix, a private key's block, or a random value in a query."""

import re
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import Finder, cue_of
from context_graph.daemon.secrets.names import is_public
from context_graph.daemon.secrets.tables import rows
from context_graph.daemon.secrets.text import Span, Text
from context_graph.daemon.secrets.values import holds_id, looks_like_id, looks_made_up, looks_random

_PEM_GAP = r"(?:\\[nr]|[\s\"',+]|\d{1,6}[→\t]){0,24}+"
_PEM_EDGE = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_HAS_PEM_EDGE = lazy(_PEM_EDGE)
_PEM = lazy(
    rf"-----BEGIN{_PEM_EDGE}(?:(?:(?!-----).)*+-----END{_PEM_EDGE}"
    rf"|(?:{_PEM_GAP}[A-Za-z0-9+/=]{{16,}}+)*+(?:{_PEM_GAP}[A-Za-z0-9+/=]++\s*+\Z)?)"
    rf"|[A-Za-z0-9+/=]{{40,}}+(?:{_PEM_GAP}[A-Za-z0-9+/=]{{1,39}}+(?={_PEM_GAP}-----END))?",
    re.DOTALL,
)

_QUERY_VALUE = lazy(r"=([\w%+/.~-]{16,400}+={0,2}+)", re.ASCII)
_PARAMETER = lazy(r"[?&;]([A-Za-z][\w.-]{0,40}+)\Z")
_OF_A_CALLER = lazy(r"(?i)(?:app|api|application|access|consumer|developer|subscription|licen[sc]e)[_-]?(?:id|code)?")
_HASH = lazy(r"[\da-f]{1,31}|[\da-f]{40}|[\da-f]{64}|\D++")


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


def prefixed(text: Text) -> list[Span]:
    shapes = [_shape(*shape) for cue in _SHAPES.keys() & text.cues for shape in _SHAPES[cue] if shape[0] in text.raw]
    return [match.span() for shape in shapes for match in shape.finditer(text.raw)]


def _private(text: Text) -> Iterator[Span]:
    """Beside the edge of a block any long run of base64 goes too: the other edge may have been cut off."""
    if "PRIVATE KEY" in text.raw and _HAS_PEM_EDGE.search(text.raw):
        yield from (match.span() for match in _PEM.finditer(text.raw))


def _in_queries(text: Text) -> Iterator[Span]:
    """Services name their key as they like, so a generated value goes unless its name or its form is that of an id."""
    for given in _QUERY_VALUE.finditer(text.raw):
        if not (parameter := _PARAMETER.search(text.raw, max(0, given.start() - 42), given.start())):
            continue
        value = unquote(given[1]).rstrip("=.")
        if _OF_A_CALLER.fullmatch(parameter[1]):
            secret = looks_random(value) or holds_id(value)
        else:
            an_id = is_public(parameter[1]) or holds_id(value) or _HASH.fullmatch(value) or looks_like_id(value)
            secret = not an_id and looks_random(value) and looks_made_up(value)
        if secret:
            yield given.start(1), given.start(1) + len(given[1].rstrip("."))


FINDERS = (
    Finder(prefixed, frozenset(_SHAPES)),
    Finder(_private, frozenset({"private"})),
    Finder(_in_queries, frozenset("?")),
)
