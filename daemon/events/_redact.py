"""Secrets out, before anything is stored, logged or shown.

Each finder yields the spans of one kind of secret, and the spans are replaced together. This runs on every
payload, so a pattern is tried only where a plain substring search says that it could match. Every built-in
pattern either consumes what it scans or scans a bounded stretch, which keeps the whole linear.
"""

import re
from collections.abc import Iterator, Sequence

MARK = "[REDACTED]"
MAX_PASSES = 6

Span = tuple[int, int]

# Key shapes are sought only inside long unbroken runs, which most output has few of.
_RUN_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_RUN_TABLE = bytes(ord("a") if byte in _RUN_BYTES else ord(" ") for byte in range(256))
_LONG_RUN = re.compile(b"a" * 16 + b"a*")  # Spelt out, because a literal start is searched for much faster.
_KEY_SHAPES = (
    r"sk-(?:ant|proj|or|svcacct|admin)-[\w-]{8,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{8,}|whsec_[\w+/=]{16,}",  # Stripe
    r"gh[pousr]_[A-Za-z0-9]{12,}|github_pat_\w{12,}|gl(?:pat|rt|dt|ptt)-[\w-]{12,}",  # GitHub, GitLab
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{12,}",  # AWS
    r"AIza[\w-]{16,}|GOCSPX-[\w-]{16,}|ya29\.[\w.-]{20,}",  # Google
    r"xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",  # Slack
    r"(?:npm|hf|gsk|r8|shpat|shpss|lin_api|dop_v1|sbp|ntn)_[A-Za-z0-9]{24,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{24,}|pypi-Ag[\w-]{16,}|dckr_pat_[\w-]{16,}|dapi[0-9a-f]{32,}",
    r"SG\.[\w-]{16,}(?:\.[\w-]+)?|hv[sb]\.[\w-]{24,}|AGE-SECRET-KEY-1\w{16,}",  # SendGrid, Vault, age
    r"eyJ[\w-]{13,}(?:\.[\w-]+){0,4}",  # JSON web tokens
)
# These are unmistakable even in the middle of a word.
_PLAIN_KEYS = (
    r"sk-(?:ant-[a-z]{3,5}\d\d|proj)-[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{20,}|glpat-[\w-]{20,}"
    r"|AKIA[A-Z0-9]{16,}|AIza[\w-]{30,}|xox[abeprs]-\d[\w-]{10,}|[sr]k_live_[A-Za-z0-9]{20,}"
)
# In JSON that is quoted as text, a key can follow the letter of an escape such as \n.
_KEY = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:" + "|".join(_KEY_SHAPES) + ")|" + _PLAIN_KEYS, re.ASCII)
_KEY_HINTS = (  # Every shape holds one of these.
    *("sk-", "k_live", "k_test", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "pat-", "glrt", "gldt"),
    *("glptt", "IA", "ACCA", "AIza", "GOCSPX", "ya29", "xox", "xapp", "slack", "npm_", "hf_", "gsk_", "r8_", "shp"),
    *("lin_api", "dop_v1", "sbp_", "ntn_", "xai-", "pplx", "pypi-", "dapi", "SG.", "hvs.", "hvb.", "AGE-", "eyJ"),
)
_LONGEST_LEAD = 56  # How far before its long run a key can begin, as in a Slack webhook.

_PEM_GAP = r"(?:\\[nr]|[\s\"',+]|\d{1,6}[→\t]){0,24}+"
_PEM_EDGE = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_PEM = re.compile(
    rf"-----BEGIN{_PEM_EDGE}(?:(?:(?!-----).)*+-----END{_PEM_EDGE}"
    rf"|(?:{_PEM_GAP}[A-Za-z0-9+/=]{{16,}}+)*+(?:{_PEM_GAP}[A-Za-z0-9+/=]++\s*+\Z)?)"
    rf"|[A-Za-z0-9+/=]{{40,}}+(?:{_PEM_GAP}[A-Za-z0-9+/=]{{1,39}}+(?={_PEM_GAP}-----END))?",
    re.DOTALL,
)

