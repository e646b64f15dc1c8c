"""A value beside a word for a secret, in a sentence of any major language.

Grammar differs too much to be parsed. So a word that looks made up is taken from anywhere near, and plain words
only where they are all that follows "is" or a colon.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import Finder, cue_of
from context_graph.daemon.secrets.labels import is_modified
from context_graph.daemon.secrets.tables import WORDS
from context_graph.daemon.secrets.text import Span, Text, places
from context_graph.daemon.secrets.values import (
    has_sign,
    holds_id,
    is_code,
    is_path,
    is_public_key_name,
    is_slug,
    is_stand_in,
    is_technical,
    looks_chosen,
    looks_made_up,
    looks_random,
    may_be_commit,
)

REACH, NEAR_WORDS = 160, 12


class Word(StrEnum):
    """The kinds of word for a secret. Each has a list in words.txt, which explains it."""

    PASSWORD = "password"
    KEY = "key"
    LOGIN = "login"
    CODE = "code"


def _read_phrases() -> dict[str, list[tuple[str, Word, bool]]]:
    """By a cue: each phrase, its kind, and whether it must be a whole word."""
    phrases: dict[str, list[tuple[str, Word, bool]]] = {}
    for kind in Word:
        for name, whole in ((kind.value, True), (f"{kind.value} stem", False)):
            for phrase in WORDS.get(name, ()):
                phrases.setdefault(cue_of(phrase, whole, whole), []).append((phrase, kind, whole))
    return phrases


_PHRASES = _read_phrases()
CUES = frozenset(cue for cue, phrases in _PHRASES.items() if {Word.PASSWORD, Word.KEY} & {each[1] for each in phrases})

_TOKEN = lazy(r"[!#-~]++")
_ODD = lazy(r"[\d!@#$%^&*+~?]|[A-Z][a-z]?[A-Z]")  # Whatever looks made up has one.
_CANDIDATE = lazy(r"(?<![!#-~])(?![A-Za-z]{1,11}+[.,]?(?![!#-~]))[!#-~]{6,}+|(?<=[A-Za-z]):[!#-~]{6,}+")
_SENTENCE_END = lazy(r"[.?!] +(?!(?i:it's|it is) )[a-z]?[A-Z]|[。？]|(?<![:：\r\n])(?<!: )(?<! is)(?<!```)\r?\n")
_COPULAS = (
    r"(?:is|was|are|it's|its|be|(?:set|changed|reset) to|ist|lautet|est|c'est|es|é|è|to|je|är|er|adalah|là|это|є|هي|هو)"
    r"(?: (?:now|just|still|simply|currently))?"
)
_LINK = lazy(
    rf"[a-zıа-яα-ω]{{0,4}}+\**+(?P<of>(?: (?:for|of|to|on|für|de|du|del|para|do|da|для|от"
    rf"|к)(?: [^\s:,]{{1,32}}){{1,4}}?| [^\0-\x7f]{{1,24}}+(?= ?[—:] ?[«„\"]))?)"
    rf"(?:(?P<verb> {_COPULAS}\b ?:?| ?[是为為はが]:?)| ?[:：]| [-—–=] | ?(?:->|→)|(?= [\"'`«“„])"
    rf"|(?<=[^\x00-\u024f])(?= ?[A-Za-z]))\**+ *+"
)
_QUOTATION = lazy(r"[\"'`«“„「‘]([^\n\"'`»”“」’]{3,120}+)[\"'`»”“」’](?!\w)")
_PLAIN = lazy(r"([^\W_]++(?:[ _.-][^\W_]++){0,7}+)!?(?=[.,;)]?(?:\r?\n|\Z)|[.,;] |[。，]| [(—–-])")
_BEFORE = lazy(
    r"(?<!\S)[\"'`(]?([!-~]{6,}?)[\"'`,]?(?: (?:[-—–] )?(?:as|is|for|in|into|als|ist|comme|como|come|это|как"
    r"|\(|that's) ?(?:[^\W\d]{1,12} ){0,3}| ?(?:是|が|を|作为)[^\W\d]{0,8})\Z"
)
_PAIR = lazy(
    r"(?:as \S{2,64}+ (?:with|using) |[\"'`(]?\w[^\s/:]{1,64}+(?: [/|&+] | ?/|:(?!//)| (?:and|und|et|y|e) |(?<=,) ))"
    r"[\"'`]?([^\s\"'`/]{6,128}+)(?!/)"
)
_DIGITS = lazy(
    r"(?: (?:for|of|on)(?: \w++){1,4}?(?= is\b|:))?(?: (?:code|number|is|for|the|my|\w+(?= is\b)))*+ ?[:=]? ?"
    r"(\d{3,8}(?:[ -]\d{3,4})?)\b(?![.,-]\d)"
)
_KINDS_OF_CODE = tuple(kind + " " for kind in WORDS["kind of code"])
_KINDS_OF_KEY = lazy(r"(?:api|access|secret|private|auth|licen[sc]e|signing|encryption|master|wi-?fi|client)[ -]\Z")
_STRING_IN_CODE = lazy(r"(?:^|[(\[{:=,][bfru]?)'([^']*+)'(?=[)\]},:.]|$)")
_GROUPS = lazy(r"\d{4,6}+(?:-\d{4,6}+){3,}+")
_IDENTIFIER = lazy(r"[a-z]++\d{0,3}+(?:_[a-z]++\d{0,3}+)++")
_NEXT_WORD = lazy(r" ([a-z]++)(?![!-&(-+/-9;->@-~])")
_LAST_WORD = lazy(r"([^\W\d_]++)\W{1,3}\Z")
_OPTION = lazy(r" --?[A-Za-z][\w-]*+[ =]\S*+\Z")
_HANDS_OVER = lazy(rf"(?:\b(?:{_COPULAS}|as|use|try|with)|[-:：=>—–→,(是为為はが])[\s\"'`*]*+\Z")
_GRAMMAR, _STATES = WORDS["grammar"], WORDS["state"]
_INFLECTED = ("ed", "ing", "ly", "able", "ible", "ive", "ent", "ous")


def _find(text: Text) -> Iterator[Span]:
    for start, end, kind in _mentions(text):
        if span := beside(text, start, end, kind):
            yield span


def beside(text: Text, start: int, end: int, kind: Word) -> Span | None:
    """The secret that belongs to the word between these places."""
    if kind is Word.CODE:
        return _digits(text, start, end)
    if kind is not Word.PASSWORD and not _ODD.search(text.raw, max(0, start - 80), end + REACH):
        return None
    stop = _SENTENCE_END.search(text.raw, end, end + REACH)
    reach = stop.start() + 1 if stop else end + REACH
    if kind is Word.LOGIN:
        span = _pair(text.raw, end, reach)
    else:
        span = _stated(text, start, end, kind) or _near(text, start, end, reach, kind) or _before(text, start, kind)
    return None if span and text.is_name(text.raw[span[0] : span[1]]) else span


def _mentions(text: Text) -> Iterator[tuple[int, int, Word]]:
    for cue in _PHRASES.keys() & text.cues:
        for phrase, kind, whole in _PHRASES[cue]:
            if whole:
                yield from ((*match.span(), kind) for match in _mention(phrase, kind).finditer(text.lowered))
            else:
                yield from ((at, at + len(phrase), kind) for at in places(text.lowered, phrase))


@cache
def _mention(phrase: str, kind: Word) -> re.Pattern[str]:
    """As a word of a sentence, and no part of a name or a path. It starts with the phrase, which is found fastest."""
    sequel = {Word.LOGIN: r"(?=[^\n]{0,80}?(?:[/:|d]|[,&+hgtye] ) ?\S{6})", Word.CODE: r"(?=[^\n\d]{0,40}+\d{3})"}.get(
        kind, ""
    )
    sequel += rf"(?!(?<=  {phrase})\n)"  # Indented and alone, it is a statement such as `pass`.
    return lazy(rf"{phrase}(?<![!#-&)+,.0-~]{phrase})(?:(?![!-&()+\--9;-~])|(?=[.!?](?!\S))){sequel}")


def _stated(text: Text, start: int, end: int, kind: Word) -> Span | None:
    """Plain words, where the sentence says that they are the password."""
    raw = text.raw
    if kind is not Word.PASSWORD or not (link := _LINK.match(raw, end)):
        return None
    if quoted := _QUOTATION.match(raw, link.end()):
        value = quoted[1]
        code = is_stand_in(value) or is_code(value) or is_path(value) or value[0] in " ,)" or value.isupper()
        return None if code or value.lower() in _STATES or raw[start - 1 : start] in ("'", '"') else quoted.span(1)
    plain = _PLAIN.match(raw, link.end(), link.end() + REACH)
    if not plain or is_stand_in(plain[1]) or is_path(plain[1]) or is_code(plain[1]):
        return None
    words = plain[1].lower().split()
    if not link["verb"] and raw[start:end].isascii() and not link["of"] and len(words) < 3:
        return None  # An assignment, or a type in code.
    if (
        len(plain[1]) < 4
        or (len(words) > 1 and (len(words) == 2 or any(map(str.isdigit, words))))
        or not _GRAMMAR.isdisjoint(words)
        or not (plain[1].isascii() or " " in plain[1] or not link["verb"])
    ):
        return None
    described = any(map(describes, words)) if len(words) < 3 else words[0].endswith(_INFLECTED)
    return None if described or is_technical(plain[1]) else plain.span(1)


def describes(word: str) -> bool:
    """Whether a plain word says what a password is like, and not what it is."""
    return word.rpartition("-")[2] in _STATES or word.endswith(_INFLECTED)


def _near(text: Text, start: int, end: int, reach: int, kind: Word) -> Span | None:
    raw = text.raw
    for token in _CANDIDATE.finditer(raw, end, reach + 400 if raw[reach - 1 : reach].strip() else reach):
        if token.start() >= reach or len(raw[end : token.start()].split()) > NEAR_WORDS:
            break
        first, last = _unwrapped(token)
        value, between = raw[first:last], raw[end:first]
        if not _fits(text, start, end, kind, value, between) or _is_something_else(text, start, end, value, between):
            continue
        if _is_in_code(text, token, kind, value, between) or _is_an_operand(between, value) or text.is_name(value):
            continue
        if (pair := _PAIR.fullmatch(value)) and value[: pair.start(1) - 1].isalpha():
            first += pair.start(1)
        return first, last
    return None


def _fits(text: Text, start: int, end: int, kind: Word, value: str, between: str) -> bool:
    """The less the sentence says that this is the secret, the more it has to look like one."""
    if not (value.isdigit() or looks_made_up(value) or _GROUPS.fullmatch(value)):
        return False
    word, adjacent = text.lowered[start:end], not between.strip(" \"'`*")
    stated = adjacent or bool(_LINK.fullmatch(between.rstrip("\"'`")))
    if value.isdigit():
        return kind is Word.PASSWORD and (stated or between.endswith(", is "))
    if _GROUPS.fullmatch(value):
        return stated
    stated |= len(value) >= 32 and word != "key" and between.endswith(": ")
    if may_be_commit(value) and not (stated and not (word in ("pass", "keys") and between[:1] == " ")):
        return False
    named = not word.startswith("key") or _KINDS_OF_KEY.search(text.lowered, max(0, start - 12), start)
    if is_public_key_name(value) and not named:
        return False
    if holds_id(value):
        return stated and bool(named)
    if looks_random(value) or (kind is Word.PASSWORD and looks_chosen(value)):
        return stated or value[0] != "@"
    if kind is Word.PASSWORD:  # The operand of `passwd` is a user.
        return word != "passwd" if adjacent else stated or " " not in between.strip() or _hands_over(between)
    if is_slug(value.lower() if value.istitle() else value) and word != "pass" and (adjacent or word != "secret"):
        return False
    said = stated or (looks_chosen(value) and has_sign(value) and _hands_over(between))
    return said and len(value) >= 8 and bool(named) and not text.raw.startswith("PASS", start)


def _hands_over(between: str) -> bool:
    return bool(_HANDS_OVER.search(between[-24:]))


def _is_something_else(text: Text, start: int, end: int, value: str, between: str) -> bool:
    """The sentence is about a token's address, say, or it gives the value as a commit or a place."""
    if _last_word(between) in WORDS["names another"]:
        return True
    after = _NEXT_WORD.match(text.lowered, end)
    before = text.lowered[max(0, start - 16) : start].rstrip(" -").rpartition(" ")[2]
    return is_modified(before, text.lowered[start:end], after[1] if after else "") and not has_sign(value)


