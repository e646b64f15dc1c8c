"""Secrets in a format's fixed place: URLs, connection strings, headers, SQL, calls that log in, and tables."""

import re
from collections.abc import Callable, Iterator

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import Finder
from context_graph.daemon.secrets.labels import label_in
from context_graph.daemon.secrets.names import Secrecy, secrecy
from context_graph.daemon.secrets.text import Span, Text, places, word_set
from context_graph.daemon.secrets.values import (
    holds_id,
    is_slug,
    is_stand_in,
    looks_chosen,
    looks_made_up,
    looks_random,
    may_be_commit,
)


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


def _is_session(value: str) -> bool:
    return looks_random(value) or (len(value) >= 16 and looks_made_up(value) and not is_slug(value))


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
    Format(
        "hooks.chat.test/T1/§", "hook hooks", r"hooks?\.[\w.-]{1,80}+/(?:[\w-]{1,80}+/){0,4}([\w-]{20,}+)", looks_random
    ),
    Format("rtmp://live.test/app/§", "rtmp rtmps", r"rtmps?://[\w.:-]++/[\w-]++/([\w-]{16,}+)", looks_random),
    Format("snmp-server community §", "community", r"community(?<=server community) ([^\s\"']++)", looks_made_up),
    Format("redis.auth('§')", "auth bcrypt", r"(?:auth|bcrypt\.\w{1,20}+)\(b?[\"']([^\s\"']++)[\"']", looks_chosen),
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
    Format("sid=§", "sessionid jsessionid phpsessid sid", r"(?-i:[a-z]++|[A-Z]++)=([\w%+/=.:-]{16,}+)", _is_session),
    Format(
        "cookies={'session': '§'}",
        "sess sid remember",
        r"(?:sess|sid\b|remember)\w{0,24}+[\"']?\]?(?:, ?[\"']?value[\"']?)?(?: ?[=:,] ?|\t)[\"']?([\w%+/=.:-]{16,}+)",
        lambda value: _is_session(value) and not holds_id(value),
        cues="cookie*",
    ),
    Format(
        "curl -b 'visit=§'",
        "-b --cookie",
        r"[a-z-]++[ =][\"']?[\w.-]{1,64}+=((?:; ?|[^\s\"';])++)",
        lambda cookies: any(map(_is_session, re.split("[=;]", cookies))),
        cues="curl",
    ),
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
        r"\w++(?: phrase| words)?(?: (?:for|of) [^\n:]{1,40}+(?=:))?(?: is)?[:=]? [\"']?"
        r"((?:[a-z]{3,8}+ ){11,23}[a-z]{3,8}+)",
        lambda words: not {"the", "and", "for", "with", "from"} & set(words.split()),
    ),
    Format(
        "db:5432:shop:bob:§",
        "",
        r":(?:\d{4,5}|\*):[\w*-]{1,64}+:[A-Za-z*][\w*.-]{0,63}+:([^\s\"']++)(?=$|[\r\n\"']| >)",
        cues=":",
    ),
    Format("bob:$6$§", "", r"(\$(?:2[aby]|argon2i?d?|apr1|[156y])\$[\w$./+=,]{20,}+)", bool, cues="$"),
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
_HOST = lazy(r"(?P<driver>(?:tcp|unix|)\()|[a-z][\w.-]*+:\d|[\w-]++\.[a-z\d][\w.-]*+|localhost")
_INSERT = lazy(r"(?i)insert into \S{1,80}? ?\(([^()]{1,600}+)\)\s++values\s*+")
_ROW = lazy(r"[\s,]*+\(((?:'[^']{0,400}+'|\([^()]{0,400}+\)|[^()']){1,2000}+)\)")
_SQL_CELL = lazy(r"(?:'[^']*+'|\([^()]*+\)|[^,'(])++")
_SQL_STRING = lazy(r"'([^']++)'")
_COLUMN = lazy(r"[\w -]{1,32}")
_BAR = lazy(r"[|\t,;]|(?<=\S)  ")
_CELLS = {bar: lazy(rf"(?:^|(?<=[{bar}]))[^{bar}]*+") for bar in "|\t,;"} | {"  ": lazy(r"\S++(?: \S++)*+")}
# A call that logs in, makes an account or signs, or whose result is given such a name.
_LOGS_IN = word_set(
    "login* auth* credential* connect* signin* client* mysql* pdo hmac* sign user superuser* createuser*"
)
_CALL = lazy(r"\w{1,40}+(?: ?:?= ?(?:new |await )?[\w.]{0,40}+)?[(\[]((?:[^()\[\]]|\([^()]{0,80}+\)){8,400}+)")
_LITERAL = lazy(r"(?:^|,)\s*+b?\\?([\"'])([^\s\"'\\]{6,200}+)\\?\1(?=\s*+(?:,|$))")
_BOT = lazy(r"\d{8,12}+:AA[\w-]{30,}+")
_MARGIN = r"(?: *+\d++[→\t])?+"  # A line's number.
_MANIFESTS = lazy(rf"(?m)^{_MARGIN}(?:---|- apiVersion)|\Z")
_IS_SECRET = lazy(rf'(?m)^{_MARGIN}( *+)"?kind"?: "?Secret\b')
_DATA = lazy(rf'(?m)^{_MARGIN}( *+)"?(?:data|stringData)"?:[ {{]*+\r?((?:\n{_MARGIN}\1 [^\n]*+)++)')
_ENTRY = lazy(rf"\n{_MARGIN} ++(?:\"?[\w.-]++\"?: ++)?+[\"']?([^\s\"'#|>][^\r\n\"']*+)")


