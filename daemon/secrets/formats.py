"""Secrets in a format's fixed place: URLs, connection strings, headers, SQL, calls that log in, and tables."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from context_graph.daemon.secrets.names import Secrecy, secrecy
from context_graph.daemon.secrets.text import Span, Text
from context_graph.daemon.secrets.values import is_stand_in, looks_made_up, looks_random


class Format(NamedTuple):
    """The pattern is matched where a hint stands. Its last group is the secret, if that passes the test."""

    hints: tuple[str, ...]  # In lower case. One of letters alone has to be a whole word.
    pattern: str
    test: Callable[[str], bool] = lambda value: not is_stand_in(value)


_SQL_TEXT = r"\\?[\"']((?:[^\n\"'\\]|''|\\(?![\"'])){1,256}+)\\?[\"']"
_ARGUMENT = r"\\?[\"']([^\s\"'\\]{1,200}+)\\?[\"']"
_FORMATS = (
    Format(
        ("://",),
        r"://(?:[^\s:/\"']{0,128}+:(?!\d{1,5}[/?]|\d{1,5}\b[^@]*+$)([^\s\"']{1,256})"
        r"|([\w-]{20,256}+))@(?=[\w\[$({/<-])",
    ),
    Format(("jdbc",), r"jdbc:oracle:\w+:\w{1,64}/([^\s@]{1,128}+)@"),
    Format(("webhooks", "webhook", "webhookb"), r"webhook\w{0,2}/(?:[\w@-]{1,80}+/){0,3}([\w-]{20,}+)", looks_random),
    Format(("bearer",), r"bearer ((?=[a-z._~+/-]{0,40}[\d=]|[\w.~+/-]{24})[\w.~+/=|-]{8,}+)"),
    Format(("basic",), r"basic ([a-z\d+/]{12,}+={0,2})", looks_random),
    Format(
        ("authorization",),
        r"authorization\\?[\"']?\]? {0,2}[:=,] {0,2}\\?[\"']?"
        r"(?:(?:bearer|basic|token|digest|negotiate|api-?key|bot|key|ssws|oauth|splunk) |(?=[a-z_.-]{0,40}\d))"
        r"([\w.~+/=:|-]{6,}+)",
    ),
    Format(("cookie",), r"cookie\\?[\"']?: \\?[\"']?([\w.-]{1,64}+=[^\r\n\"']++)"),
    Format(("sig", "signature"), r"sig(?:nature)?=([\w%+/=-]{20,}+)"),
    Format(("sessionid", "jsessionid", "phpsessid", "sid"), r"(?-i:[a-z]++|[A-Z]++)=([\w%+/=.:-]{16,}+)", looks_random),
    Format(
        ("identified",), rf"identified (?:with \w{{1,32}} )?(?:by|as) (?:password )?(?:{_SQL_TEXT}|([^\s;]++)(?=;))"
    ),
    Format(("identified",), r"identified by ([^\s;\"']++)", looks_made_up),
    Format(("password",), rf"password(?<![\"'`]password)(?: for \S{{1,80}} =)?(?: |\()[EN]?{_SQL_TEXT}(?!\w)"),
    Format(("machine", "default"), r"\w++\s++(?:\S{1,128}+\s++)?login\s++\S{1,128}+\s++password\s++([^\s\"']++)"),
    Format(("secret", "password"), r"\w++ [05789] ([^\s\"']{6,}+)", looks_made_up),  # A router's configuration.
    Format(("auth",), r"(?-i:AUTH) (?:\w{1,32}+ )?([^\s\"']++)", looks_made_up),  # Redis.
    Format(("key",), r"key[-_]data\"?: \"?([\w+/=]{8,}+)"),
    Format(
        ("seed", "recovery", "mnemonic"),
        r"\w++(?: phrase| words)?(?: is)?[:=]? [\"']?((?:[a-z]{3,8}+ ){11,23}[a-z]{3,8}+)",
        lambda words: not {"the", "and", "for", "with", "from"} & set(words.split()),
    ),
)
_COMPILED = [(each.hints, re.compile(each.pattern, re.IGNORECASE | re.MULTILINE), each.test) for each in _FORMATS]
_BY_WORD = {
    word.encode(): [(pattern, test) for hints, pattern, test in _COMPILED if word in hints]
    for word in {hint for each in _FORMATS for hint in each.hints}
}
_HINT_WORDS = frozenset(_BY_WORD)

_BEFORE_AT = re.compile(r"(?<![\w:/.@-])[\w.-]{1,64}+:([^\s\"'/][^\s\"']{0,127})@\Z")
_HOST = re.compile(r"(?P<driver>(?:tcp|unix)\()|[a-z][\w.-]*+:\d|[\w-]++\.[a-z\d][\w.-]*+|localhost")
_PORT = re.compile(r":(?:\d{4,5}|\*):[\w*-]{1,64}+:[A-Za-z*][\w*.-]{0,63}+:([^\s\"']++)(?=$|[\r\n\"']| >)")
_HASH = re.compile(r"\$(?:2[aby]|argon2i?d?|apr1|[156y])\$[\w$./+=,]{20,}+")
_LOGS_IN = ("login", "auth", "credential", "connect", "signin", "sign_in")
_LAST_ARGUMENT = re.compile(rf"\w{{0,32}}+ ?=? ?[(\[]\s*+(?:[^\s,()]{{1,120}}+, ?){{1,3}}?{_ARGUMENT}(?=[,)\]])")
_INSERT = re.compile(r"(?i)insert into \S{1,80}? ?\(([^()]{1,600}+)\)\s++values\s*+")
_ROW = re.compile(r"[\s,]*+\(((?:'[^']{0,400}+'|\([^()]{0,400}+\)|[^()']){1,2000}+)\)")
_SQL_CELL = re.compile(r"(?:'[^']*+'|\([^()]*+\)|[^,'(])++")
_SQL_STRING = re.compile(r"'([^']++)'")
_COLUMN = re.compile(r"[\w -]{1,32}")


def find(text: Text) -> Iterator[Span]:
    raw = text.raw
    for hint in (b"://", *_HINT_WORDS & text.words):
        done = 0
        for at in text.places(hint.decode()):
            for pattern, test in _BY_WORD[hint] if at >= done else ():
                if (match := pattern.match(raw, at)) and test(match[match.lastindex or 0]):
                    yield match.span(match.lastindex or 0)
                    done = match.end()
    if "@" in raw:
        yield from _before_hosts(text)
    yield from (match.span(1) for match in _PORT.finditer(raw) if not is_stand_in(match[1]))
    if "$" in raw:
        yield from (match.span() for match in _HASH.finditer(raw))
    if "(" in raw or "[" in raw:
        yield from _login_arguments(text)
    if b"insert" in text.words:
        yield from _inserted(raw)
    if not text.words.isdisjoint((b"password", b"passwd", b"secret")):
        yield from _columns(text)


def _before_hosts(text: Text) -> Iterator[Span]:
    """`user:password@host` with no scheme."""
    for at in text.places("@"):
        if (host := _HOST.match(text.raw, at + 1, at + 80)) and ":" in text.raw[max(0, at - 128) : at]:
            match = _BEFORE_AT.search(text.raw, text.line_start(at, 200), at + 1)
            if match and not is_stand_in(match[1]) and (host["driver"] or looks_made_up(match[1])):
                yield match.span(1)


def _login_arguments(text: Text) -> Iterator[Span]:
    for hint in filter(text.vocabulary.__contains__, _LOGS_IN):
        for at in text.places(hint):
            if (match := _LAST_ARGUMENT.match(text.raw, at)) and looks_made_up(match[1]):
                yield match.span(1)


def _inserted(raw: str) -> Iterator[Span]:
    for insert in _INSERT.finditer(raw):
        secret = [secrecy(name.strip()) is Secrecy.SURE for name in insert[1].split(",")]
        at = insert.end()
        while any(secret) and (row := _ROW.match(raw, at)):
            for hidden, cell in zip(secret, _SQL_CELL.finditer(raw, *row.span(1)), strict=False):
                if hidden and (string := _SQL_STRING.search(raw, *cell.span())):
                    yield string.span(1)
            at = row.end()


def _columns(text: Text) -> Iterator[Span]:
    """The cells under a heading, in CSV or in a table as Markdown and database shells draw it."""
    raw, done = text.raw, 0
    for at in sorted([*text.places("passw"), *text.places("secret")]):
        if at < done:
            continue
        done = text.line_end(at, 200)
        heading = raw[text.line_start(at, 200) : done]
        bar = next((bar for bar in "|\t,;" if bar in heading), "")
        cells = [cell.strip(' "\r') for cell in heading.split(bar)] if bar else []
        if not all(_COLUMN.fullmatch(cell) for cell in cells if cell):
            continue
        columns = {number for number, cell in enumerate(cells) if secrecy(cell) is Secrecy.SURE}
        while columns and done < len(raw):
            start, end = done + 1, text.line_end(done + 1, 1000)
            row = raw[start:end].split(bar)
            if len(row) != len(cells) and raw[start:end].strip("-+=| "):
                break
            for number, cell in enumerate(row):
                value = cell.strip(' "`\r')
                if number in columns and " " not in value and looks_made_up(value):
                    yield start + cell.index(value), start + cell.index(value) + len(value)
                start += len(cell) + 1
            done = end