def _is_an_operand(between: str, value: str) -> bool:
    """On a command line, a value belongs to the option before it."""
    return bool(_OPTION.search(between)) and not looks_chosen(value) and not (len(value) > 12 and looks_random(value))


def _last_word(text: str) -> str:
    return last[1].lower() if (last := _LAST_WORD.search(text[-16:])) else ""


def _is_in_code(text: Text, token: re.Match[str], kind: Word, value: str, between: str) -> bool:
    """Whether a word that looks made up is only a piece of the code that it stands in."""
    if "'" in value and (strings := _STRING_IN_CODE.findall(token[0])):
        return not any(map(looks_made_up, strings))
    if kind is Word.PASSWORD or between != " " or not _IDENTIFIER.fullmatch(token[0].rstrip(".,")):
        return False
    # In indented text, a name after a word such as "pass" or "key" is that of a parameter or a field.
    around = text.raw[max(0, token.start() - REACH) : token.end() + REACH]
    return ("    " in around or "\t" in around) and not looks_random(value)


def _unwrapped(token: re.Match[str]) -> Span:
    word = token[0]
    bare = word.lstrip("([*_\"'`:=")
    first = token.start() + len(word) - len(bare)
    return first, first + len(bare.removesuffix("'>").rstrip(")]*_\"'`.,;:?"))