# A substring of the lowered text, and a pattern that is matched where it stands. Its group is the secret.
_PLACES = (
    ("://", re.compile(r"://(?:[^\s:/@\"']{0,128}+:(?!\d{1,5}[/?]|\$)([^\s/\"']{1,256})|([\w-]{20,256}+))@")),
    ("bearer ", re.compile(r"(?i)bearer ((?=[a-z._~+/-]{0,40}[\d=]|[\w.~+/-]{24})[\w.~+/=-]{8,}+)")),
    ("curl ", re.compile(r"curl (?:[^\n|;]{0,200}? )?(?:-u ?|--user[ =])[\"']?[^\s:]{0,64}+:(?!\$)([^\s\"']++)")),
    ("mysql", re.compile(r"mysql\w{0,8} (?:[^\n|;]{0,200}? )?-p[\"']?(?!\$)([^\s\"']++)")),
    ("sshpass ", re.compile(r"sshpass -p ?[\"']?(?!\$)([^\s\"']++)")),
    ("sig", re.compile(r"(?i)sig(?:nature)?=([\w%+/=-]{20,}+)")),
)
_HEADER = re.compile(
    r"(?i)(?:authorization\\?[\"']?\]? {0,2}[:=] {0,2}\\?[\"']?(?:(?:bearer|basic|token|digest|negotiate|apikey) "
    r"|(?=[a-z_.-]{0,40}\d))([\w.~+/=:-]{4,}+)|cookie: ([\w.-]{1,64}+=[^\r\n\"']++))"
)

_NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie")
_NAME_START = re.compile(r"[\w-]*+", re.ASCII)  # Matched on the reversed text before a hint.
_ASSIGNMENT = re.compile(
    r"(?P<name>[\w-]{1,48}+)(?:\\?[\"']\]?)?"
    r"(?P<sign>(?:: ?&?[A-Za-z]{3,12} =|[ \t]{0,24}+(?::=|=>|\?=|=(?!=)|:(?!:))| is(?= )|>|(?= [^\s=:-]))[ \t]{0,24}+)"
    r"(?:[bru]?(?P<quote>\\?[\"']|`))?",
    re.ASCII,
)
_QUOTED = {
    '"': re.compile(r'(?:\\.|[^"\n])*+'),
    "'": re.compile(r"(?:\\.|[^'\n])*+"),
    "`": re.compile(r"[^`\n]*+"),
    '\\"': re.compile(r'(?:\\[^"]|[^\\\n])*+'),
    "\\'": re.compile(r"(?:\\[^']|[^\\\n])*+"),
}
_BARE = re.compile(r"(?:[^\s\"'`&<\\]|&(?!&|\w{1,32}=))*+")
_JUDGED = 200  # A value is judged by this much of its start.
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(r"(?:password|passwd|passphrase|secret|token|credentials?|apikey|secretkey|accesskey)$")
_KINDS_OF_KEY = re.compile(r"api|access|secret|private|signing|encryption|master|licen[sc]e|auth|account|client|app")
_ABOUT_A_SECRET = re.compile(
    r"(?:file|path|dir|url|uri|name|id|type|kind|length|len|size|count|limit|usage|field|label|header|env|var|stdin"
    r"|error|ttl|expiry|at|in|endpoint|helper|prompt|required|enabled|info|stats|budget|index|list|str|html|timeout)s?"
)
_NO_VALUE = re.compile(
    r"\$[{(]|\$[A-Za-z_][\w:]*+(?:$|[/,;)}$])|[-?+]?\}|[\^~]\d+\.|\[\]|\{|%[s(]|<|\*{3}|\.{3}|\[REDACTED\]$"
    r"|(?i:none|null|nil|true|false|undefined|yes|no|str|string|int|bool|boolean|number|bytes|any|await|new|required"
    r"|include|omit|same-origin|read|write|inherit)\W*$"
)
_CODE = re.compile(
    r"[-!&*@:]?[A-Za-z_][\w.?:]*+[(\[]|[(\[|>]|@?[A-Za-z_]\w{0,23}+(?:\??\.[A-Za-z_]+)++\W*$"
    r"|[A-Za-z_]++[,;):]+$"
)
_RANDOM = re.compile(r"(?=.{8})(?=.*[A-Za-z]).*\d|[A-Za-z+/=]{24}")


