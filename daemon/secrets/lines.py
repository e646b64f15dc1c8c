"""A value on a line of its own, below a line that announces a secret."""

from collections.abc import Iterator

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets import prose
from context_graph.daemon.secrets.cues import Finder
from context_graph.daemon.secrets.labels import Label, label_in, words_in
from context_graph.daemon.secrets.tables import WORDS
from context_graph.daemon.secrets.text import MARK, Span, Text
from context_graph.daemon.secrets.values import (
    holds_id,
    is_path,
    is_slug,
    looks_chosen,
    looks_made_up,
    looks_random,
    may_be_commit,
)

REACH, LINES_ABOVE = 400, 3

# A line's number, a bullet or the mark of a pasted block may come first. A call or an assignment is no value.
_ALONE = lazy(
    r"\n[ \t\ufdd0]*+(?:\d++[→\t][ \t]*+|[-*>] )?+(?![A-Za-z_.]++(?:[:,(\[]|=[^=\s]))"
    r"([!-~]{6,400}+)[ \t\r\ufdd1]*+(?![^\n])"
)
_WRAPPED = lazy(r"(\*\*|[\"']|`*+)(.+?)\1\.?")
_KEY = lazy(r"[\w+/=.~:|-]{16,}+")
_BLANK = lazy(r"[\W\d]*+|\W*?(?:```|~~~)\w*+\s*+")
_BUTTON = lazy(r"\W*+(?:\w{1,12}+|(?i:copy|show|hide|reveal|click) [\w ]{1,20}+)\W*+")
_POINTS = lazy(r"(?i)[:：]\W*+$|\b(?:here|below|following)\b|\b(?:is|to)$")


def _find(text: Text) -> Iterator[Span]:
    last = (0, 0)
    for line in _ALONE.finditer(text.raw):
        if not (bare := _WRAPPED.fullmatch(text.raw, *line.span(1))):
            continue
        value, start = bare[2], line.start()
        if looks_made_up(value):
            # Codes come in lists, each as long as the one before.
            listed = last[1] > 0 and start - last[1] < 4 and len(value) == last[1] - last[0]
            secret = listed or _is_announced(text.raw[max(0, start - REACH) : start], value)
        else:
            secret = value.isalnum() and bare.start() == start + 1 and _is_plain_password(text.raw, start, value)
        if secret and not text.is_name(value):
            yield (last := bare.span(2))


def _is_announced(above: str, value: str) -> bool:
    """Buttons may stand between the two. So may a sentence, if the value is a generated one."""
    lines = [line.strip() for line in reversed(above.split("\n")) if not _BLANK.fullmatch(line)]
    for line in lines[:LINES_ABOVE]:
        if MARK in line or (" " not in line and (is_path(line) or looks_chosen(line))):
            break
        if (label := label_in(line)) and _suits(label, line, value):
            return True
        if WORDS["aspect"].intersection(words_in(line)[-1:]) or "user" in line.lower():
            break
        if not (_BUTTON.fullmatch(line) or (_is_generated(value) and (label or not _is_id(value)))):
            break
    return False


def _suits(label: Label, line: str, value: str) -> bool:
    code = line.endswith(tuple("([{,;="))
    heading = not code and (not label.rest or bool(_POINTS.search(line)))
    if _is_generated(value):
        return not _is_id(value) or (heading and not label.vague)
    if code or label.vague or may_be_commit(value) or (label_in(value) and value.isidentifier()):
        return False
    if label.password:
        return heading or looks_chosen(value)
    return heading and looks_chosen(value) and not is_slug(value)


def _is_plain_password(raw: str, start: int, value: str) -> bool:
    """A word or a number is one only if the line above is a sentence that ends by handing the password over."""
    line = raw[max(0, start - REACH) : start].rstrip().rpartition("\n")[2]
    if " " not in line.strip() or not (value.islower() or value.isdigit()) or prose.describes(value):
        return False
    label = label_in(line) if _POINTS.search(line) else None
    return label is not None and label.password and label.rest in ((), ("is",)) and "enter" not in line.lower()


def _is_generated(value: str) -> bool:
    return bool(_KEY.fullmatch(value)) and (looks_random(value) or holds_id(value))


def _is_id(value: str) -> bool:
    return may_be_commit(value) or holds_id(value)


FINDERS = (Finder(_find, prose.CUES - {"pass", "keys"} | {"passw*", "secret*", "token*", "apikey*"}),)
