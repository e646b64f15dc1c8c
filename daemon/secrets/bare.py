"""Values whose look alone gives them away: a long generated one, and a password with all that a policy asks for."""

from collections.abc import Iterator

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import ALWAYS, Finder
from context_graph.daemon.secrets.keys import prefixed
from context_graph.daemon.secrets.labels import words_in
from context_graph.daemon.secrets.names import is_public, is_public_noun
from context_graph.daemon.secrets.text import Span, Text, run
from context_graph.daemon.secrets.values import (
    is_path,
    is_public_key_name,
    is_technical,
    looks_like_id,
    looks_made_up,
    looks_random,
)

SHORTEST, LONGEST = 24, 64  # Of a generated value that is given to no name. A longer one is data.

_CLASSES = bytes(
    ord("a" if chr(byte).isalnum() or chr(byte) in "_-+" else "!" if chr(byte) in "!@#$&" else " ")
    for byte in range(128)
).ljust(256)
_LONG_RUN = b"a" * 20
_SIGN = lazy(rb"!(?<=a!)")
# What stands before a value that is given to a name, in a file, a header, a query or on a command line.
_GIVEN = lazy(r"(?a)([A-Za-z][\w.-]{0,47}+)\\?[\"']? ?[=:] ?\\?[\"']?\Z")
_BASE64 = lazy(r"[A-Za-z\d+/]*+")
_WHOLE = lazy(r"(?a)[\w+/.~-]++={0,2}+")
_WORDS = lazy(r"[A-Z]?[a-z]{3,}+")
_FOLDER = lazy(r"(?:^|/)[a-z]{3,}+/")
_DIGIT = lazy(r"\d")
_CLAUSE_END = lazy(r"[.,;!?]\s")
_PREDICATE = lazy(r"[\"'`]? (?:is |was |\(|\| )((?:\w++ ?){1,4}?)(?=(?:of|for|that|from|in)\b|[^\w ]|$)")
# In `Text.ascii` a question mark also stands for each character of a script that has no spaces.
_OPENS, _CLOSES = b" \t\n\"'`(=:*?", b" \t\r\n\"'`),.;:\\*?!"
_POLICY = lazy(r"(?=.*[A-Z])(?=.*[a-z]{2})(?=.*\d)[A-Za-z\d][\w!@#$&-]{7,39}")
# A sign stands in other things too: Sheet1!A2, Class#method, action@v4, Object@1b6d35, Outer$Inner, a&b, Windows11!
_SIGNED = lazy(
    r"[^!]++!(?![A-Z]{1,3}\d++$)\w|\w++#[A-Z][a-z]|[^@]++@(?:\d{2,4}$|[b-df-hj-np-tv-z]{1,2}[A-Za-z]*+\d.)"
    r"|.*(?:\d{4}[!@#$]|\d[a-z]++[A-Z\d]\w*+!|\w[!@#$&]{2})$|\w++\$\d{3}"
)


def _find(text: Text) -> Iterator[Span]:
    classes, end = text.ascii.translate(_CLASSES) + b" ", 0
    while (start := classes.find(_LONG_RUN, end)) >= 0:
        end = classes.find(b" ", start)
        value = text.raw[start:end]
        if not (value.islower() or value.isupper()) and (span := _generated(text, start, value)):
            yield span
    end = 0
    while sign := _SIGN.search(classes, end):
        start, end = classes.rfind(b" ", 0, sign.start()) + 1, classes.find(b" ", sign.start())
        if 8 <= end - start <= 40 and _is_password(text, start, end):
            yield start, end


def _generated(text: Text, start: int, value: str) -> Span | None:
    """Digits and letters of both cases, which no commit id has, unless it is called something public."""
    raw = text.raw
    is_mixed = any(part.lower() != part != part.upper() for part in value.split("-"))
    if not (is_mixed and _DIGIT.search(value) and looks_random(value)):
        return None
    if raw[start - 1 : start] == "/":
        start -= len(run(_BASE64, raw[max(0, start - LONGEST) : start][::-1], 0, LONGEST))
    if text.ascii[start - 1 : start] not in _OPENS:
        return None
    whole = run(_WHOLE, raw, start, len(raw)).rstrip(".")
    if looks_like_id(whole) or is_public_key_name(whole) or is_path(whole[:200]):
        return None
    end = start + len(whole)
    if given := _GIVEN.search(raw, max(0, start - 56), start):
        in_prose = given[0].startswith(f"{given[1]}: ")
        secret = not (is_public(given[1], in_prose) or (in_prose and _is_called_public(raw, start, end)))
        secret |= in_prose and "not" in words_in(raw[max(0, start - 80) : start])[-3:]
    elif len(whole) == len(raw):  # A prompt or an output is nothing else.
        secret = not prefixed(text)
    else:
        secret = _stands_alone(text, start, end) and not text.is_name(whole)
    return (start, end) if secret else None


def _stands_alone(text: Text, start: int, end: int) -> bool:
    raw = text.raw
    longest = max(map(len, raw[start:end].split(".", 2)))  # A signed token has three parts.
    if end - start < SHORTEST or longest > LONGEST or text.ascii[end : end + 1] not in _CLOSES:
        return False
    if _FOLDER.search(raw[start:end]) or sum(map(len, _WORDS.findall(raw, start, end))) > 0.6 * (end - start):
        return False
    before, after = raw[max(0, start - 80) : start], raw[end : end + 40]
    if any(len(word) >= SHORTEST and looks_random(word) for word in (*before.split()[-1:], *after.split()[:1])):
        return False  # It is a line of encoded data, or one of a list of ids.
    return not _is_called_public(raw, start, end)


def _is_called_public(raw: str, start: int, end: int) -> bool:
    names = _names_for(raw[max(0, start - 80) : start], raw[end : end + 40])
    return any(is_public_noun(words) and "not" not in words[-3:] for words in names)


def _names_for(before: str, after: str) -> Iterator[list[str]]:
    """What the sentence calls a value: "order X", "the id of the run is X", "X is the hash"."""
    words = [word for word in words_in(_CLAUSE_END.split(before)[-1]) if len(word) > 1]
    linked = words[-1:] in (["is"], ["was"])
    yield words[:-1] if linked else words
    if linked:
        yield from (words[:at] for at, word in enumerate(words) if word in ("of", "for"))
    if predicate := _PREDICATE.match(after):
        yield words_in(predicate[1])


def _is_password(text: Text, start: int, end: int) -> bool:
    raw, value = text.raw, text.raw[start:end]
    is_apart = text.ascii[start - 1 : start] in _OPENS and text.ascii[end : end + 1] in _CLOSES
    if not (is_apart and _POLICY.fullmatch(value)):
        return False
    if raw[end : end + 1] in (".", ":") and raw[end + 1 : end + 2].strip():
        return False  # It is the start of an address.
    quoted = raw[start - 1 : start] in ("'", '"') and raw[end : end + 1] == raw[start - 1]
    signed = _SIGNED.match(value) or (quoted and value.endswith("!"))
    return bool(signed) and looks_made_up(value) and not is_technical(value.rstrip("!"))


FINDERS = (Finder(_find, frozenset({ALWAYS})),)
