"""Secrets in a format's fixed place: URLs, connection strings, headers, SQL, calls that log in, and tables."""

import re
from collections.abc import Callable, Iterator

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import Finder
from context_graph.daemon.secrets.names import Secrecy, secrecy
from context_graph.daemon.secrets.text import Span, Text, places, word_set
from context_graph.daemon.secrets.values import is_stand_in, looks_made_up, looks_random, may_be_commit


class Format:
    """The last group of the pattern is the secret, if it passes the test. In the example, § stands for it.

    The pattern is matched wherever a hint stands, whatever the case. With no hints it is searched for, as it is.
    The hints are also the cues, unless rarer ones are given.
    """

    def __init__(
        self, example: str, hints: str, pattern: str, test: Callable[[str], bool] | None = None, cues: str = ""
    ) -> None:
        self.example = example
        self.cues = word_set(cues or hints)
        self._hints = word_set(hints)
        self._pattern = lazy(pattern, re.IGNORECASE | re.MULTILINE if hints else 0)
        self._test = test or (lambda value: not is_stand_in(value))

    def find(self, text: Text) -> Iterator[Span]:
        if not self._hints:
            for found in self._pattern.finditer(text.raw):
                if self._test(found[1]):
                    yield found.span(1)
            return
        for hint in self._hints & text.cues if self._hints == self.cues else self._hints:
            done = 0
            for at in places(text.lowered, hint.rstrip("*")):
                if (
                    at >= done
                    and (match := self._pattern.match(text.raw, at))
                    and self._test(match[match.lastindex or 0])
                ):
                    yield match.span(match.lastindex or 0)
                    done = match.end()


_SQL_TEXT = r"\\?[\"']((?:[^\n\"'\\]|''|\\(?![\"'])){1,256}+)\\?[\"']"
FORMATS = (
    Format(
        "postgres://bob:§@db/shop",
        "://",
        r"://(?:[^\s:/\"']{0,128}+:(?!\d{1,5}[/?]|\d{1,5}\b[^@]*+$)([^\s\"']{1,256})"
        r"|([\w-]{20,256}+))@(?=[\w\[$({/<-])",
        cues="@",
    ),
    Format("jdbc:oracle:thin:bob/§@db", "jdbc", r"jdbc:oracle:\w+:\w{1,64}/([^\s@]{1,128}+)@"),
    Format(
        "chat.test/webhooks/12/§",
        "webhooks webhook webhookb",
        r"webhook\w{0,2}/(?:[\w@-]{1,80}+/){0,3}([\w-]{20,}+)",
        looks_random,
    ),
    Format("Bearer §", "bearer", r"bearer ((?=[a-z._~+/-]{0,40}[\d=]|[\w.~+/-]{24})[\w.~+/=|-]{8,}+)"),
    Format("Basic §", "basic", r"basic ([a-z\d+/]{12,}+={0,2})", looks_random),
    Format(
        "Authorization: Bot §",
        "authorization",
        r"authorization\\?[\"']?\]? {0,2}[:=,] {0,2}\\?[\"']?"
        r"(?:(?:bearer|basic|token|digest|negotiate|api-?key|bot|key|ssws|oauth|splunk) |(?=[a-z_.-]{0,40}\d))"
        r"([\w.~+/=:|-]{6,}+)",
    ),
    Format("Cookie: visit=§", "cookie", r"cookie\\?[\"']?: \\?[\"']?([\w.-]{1,64}+=[^\r\n\"']++)"),
    Format("?sig=§", "sig signature", r"sig(?:nature)?=([\w%+/=-]{20,}+)"),
    Format("sid=§", "sessionid jsessionid phpsessid sid", r"(?-i:[a-z]++|[A-Z]++)=([\w%+/=.:-]{16,}+)", looks_random),
    Format(
        "IDENTIFIED BY '§'",
        "identified",
        rf"identified (?:with \w{{1,32}} )?(?:by|as) (?:password )?(?:{_SQL_TEXT}|([^\s;]++)(?=;))",
    ),
    Format("IDENTIFIED BY §", "identified", r"identified by ([^\s;\"']++)", looks_made_up),
    Format(
        "WITH PASSWORD '§'",
        "password",
        rf"password(?<![\"'`]password)(?: for \S{{1,80}} =)?(?: |\()[EN]?{_SQL_TEXT}(?!\w)",
    ),
    Format(
        "machine box login bob password §",
        "machine default",
        r"\w++\s++(?:\S{1,128}+\s++)?login\s++\S{1,128}+\s++password\s++([^\s\"']++)",
        cues="password",
    ),
    Format("enable secret 5 §", "secret password", r"\w++ [05789] ([^\s\"']{6,}+)", looks_made_up),
    Format("AUTH bob §", "", r"AUTH (?:\w{1,32}+ )?([^\s\"']++)", looks_made_up, cues="auth"),
    Format("client-key-data: §", "key", r"key[-_]data\"?: \"?([\w+/=]{8,}+)"),
    Format(
        "Seed phrase: §",
        "seed recovery mnemonic",
        r"\w++(?: phrase| words)?(?: is)?[:=]? [\"']?((?:[a-z]{3,8}+ ){11,23}[a-z]{3,8}+)",
        lambda words: not {"the", "and", "for", "with", "from"} & set(words.split()),
    ),
    Format(
        "smtp.login('bob', '§')",
        "login* auth* credential* connect* signin*",
        r"\w{0,32}+ ?=? ?[(\[]\s*+(?:[^\s,()]{1,120}+, ?){1,3}?\\?[\"']([^\s\"'\\]{1,200}+)\\?[\"'](?=[,)\]])",
        looks_made_up,
    ),
    Format(
        "db:5432:shop:bob:§",
        "",
        r":(?:\d{4,5}|\*):[\w*-]{1,64}+:[A-Za-z*][\w*.-]{0,63}+:([^\s\"']++)(?=$|[\r\n\"']| >)",
        cues=":",
    ),
    Format("bob:$6$§", "", r"(\$(?:2[aby]|argon2i?d?|apr1|[156y])\$[\w$./+=,]{20,}+)", bool, cues="$"),
    Format(
        "sync -u bob -p §",
        "",
        r"-(?<= -)(?:[uU]|-user(?:name)?)[ =]\S++ (?:[^\n|;&]{0,80}? )?-[pPw] ?[\"']?([^\s\"']++)",
        lambda value: looks_made_up(value) and not may_be_commit(value),
        cues="u user username",
    ),
    Format(
        "sqlplus bob/§@db",
        "",
        r"(?:sqlplus|expdp|impdp|rman|sqlldr)(?: -\w++| target)*+ [\"']?\w++/([^\s@\"']++)",
        cues="sqlplus expdp impdp rman sqlldr",
    ),
    Format(
        "xfreerdp /p:§",
        "",
        r"/(?<= /)(?:p|pass|rp):[\"']?([^\s\"']++)",
        lambda value: "=" not in value and looks_made_up(value),
        cues="p pass rp",
    ),
)