def _before(text: Text, start: int, kind: Word) -> Span | None:
    lead = text.raw[text.line_start(start, 120) : start]
    if lead.replace(" ", "").isalpha() and lead.isascii():
        return None
    match = _BEFORE.search(text.raw, start - len(lead), start)
    if not match or not looks_made_up(match[1]) or may_be_commit(match[1]):
        return None
    return match.span(1) if kind is Word.PASSWORD or looks_random(match[1]) else None


def _pair(raw: str, end: int, reach: int) -> Span | None:
    """A name and a password, as in `admin / hunter2`."""
    for number, token in enumerate(_TOKEN.finditer(raw, end, reach)):
        if number > NEAR_WORDS // 2:
            break
        if pair := _PAIR.match(raw, token.start(), reach + 128):
            value = pair[1].rstrip(".,;)")
            apart = raw[pair.start(1) - 1] in " \"'`"
            if (
                looks_made_up(value)
                and not may_be_commit(value)
                and (", " not in pair[0] or (has_sign(value) and looks_chosen(value)))
                and (apart or not is_path(pair[0]) or not value.islower())
            ):
                return pair.start(1), pair.start(1) + len(value)
    return None


def _digits(text: Text, start: int, end: int) -> Span | None:
    if text.lowered.startswith("code", start) and not text.lowered.endswith(_KINDS_OF_CODE, 0, start):
        return None
    match = _DIGITS.match(text.lowered, end, end + REACH)
    return match.span(1) if match else None


FINDERS = (Finder(_find, frozenset(_PHRASES)),)
