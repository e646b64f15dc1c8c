"""Keys that show what they are: a provider's prefix, a private key's block, or a long random value given to a name."""

import re
from collections.abc import Iterator

from context_graph.daemon.secrets.text import Span, Text
from context_graph.daemon.secrets.values import is_path, looks_random

# Key shapes are sought only inside long unbroken runs, which most output has few of.
_RUN_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_RUN_TABLE = bytes(ord("a") if byte in _RUN_BYTES else ord(" ") for byte in range(256))
_LONG_RUN = re.compile(b"a" * 16 + b"a*")  # Spelt out, because a literal start is searched for much faster.
_KEY_SHAPES = (
    r"sk-(?:ant|proj|or|svcacct|admin)-[\w-]{8,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-(?=[\w-]{0,40}[A-Z]|[\w-]{0,40}?[a-z0-9]{16})[\w-]{20,}",  # Not a branch, which is short words.
    r"[sr]k_(?:live|test)_\w{8,}|whsec_[\w+/=]{16,}",  # Stripe
    r"gh[pousr]_[A-Za-z0-9]{12,}|github_pat_\w{12,}|gl(?:pat|rt|dt|ptt)-[\w-]{12,}",  # GitHub, GitLab
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{12,}",  # AWS
    r"AIza[\w-]{16,}|GOCSPX-[\w-]{16,}|ya29\.[\w.-]{20,}",  # Google
    r"xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",  # Slack
    r"(?:npm|hf|gsk|r8|shpat|shpss|lin_api|dop_v1|sbp|ntn)_[A-Za-z0-9]{24,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{24,}|pypi-Ag[\w-]{16,}|dckr_pat_[\w-]{16,}|dapi[0-9a-f]{32,}",
    r"SG\.[\w-]{16,}(?:\.[\w-]+)?|hv[sb]\.[\w-]{24,}|AGE-SECRET-KEY-1\w{16,}",  # SendGrid, Vault, age
    r"(?:glsa|glc|sntry[su]|figd|pul|rubygems|sb_secret|nfp|pscale_(?:pw|tkn)|dp\.(?:st"
    r"|pt))[_.-](?=\w{0,40}\d)[\w.=-]{24,}",
    r"(?:PMAK|NRAK|sq0(?:atp|csp)|xkeysib|tskey-[a-z]{3,6}|tvly|nvapi)-[\w-]{20,}|ATATT3[\w=-]{20,}",
    r"(?<=\d{8}:)AA[\w-]{30,}",  # Telegram
    r"eyJ[\w-]{13,}(?:\.[\w-]+){0,4}",  # JSON web tokens
)
# These are unmistakable even in the middle of a word.
_PLAIN_KEYS = (
    r"sk-(?:ant-[a-z]{3,5}\d\d|proj)-[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{20,}|glpat-[\w-]{20,}"
    r"|AKIA[A-Z0-9]{16,}|AIza[\w-]{30,}|xox[abeprs]-\d[\w-]{10,}|[sr]k_live_[A-Za-z0-9]{20,}"
)
# In JSON that is quoted as text, a key can follow the letter of an escape such as \n.
_KEY = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:" + "|".join(_KEY_SHAPES) + ")|" + _PLAIN_KEYS, re.ASCII)
# Every shape has one of these words, or else holds one of the marks.
_KEY_WORDS = frozenset(
    b"sk rk whsec glrt gldt glptt gocspx ya xapp slack npm hf gsk shpat shpss lin dop sbp ntn xai pplx pypi "
    b"dckr sg hvs hvb "
    b"age glsa glc sntrys sntryu figd pul rubygems sb nfp pscale dp pmak nrak sq xkeysib tskey tvly nvapi".split()
)
_KEY_MARKS = re.compile(r"sk-|k_live|gh[pousr]_|pat[_-]|A(?:[KSB]IA|CCA|Iza|TATT|A[\w-]{30})|xox|r8_|dapi|eyJ")
_LONGEST_LEAD = 56  # How far before its long run a key can begin, as in a Slack webhook.

_PEM_GAP = r"(?:\\[nr]|[\s\"',+]|\d{1,6}[→\t]){0,24}+"
_PEM_EDGE = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_PEM = re.compile(
    rf"-----BEGIN{_PEM_EDGE}(?:(?:(?!-----).)*+-----END{_PEM_EDGE}"
    rf"|(?:{_PEM_GAP}[A-Za-z0-9+/=]{{16,}}+)*+(?:{_PEM_GAP}[A-Za-z0-9+/=]++\s*+\Z)?)"
    rf"|[A-Za-z0-9+/=]{{40,}}+(?:{_PEM_GAP}[A-Za-z0-9+/=]{{1,39}}+(?={_PEM_GAP}-----END))?",
    re.DOTALL,
)

# What stands before a value that is given to a name, in a file, a header, a query or on a command line.
_GIVEN = re.compile(r"([A-Za-z][\w.-]{0,47}+)\\?[\"']? ?[=:] ?\\?[\"']?\Z", re.ASCII)
_WHOLE = re.compile(r"[\w+/.~-]++={0,2}+", re.ASCII)
_PUBLIC = re.compile(
    r"(?i:ids?|sha\d*|hash|sum|digest|integrity|commit|rev|ref|etag|cursor|after|before|nonce|version|name|path|file"
    r"|dir|url|branch|address|addr|cid|fingerprint|image|class|slug|model|h1|public_?key|pub|session|request|trace)$"
)
_DIGIT = re.compile(r"\d")
_PREFIXED_ID = re.compile(r"[A-Za-z]{2,8}_|sha\d+-|0x|Qm|ba[fg]")


def find(text: Text) -> Iterator[Span]:
    raw = text.raw
    stretches: list[Span] = []
    end = 0
    for run in _LONG_RUN.finditer(raw.encode("ascii", "replace").translate(_RUN_TABLE)):
        start = run.start()
        lead = max(end, start - _LONGEST_LEAD) if raw[start - 1 : start] in "./" else start
        end = run.end()
        stretches.append((lead, end))
        if end - start >= 20 and raw[start - 1 : start] in "=:\"' " and (span := _random_value(raw, start, end)):
            yield span
    if stretches and (
        not _KEY_WORDS.isdisjoint(text.words) or _KEY_MARKS.search(" ".join({raw[a:b] for a, b in stretches}))
    ):
        yield from _prefixed(raw, stretches)
    # Beside the edge of a block any long run of base64 goes too: the other edge may have been cut off.
    if b"private" in text.words and "PRIVATE KEY" in raw and re.search(_PEM_EDGE, raw):
        yield from (match.span() for match in _PEM.finditer(raw))


def _prefixed(text: str, stretches: list[Span]) -> Iterator[Span]:
    done = 0
    for lead, end in stretches:
        while found := _KEY.search(text, max(lead, done), end):
            whole = _KEY.match(text, found.start()) or found  # It may go on past this run, as a web token does.
            yield whole.span()
            done = whole.end()


def _random_value(text: str, start: int, end: int) -> Span | None:
    """Digits and letters of both cases, which no commit id has, under a name that is not one for something public."""
    value = text[start:end]
    if value.islower() or value.isupper() or not _DIGIT.search(value) or not looks_random(value):
        return None
    if start == 0:
        placed = end == len(text) and not _KEY.search(text)  # A prompt or an output that is nothing else.
    else:
        given = _GIVEN.search(text, max(0, start - 56), start)
        placed = given is not None and not _PUBLIC.search(given[1])
    whole = _WHOLE.match(text, start)
    if not placed or not whole or _PREFIXED_ID.match(value) or is_path(whole[0][:200]):
        return None
    return whole.span()
