"""What a value is, by its look alone: a stand-in for a secret, a piece of code, or something that a person made up."""

from functools import lru_cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.labels import label_in

_STAND_IN = lazy(
    r"\$[{(]|\$(?:[A-Z_][A-Z_0-9]*+|[a-z_]++\d?|[A-Za-z_:]++|\d)(?:$|[/,;)}$\\\"' :.])"
    r"|[-?+]?\}|\?\w*+(?:\}|$)|[\^~]\d+\.|\[\]|\{|#\{"
    r"|\[[A-Z]++\]$|![A-Za-z]{3,8}$|\d++\.\d++\.\d++$|%[qv]\b|%[s(]|%\w+%$|(?:%[-.\d]*+[dfrsx][-.,:/ ]*+){2,}$"
    r"|<|\*{3}|\.{3}|…|•{3}|\[REDACTED\]$|(?i:x{3,}$|(?:your|my)[-_ ][a-z_ -]*+$)|op://|arn:"
    r"|(?:env|file|vault|ssm|secretsmanager|keyring|ref\+[a-z]++):[A-Za-z_/]|@Microsoft\.KeyVault"
    r"|\.[*+]|[a-z_]++(?:\|[a-z_]++(?::[\w,.]++)?)++$"
    r"|[a-z][\w-]*+:latest\b|(?:id|type|src|source|name)=[\w./~$-]++(?:,[a-z]++=|$)"
)
_KEYWORD = lazy(
    r"(?i:none|null|nil|true|false|undefined|y|n|yes|no|on|off|str|string|int|bool|boolean|number|bytes|any"
    r"|await|new|required|optional|include|omit|same-origin|read|write|inherit|enabled|disabled|redacted"
    r"|latest|text)\W*$|pass(?:word)?$"
)
_WRITTEN_AS_LABEL = lazy(r"(?:[A-Z_]{3,24}+|[#.][A-Za-z_-]{3,32}+|[A-Z][a-z]++(?: [a-z]++){1,2})$")
_CODE = lazy(
    r"[-!&*@:]?[A-Za-z_][\w.?:]*+(?:[(\[](?:$|[\"'`()\[\]{]|[\w.]*+(?:$|[,()\[\]=]))|<[A-Z])|[(\[|>]"
    r"|@?[A-Za-z_]\w{0,23}+(?:\??\.(?:[A-Z][A-Z\d]*+_[A-Z\d_]++|[A-Za-z_]++(?:\d++(?=\.))?))++\W*$"
    r"|[A-Za-z_]++[,;):]+$|\d>|[\w.:-]+->\w"
    r"|[A-Za-z_.]{3,}+[(\[<][^!@#$%^]*+$|&[\['a-z]\w*+\W|\w++(?:::\w|=\{)|.*?\\(?:[nt]\W|[dsw][*+])"
)
_PARTS = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PATH = lazy(
    r"[a-z][a-z+]*://|(?:~|\.{1,2}|[A-Z]:)?[/\\][\w.@-]++(?:[/\\]|$)|\.[a-z][\w.-]*+$"
    r"|@?[a-z_.][a-z\d_.-]*+/[\w.@/*-]*+$"
    r"|[\w./@*\[\]-]+\.(?:[a-z]{1,5}|p12|properties|keystore)(?:[:#(]L?\d[\d:,)L-]*+)?$"
)
# Algorithms, standards, versions, amounts, dates, tickets, adjectives, colours: words with digits that nobody made up.
_TECHNICAL = lazy(
    r"(?i:(?:.*[-_/(])?(?:sha|md|aes|rsa|[herp]s|base|utf|argon|pbkdf|hkdf|oauth|ed|x|secp|p|pkcs|tls|ssl|http|ipv"
    r"|u?int|float|blake|x?chacha|poly|bip|eip|erc|rfc|iso|fido|auth|web|win|python|ec|s|k|e|i|v|curve|ristretto"
    r"|[bs]crypt|nist|fips)[-#v]?\d{1,5}(?:url|[a-z]{1,2}\d?)?(?:[-_/.)].*|(?-i:[A-Z][a-z]{2}.*))?"
    r"|1password|[2m]fa\b.*|log4j.*)$"
    r"|[#~<>=v]*+\d[\d.,:/x+TZ-]*+(?:[a-zA-Z%]{1,2}|-?(?:bit|byte|char|digit|word|min|hour|day|sec)[a-z-]*+)?$"
    r"|[A-Z]{2,8}-\d{1,5}$|[\w.-]++(?:@v?\d++\.[\d.]++|:\d{2,5})$"
    r"|[\w-]+-[a-z]{3,}ed$|#[\da-fA-F]{6}$"
)
_MIXED = lazy(r"[A-Za-z][^A-Za-z]*?\d|\d[^A-Za-z]*+[A-Za-z]|[A-Za-z][!@#$%^&*+~?]++[A-Za-z]|^[!#%^][A-Za-z]")
_CONSTANT = lazy(r"[A-Z][A-Z\d]*+(?:_[A-Z\d]++)++$|--?[a-z][a-z\d-]*+(?:=|$)|\w++=[\w.\"'-]")
_PUBLIC = lazy(r"0x[\da-fA-F]{40}$|(?i:sha\d++|md5):|[\w.-]++'@'|[\w.+-]++@[a-z][a-z\d-]*+(?:\.[a-z]{2,}+)++$")
_SLUG_PART = r"(?:[a-z]{1,16}+\d{0,3}+[a-z]{0,5}+|\d{1,4}+[a-z]{0,3}+)"
_SLUG = lazy(rf"(?![a-z\d]++_[a-z\d]++$){_SLUG_PART}(?:[-_.:/]{_SLUG_PART})++$")
_SIGN = lazy(r"[!%^&*]|.[@#$]")  # At its start, one of the last three marks a variable or a tag.
_CONSONANTS = lazy(r"[b-df-hj-np-tv-xz]{6}")
_ID = lazy(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-|-\w++-[0-9a-f]{40}")
_PREFIXED_ID = lazy(r"[A-Za-z]{2,8}_|sha\d+-|0x|Qm|ba[fg]|AAAA")
_NUMBERED_NAME = lazy(r"[A-Za-z_]++\d")
_FINGERPRINT = lazy(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})$")
_NAMED_HASH = lazy(r"(?:[A-Za-z][\w.]{0,15}+-){2,8}[0-9a-f]{32,64}$")
_COMMIT = lazy(r"[0-9a-f]{7,12}$|[0-9a-f]{40}$")


