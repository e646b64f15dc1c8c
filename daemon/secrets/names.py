"""Which names, of variables, fields and options, are those of secrets."""

import re
from enum import IntEnum
from functools import lru_cache

from context_graph.daemon.secrets.text import word_set

# Every such name holds one of these.
HINTS = ("pass", "pw", "secret", "token", "key", "cred", "auth", "cookie", "psk", "salt", "pepper", "mnemonic")
# Or one of these as a word of its own.
WORDS = frozenset(b"pat pin otp totp jwt sas senha clave kennwort wachtwoord haslo parola mdp sifre".split())

_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SURE = re.compile(
    r"(?:passwor[dt]|passwd|passphrase|passcode|secret|token|credentials?|(?:api|secret|access|auth|private|app)key"
    r"|(?:require|store|key|ssh|db|root|admin|user|bind|smtp)(?:pass|pwd?)|masterauth|^psk|^mnemonic"
    r"|^(?:senha|kennwort|wachtwoord|haslo|parola|mdp|sifre))$"
)
_SHORT = frozenset({"pass", "pwd", "pw", "pword"})
_SOMETIMES = word_set("auth creds salt pepper pat otp totp jwt sas clave passwords tokens secrets keys cookie")
_KINDS_OF_KEY = re.compile(
    r"api|access|secret|private|priv|signing|encryption|master|licen[sc]e|auth|account|client|app|subscription|shared"
    r"|preshared|hmac|refresh|bearer|bot|admin"
)
_ABOUT_A_SECRET = re.compile(
    r"(?:file|path|dir|url|uri|name|id|type|kind|length|len|size|count|limit|usage|field|label|header|env|var|stdin"
    r"|error|ttl|expiry|at|in|endpoint|helper|prompt|required|enabled|info|stats|budget|index|list|str|html|timeout"
    r"|ref|arn|policy|regex|pattern|prefix|mode|method|provider|format|day|minute|second|ms|round|version|store"
    r"|backend|manager|message|text|hint|placeholder|input|check|rule|scope|source|user|username|host|port)s?"
)
_OF_A_KIND = word_set("max min use has is no num enable disable skip show with allow ask need needs test")


class Secrecy(IntEnum):
    NONE = 0
    SOMETIMES = 1  # Only a value that looks made up is one.
    SURE = 2


@lru_cache(maxsize=1024)
def secrecy(name: str) -> Secrecy:
    words = [word.lower() for word in _PARTS.findall(name)]
    if not words or _ABOUT_A_SECRET.fullmatch(words[-1]) or name in ("PASS", "OLDPWD"):
        return Secrecy.NONE
    *before, last = words
    found = _by_last_word(name, before, last)
    if not found and (any(_SURE.search(word) for word in before) or "key" in before[1:]):
        found = Secrecy.SURE if name.isupper() and "token" not in before and before[-1] != "key" else Secrecy.SOMETIMES
    # A switch or a limit, or the name of a test.
    about = before and before[0] in _OF_A_KIND and not (before[0] == "test" and name.isupper())
    return min(found, Secrecy.SOMETIMES) if about else found


def _by_last_word(name: str, before: list[str], last: str) -> Secrecy:
    qualified = bool(before and _KINDS_OF_KEY.fullmatch(before[-1]))
    if last == "key":
        if before[-1:] in (["public"], ["pub"], ["cache"], ["primary"], ["foreign"], ["sort"], ["idempotency"]):
            return Secrecy.NONE
        sure = qualified
    elif last == "token":
        sure = qualified or name.isupper() or name.startswith("--")
    elif last in _SHORT or last == "pin":
        sure = name.startswith("--") or (bool(before) and (name.isupper() or last in ("pw", "pwd"))) or name == "PWD"
    elif last in _SOMETIMES:
        sure = last == "auth" and bool(before) and name.isupper()
    else:
        return Secrecy.SURE if _SURE.search(last) else Secrecy.NONE
    return Secrecy.SURE if sure else Secrecy.SOMETIMES
