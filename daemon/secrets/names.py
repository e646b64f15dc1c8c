"""Which names, of variables, fields and options, are those of secrets."""

from enum import IntEnum
from functools import lru_cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.tables import WORDS
from context_graph.daemon.secrets.text import word_set

# Every such name holds one of these cues.
CUES = word_set(
    "pass* pw* secret* token* key* cred* auth* cookie* psk* salt* pepper* mnemonic* "
    "pat pin otp totp jwt sas senha clave kennwort wachtwoord haslo parola mdp sifre"
)

_PARTS = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SURE = lazy(
    r"(?:passwor[dt]|passwd|passphrase|passcode|secret|token|credentials?|(?:api|secret|access|auth|private|app)key"
    r"|(?:require|store|key|ssh|db|root|admin|user|bind|smtp)(?:pass|pwd?)|masterauth|^psk|^mnemonic"
    r"|^(?:senha|kennwort|wachtwoord|haslo|parola|mdp|sifre))$"
)
_SHORT = frozenset({"pass", "pwd", "pw", "pword"})


class Secrecy(IntEnum):
    NONE = 0
    SOMETIMES = 1  # Only a value that looks made up is one.
    SURE = 2


@lru_cache(maxsize=1024)
def secrecy(name: str) -> Secrecy:
    words = [word.lower() for word in _PARTS.findall(name)]
    if not words or {words[-1], words[-1].removesuffix("s")} & WORDS["about"] or name in ("PASS", "OLDPWD"):
        return Secrecy.NONE
    *before, last = words
    found = _by_last_word(name, before, last)
    if not found and (any(_SURE.search(word) for word in before) or "key" in before[1:]):
        found = Secrecy.SURE if name.isupper() and "token" not in before and before[-1] != "key" else Secrecy.SOMETIMES
    # A switch or a limit, or the name of a test.
    about = before and before[0] in WORDS["switch"] and not (before[0] == "test" and name.isupper())
    return min(found, Secrecy.SOMETIMES) if about else found


def _by_last_word(name: str, before: list[str], last: str) -> Secrecy:
    qualified = bool(before) and before[-1] in WORDS["kind of key"]
    if last == "key":
        if before and before[-1] in WORDS["open key"]:
            return Secrecy.NONE
        sure = qualified
    elif last == "token":
        sure = qualified or name.isupper() or name.startswith("--")
    elif last in _SHORT or last == "pin":
        sure = name.startswith("--") or (bool(before) and (name.isupper() or last in ("pw", "pwd"))) or name == "PWD"
    elif last in WORDS["sometimes"]:
        sure = last == "auth" and bool(before) and name.isupper()
    else:
        return Secrecy.SURE if _SURE.search(last) else Secrecy.NONE
    return Secrecy.SURE if sure else Secrecy.SOMETIMES