def _of_bots(text: Text) -> Iterator[Span]:
    """Telegram's token starts with the bot's number."""
    for at in places(text.raw, ":AA"):
        if token := _BOT.search(text.raw, max(0, at - 12), at + 80):
            yield token.span()


def _in_manifests(text: Text) -> Iterator[Span]:
    """The data of a Kubernetes Secret, whatever its keys are called."""
    raw, start = text.raw, 0
    if "kind" not in raw or "Secret" not in raw:
        return
    for edge in _MANIFESTS.finditer(raw):
        kind = _IS_SECRET.search(raw, start, edge.start())
        for data in _DATA.finditer(raw, start, edge.start()) if kind else ():
            if kind and data[1] == kind[1]:
                yield from (each.span(1) for each in _ENTRY.finditer(raw, *data.span(2)) if not is_stand_in(each[1]))
        start = edge.end()


def _before_hosts(text: Text) -> Iterator[Span]:
    """`user:password@host` with no scheme."""
    for at in places(text.raw, "@"):
        if (host := _HOST.match(text.raw, at + 1, at + 80)) and ":" in text.raw[max(0, at - 128) : at]:
            match = _BEFORE_AT.search(text.raw, text.line_start(at, 200), at + 1)
            if match and not is_stand_in(match[1]) and (host["driver"] or looks_made_up(match[1])):
                yield match.span(1)


def _in_calls(text: Text) -> Iterator[Span]:
    """The first argument is a user or a host, unless it is generated."""
    for hint in _LOGS_IN & text.cues:
        for at in places(text.lowered, hint.rstrip("*")):
            call = _CALL.match(text.raw, at)
            for literal in _LITERAL.finditer(call[1]) if call else ():
                value, later = literal[2], literal[0][0] == ","
                if len(value) >= 20 and looks_random(value):
                    secret = later or not (hint == "user" or holds_id(value) or may_be_commit(value))
                else:
                    secret = later and not is_slug(value) and not text.is_name(value)
                if call and secret and looks_made_up(value):
                    yield call.start(1) + literal.start(2), call.start(1) + literal.end(2)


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
    """The cells under a heading, in CSV or in a table as Markdown, database shells and other programs draw it."""
    raw, done = text.raw, 0
    for at in text.places("passw", "secret", "token", "api_key", "api key"):
        if at < done:
            continue
        done = text.line_end(at, 200)
        heading = raw[text.line_start(at, 200) : done]
        if not (bar := _BAR.search(heading)):
            continue
        cells = _CELLS["|" if "|" in heading else bar[0]]
        names = [name.strip(' "\r') for name in cells.findall(heading)]
        if not all(_COLUMN.fullmatch(name) for name in names if name):
            continue
        labels = [label_in(name) for name in names]
        columns = {number: label for number, label in enumerate(labels) if label and not (label.rest or label.vague)}
        while columns and done < len(raw):
            start, end = done + 1, text.line_end(done + 1, 1000)
            row = [*cells.finditer(raw[start:end])]
            if len(row) != len(names) and raw[start:end].strip("-+=| "):
                break
            for number, cell in enumerate(row):
                value = cell[0].strip(' "`\r')
                if number not in columns or " " in value or not looks_made_up(value) or text.is_name(value):
                    continue
                if columns[number].password or looks_random(value) or looks_chosen(value):
                    first = start + cell.start() + cell[0].index(value)
                    yield first, first + len(value)
            done = end


FINDERS = (
    *(Finder(each.find, each.cues) for each in FORMATS),
    Finder(_before_hosts, word_set("@")),
    Finder(_of_bots, word_set("aa*")),
    Finder(_in_manifests, word_set("secret")),
    Finder(_inserted, word_set("insert")),
    Finder(_columns, word_set("password passwd secret token api")),
    Finder(_in_calls, _LOGS_IN),
)