def is_stand_in(value: str) -> bool:
    """A variable, a template's slot, a mask, a pattern, or a word such as `null`."""
    return not value or bool(_STAND_IN.match(value) or _KEYWORD.match(value)) or _is_label(value)


def _is_label(value: str) -> bool:
    """It only says where a secret goes, as in a usage, a selector or a translation."""
    label = label_in(value) if _WRITTEN_AS_LABEL.match(value) else None
    return label is not None and not label.rest


def is_code(value: str) -> bool:
    return bool(_CODE.match(value))


def is_path(value: str) -> bool:
    return bool(_PATH.match(value)) and not (len(value) > 24 and "." not in value and looks_random(value))


def is_technical(value: str) -> bool:
    return bool(_TECHNICAL.match(value)) and not (len(value) > 19 and (looks_random(value) or holds_id(value)))


def is_slug(value: str) -> bool:
    """Small words and numbers, joined as in the name of a resource or a style: `color-primary-500`."""
    return bool(_SLUG.match(value)) and not looks_random(value)


def holds_id(value: str) -> bool:
    """A UUID, or a hash at the end of a name."""
    return bool(_ID.search(value))


def is_public_key_name(value: str) -> bool:
    """What "key" also means: an OpenPGP fingerprint, or a cache's words and hash."""
    return bool(_FINGERPRINT.match(value) or _NAMED_HASH.match(value))


def looks_like_id(value: str) -> bool:
    return bool(_PREFIXED_ID.match(value))


def may_be_commit(value: str) -> bool:
    return bool(_COMMIT.match(value))


def looks_random(value: str) -> bool:
    """Generated text changes between digits, capitals and small letters far more often than names do."""
    if len(value) < 12 or " " in value:
        return False
    parts = _PARTS.findall(value[:200])
    if len(parts) == 1:
        return bool(_CONSONANTS.search(value.lower()))
    size = sum(map(len, parts))
    joints = len(parts) - 1 - sum(map(value[:200].count, "-_./: "))
    return joints >= 4 and size < (2.8 if value.isalpha() else 4) * joints


@lru_cache(maxsize=256)
def _is_ordinary(value: str) -> bool:
    return bool(is_stand_in(value) or is_code(value) or is_path(value) or _CONSTANT.match(value))


def looks_made_up(value: str) -> bool:
    """Whether a word could be a password, and is not a word of a language, a name in code, a path or a version."""
    value = value[:200]
    if len(value) < 6 or not (_MIXED.search(value) or looks_random(value)) or _is_ordinary(value):
        return False
    return not is_technical(value) and not _PUBLIC.match(value)


def looks_chosen(value: str) -> bool:
    """Made up, and with the capitals or signs that are asked of a password and that most names lack."""
    plain = value.islower() or value.isupper() or _NUMBERED_NAME.fullmatch(value)
    return " " not in value and (has_sign(value) or not plain) and looks_made_up(value)


def has_sign(value: str) -> bool:
    return bool(_SIGN.search(value))


def is_distinctive(value: str) -> bool:
    """Whether the value would be the secret wherever it stood, as `postgres` would not."""
    if not 7 <= len(value) <= 400 or "\n" in value:
        return False
    if " " in value or value.replace("-", "").isalpha():
        return looks_random(value) or (len(value) >= 20 and value.count(" ") + value.count("-") >= 3)
    return looks_made_up(value)
