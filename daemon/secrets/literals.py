"""A made-up string on a line of code or markup that speaks of a secret, whatever the syntax between the two."""

from collections.abc import Iterator

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import Finder
from context_graph.daemon.secrets.labels import label_in, words_in
from context_graph.daemon.secrets.names import is_public, is_public_noun
from context_graph.daemon.secrets.text import Span, Text, word_set
from context_graph.daemon.secrets.values import (
    has_sign,
    holds_id,
    is_public_key_name,
    looks_chosen,
    looks_made_up,
    looks_random,
    may_be_commit,
)

LONGEST_LINE, SHORTEST_KEY = 200, 20

_CUES = word_set("passw* secret* apikey* api")
_LITERAL = lazy(r"[\"'>]([\w!@#$%^&*+/=-]{8,128}+)(?=[\"'<])")


def _find(text: Text) -> Iterator[Span]:
    done = 0
    for at in text.places(*_CUES & text.cues):
        if at < done:
            continue
        start, done = text.line_start(at, LONGEST_LINE), text.line_end(at, LONGEST_LINE)
        if done - start >= LONGEST_LINE:  # In packed data, a line says nothing of what belongs together.
            continue
        for literal in _LITERAL.finditer(text.raw, start, done):
            before, after = text.raw[start : literal.start()], text.raw[literal.end() : done]
            if looks_made_up(literal[1]) and _is_meant(literal[1], before, after) and not text.is_name(literal[1]):
                yield literal.span(1)


def _is_meant(value: str, before: str, after: str) -> bool:
    label, words = label_in(before) or label_in(after), words_in(before)
    if not label or label.vague or is_public_noun(words) or is_public("_".join(words[-2:])):
        return False
    if len(value) >= SHORTEST_KEY:
        return looks_random(value) and not (may_be_commit(value) or holds_id(value) or is_public_key_name(value))
    return label.password and looks_chosen(value) and has_sign(value) and any(map(str.isdigit, value))


FINDERS = (Finder(_find, _CUES),)
