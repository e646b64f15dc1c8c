"""Which names, of variables, fields and options, are those of secrets."""

from enum import IntEnum
from functools import lru_cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.tables import WORDS
from context_graph.daemon.secrets.text import word_set

# Every such name holds one of these cues.
CUES = word_set(
    "pass* pw* secret* token* key* cred* auth* cookie* psk* salt* pepper* mnemonic* "
    "login appid pat pin otp totp jwt sas senha contrasena clave kennwort wachtwoord haslo parola mdp sifre"
)

_PARTS = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SURE = lazy(
    r"(?:passwor[dt]|passwd|passphrase|passcode|secret|token|credentials?|(?:api|secret|access|auth|private|app)key"
    r"|(?:require|store|key|ssh|db|root|admin|user|bind|smtp)(?:pass|pwd?)|masterauth|^psk|^mnemonic"
    r"|^(?:senha|contrasena|kennwort|wachtwoord|haslo|parola|mdp|sifre))$"
)
_SHORT = frozenset({"pass", "pwd", "pw", "pword"})
_ABOUT = WORDS["about"] | WORDS["aspect"]
_PUBLIC = lazy(
    r"(?i:ids?|sha\d*|hash|sum|digest|integrity|commit|rev|ref|etag|cursor|after|before|nonce|version|name|path|file"
    r"|dir|url|branch|address|addr|cid|fingerprint|image|class|slug|model|h1|public_?key|pub|session|request|trace"
    r"|^[hqv]|^utm_\w+)$"
)


class Secrecy(IntEnum):
    NONE = 0
    SOMETIMES = 1  # Only a value that looks made up is one.
    SURE = 2


@lru_cache(maxsize=1024)
def secrecy(name: str) -> Secrecy:
    words = [word.lower() for word in _PARTS.findall(name)]
    if not words or {words[-1], words[-1].removesuffix("s")} & _ABOUT or name in ("PASS", "OLDPWD"):
        return Secrecy.NONE
    if words[-1] in ("string", "value"):
        return min(secrecy("_".join(words[:-1])), Secrecy.SOMETIMES)
    *before, last = words
    found = _by_last_word(name, before, last)
    if not found and (any(_SURE.search(word) for word in before) or "key" in before[1:]) and not _is_open(before):
        found = Secrecy.SURE if name.isupper() and "token" not in before and before[-1] != "key" else Secrecy.SOMETIMES
    # A switch or a limit, or the name of a test.
    about = before and before[0] in WORDS["switch"] and not (before[0] == "test" and name.isupper())
    return min(found, Secrecy.SOMETIMES) if about else found


def is_public(name: str, in_prose: bool = False) -> bool:
    """Whether even a random value is no secret under this name. In prose "invalid" does not end in "id"."""
    words = [word.lower() for word in _PARTS.findall(name)]
    if not words or "primary" in words:  # Cloud services hand out a primary and a secondary key.
        return False
    return (
        bool(_PUBLIC.fullmatch(words[-1]) if in_prose else _PUBLIC.search(name))
        or words[-1] in WORDS["public"]
        or _is_open(words)
    )


def is_public_noun(words: list[str]) -> bool:
    """The same for a phrase in a sentence, which goes by its last word."""
    return any({last, last.removesuffix("s")} & WORDS["public"] for last in words[-1:]) or _is_open(words)


def _is_open(words: list[str]) -> bool:
    return len(words) > 1 and words[-1] in ("key", "token") and words[-2] in WORDS["open key"]


def _by_last_word(name: str, before: list[str], last: str) -> Secrecy:
    qualified = bool(before) and before[-1] in WORDS["kind of key"]
    if _is_open([*before, last]) or (last == "token" and _is_open(before)):
        return Secrecy.NONE
    if last == "key":
        sure = qualified
    elif last == "token":
        sure = qualified or name.isupper() or name.startswith("--")
    elif last in _SHORT or last == "pin":
        sure = name.startswith("--") or (bool(before) and (name.isupper() or last in ("pw", "pwd"))) or name == "PWD"
        sure = sure or bool(_SURE.search("".join([*before[-1:], last])))
    elif last == "login" or (last == "secret" and not name.isupper() and not WORDS["stored"].isdisjoint(before)):
        sure = False
    elif last == "seed" and before[-1:] in (["otp"], ["totp"]):
        sure = True
    elif last in WORDS["sometimes"]:
        sure = last == "auth" and bool(before) and name.isupper()
    else:
        return Secrecy.SURE if _SURE.search(last) else Secrecy.NONE
    return Secrecy.SURE if sure else Secrecy.SOMETIMES