class Redactor:
    """Replaces secrets in a text with MARK. `patterns` are the user's own regular expressions."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [_compile(pattern) for pattern in patterns]

    def __call__(self, text: str) -> str:
        # Taking one secret out can uncover the edge of another, so go on until nothing changes.
        for _ in range(MAX_PASSES):
            lowered = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
            spans = [*_keys(text), *_private_keys(text), *_placed(text, lowered), *_named(text, lowered)]
            for pattern in self._patterns:
                spans += [match.span() for match in pattern.finditer(text) if match[0]]
            if not spans or (cleaned := _replace(text, spans)) == text:
                return text
            text = cleaned
        return MARK


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"the redaction pattern '{pattern}' is not a regular expression: {error}") from None


def _replace(text: str, spans: list[Span]) -> str:
    """Spans that touch each other or an earlier MARK become one MARK."""
    spans += [match.span() for match in re.finditer(re.escape(MARK), text)]
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += (text[done:start], MARK)
        done = max(done, end)
    return "".join(parts) + text[done:]


def _keys(text: str) -> Iterator[Span]:
    runs = text.encode("ascii", "replace").translate(_RUN_TABLE)
    stretches: list[Span] = []
    end = 0
    for run in _LONG_RUN.finditer(runs):
        start = run.start()
        lead = max(end, start - _LONGEST_LEAD) if text[start - 1 : start] in "./" else start
        end = run.end()
        stretches.append((lead, end))
    suspect = " ".join({text[lead:end] for lead, end in stretches})
    if not suspect or not (hints := list(filter(suspect.__contains__, _KEY_HINTS))):
        return
    done = 0
    for lead, end in stretches:
        if not any(map(text[lead:end].__contains__, hints)):
            continue
        while found := _KEY.search(text, max(lead, done), end):
            whole = _KEY.match(text, found.start()) or found  # It may go on past this run, as a web token does.
            yield whole.span()
            done = whole.end()


def _private_keys(text: str) -> Iterator[Span]:
    """Whole blocks, and beside the edge of one, any long run of base64: its other edge may have been cut off."""
    if "PRIVATE KEY" in text and re.search(_PEM_EDGE, text):
        yield from (match.span() for match in _PEM.finditer(text))


def _placed(text: str, lowered: str) -> Iterator[Span]:
    for hint, pattern in _PLACES:
        at = lowered.find(hint)
        while at >= 0:
            if match := pattern.match(text, at):
                yield match.span(match.lastindex or 0)
            at = lowered.find(hint, match.end() if match else at + 1)


def _named(text: str, lowered: str) -> Iterator[Span]:
    for hint in _NAME_HINTS:
        at = lowered.find(hint)
        while at >= 0:
            if hint in ("auth", "cookie") and (header := _HEADER.match(text, at)):
                span: Span | None = header.span(header.lastindex or 0)
            else:
                span = _assigned(text, at)
            if span:
                yield span
            at = lowered.find(hint, span[1] if span else at + 1)


def _assigned(text: str, at: int) -> Span | None:
    """The value that is given to the name around `at`, if both look secret."""
    match = _ASSIGNMENT.match(text, at)
    if not match:
        return None
    sign = match["sign"]
    if not sign.strip() and "--" not in text[max(0, at - 32) : at]:
        return None
    name = _run(_NAME_START, text[max(0, at - 32) : at][::-1], 0, 32)[::-1] + match["name"]
    if not sign.strip() and not name.startswith("--"):
        return None
    sure = _secrecy(name)
    if sure is None:
        return None
    start = match.end()
    pattern = _QUOTED.get(match["quote"], _BARE)
    value = _run(pattern, text, start, start + _JUDGED)
    if not value or _NO_VALUE.match(value):
        return None
    if sign.strip() in ("is", ">") or not sure:
        secret = bool(_RANDOM.match(value)) and " " not in value and not _CODE.match(value)
    elif match["quote"]:
        secret = value[0] not in " ,)"  # Else the quote closes a string, as in input("Password: ").
    else:
        secret = _is_literal(name, sign, value, text[start + len(value) : start + len(value) + 2])
    if not secret:
        return None
    value = _run(pattern, text, start, len(text))
    return start, start + len(value if match["quote"] else value.rstrip(",;)}") or value)


def _run(pattern: re.Pattern[str], text: str, start: int, end: int) -> str:
    match = pattern.match(text, start, end)
    return match[0] if match else ""


def _secrecy(name: str) -> bool | None:
    """True for a name that holds secrets, False for one that sometimes does, None for any other."""
    words = [word.lower() for word in _WORDS.findall(name)]
    if not words or _ABOUT_A_SECRET.fullmatch(words[-1]) or name in ("PWD", "PASS"):
        return None
    *before, last = words
    if last == "key":
        if before and _KINDS_OF_KEY.fullmatch(before[-1]):
            return True
        return False if before and name.isupper() else None
    if last in ("pass", "pwd", "auth"):
        return bool(before) and name.isupper()
    if last == "token":
        return name.isupper() or name.startswith("--") or bool(before and _KINDS_OF_KEY.fullmatch(before[-1]))
    if _SECRET_WORD.search(last):
        return True
    if any(_SECRET_WORD.search(word) for word in before) or "API_KEY" in name:
        return name.isupper() and "token" not in before
    return None


def _is_literal(name: str, sign: str, value: str, after: str) -> bool:
    """Whether an unquoted value is data, and not code or prose."""
    if sign == "=" and (name.isupper() or name.startswith("-")):
        return True
    if _CODE.match(value) or not value.strip(",;:.)}]"):
        return False
    if not re.fullmatch(r"[A-Za-z_]+", value):
        return True
    names_a_variable = "_" in value or value.lower() in name.lower()
    return not names_a_variable and not (sign != "=" and re.match(r" [^\s#]", after))