_BEFORE_AT = lazy(r"(?<![\w:/.@-])[\w.-]{1,64}+:([^\s\"'/][^\s\"']{0,127})@\Z")
_HOST = lazy(r"(?P<driver>(?:tcp|unix)\()|[a-z][\w.-]*+:\d|[\w-]++\.[a-z\d][\w.-]*+|localhost")
_INSERT = lazy(r"(?i)insert into \S{1,80}? ?\(([^()]{1,600}+)\)\s++values\s*+")
_ROW = lazy(r"[\s,]*+\(((?:'[^']{0,400}+'|\([^()]{0,400}+\)|[^()']){1,2000}+)\)")
_SQL_CELL = lazy(r"(?:'[^']*+'|\([^()]*+\)|[^,'(])++")
_SQL_STRING = lazy(r"'([^']++)'")
_COLUMN = lazy(r"[\w -]{1,32}")


def _before_hosts(text: Text) -> Iterator[Span]:
    """`user:password@host` with no scheme."""
    for at in places(text.raw, "@"):
        if (host := _HOST.match(text.raw, at + 1, at + 80)) and ":" in text.raw[max(0, at - 128) : at]:
            match = _BEFORE_AT.search(text.raw, text.line_start(at, 200), at + 1)
            if match and not is_stand_in(match[1]) and (host["driver"] or looks_made_up(match[1])):
                yield match.span(1)


def _inserted(text: Text) -> Iterator[Span]:
    raw = text.raw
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
    for at in text.places("passw", "secret"):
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


FINDERS = (
    *(Finder(each.find, each.cues) for each in FORMATS),
    Finder(_before_hosts, word_set("@")),
    Finder(_inserted, word_set("insert")),
    Finder(_columns, word_set("password passwd secret")),
)
