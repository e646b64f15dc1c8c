"""A value beside a word for a secret, in a sentence of any major language.

Grammar differs too much to be parsed. So a word that looks made up is taken from anywhere near, and plain words
only where they are all that follows "is" or a colon.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache

from context_graph.daemon.secrets.text import Span, Text, word_set
from context_graph.daemon.secrets.values import (
    holds_uuid,
    is_code,
    is_path,
    is_stand_in,
    looks_made_up,
    looks_random,
    may_be_commit,
)

REACH, NEAR_WORDS = 160, 12


class Word(Enum):
    PASSWORD = auto()  # What follows may be anything that a person can type.
    KEY = auto()  # It has other meanings too, and its value is generated.
    LOGIN = auto()  # A name and a password may follow, with no word for the password.
    CODE = auto()  # Digits.


# An underscore stands for a space.
_ASCII = {
    Word.PASSWORD: "password passwords passphrase passwd passcode pword pwd pw pass_phrase passwort kennwort "
    "mot_de_passe "
    "mdp contrasena senha palavra-passe wachtwoord haslo heslo salasana parola parolam sifre kata_sandi adgangskode "
    "passord lozinka nenosiri mat_khau",
    Word.KEY: "pass token tokens key keys apikey secret secrets pat psk credential jeton cle clave llave chave chiave "
    "secreto segredo sleutel klucz anahtar kunci geheimnis",
    Word.LOGIN: "credentials creds login logins log_in logged_in sign_in signin account user username auth "
    "authenticate "
    "zugangsdaten identifiants credenciales credenciais credenziali",
    Word.CODE: "pin otp cvv code",
}
# These take endings, or stand in compounds or in scripts with no spaces, so they match inside a word.
_STEMS = {
    Word.PASSWORD: "contraseña hasło hasła lösenord şifre jelsz parolă mật_khẩu парол κωδικ סיסמ كلمة_المرور كلمة_السر "
    "رمز_عبور گذرواژه پاس_ورڈ पासवर्ड পাসওয়ার্ড รหัสผ่าน 密码 密碼 口令 パスワード パスフレーズ 暗証番号 "
    "비밀번호 비번 암호 패스워드",
    Word.KEY: "schlüssel clé khóa токен ключ секрет مفتاح الرمز توكن टोकन कुंजी 密钥 秘钥 金鑰 密鑰 令牌 "
    "トークン キー シークレット 토큰 키 시크릿",
    Word.LOGIN: "логин логін доступ учётн учетн 账号 帳號 凭据 ログイン 認証情報 계정",
}
_BY_LONGEST: dict[bytes, list[tuple[str, Word]]] = {}
for _kind, _words in _ASCII.items():
    for _phrase in _words.split():
        _BY_LONGEST.setdefault(max(re.split("[_-]", _phrase), key=len).encode(), []).append(
            (_phrase.replace("_", " "), _kind)
        )
_HINTS = frozenset(_BY_LONGEST)
_FOREIGN = {word.replace("_", " "): kind for kind, words in _STEMS.items() for word in words.split()}
_COMPOUNDS = ("passwort", "kennwort", "wachtwoord", "sifre", "salasana")
# In UTF-8, all but the first bytes of letters. Arrows, ticks and box drawing are no reason to look for other languages.
_NO_LETTER = bytes([*range(0xC3), 0xE2, *range(0xEE, 0x100)])

_TOKEN = re.compile(r"[!#-~]++")
_ODD = re.compile(r"[\d!@#$%^&*+~?]|[A-Z][a-z]?[A-Z]")  # Whatever looks made up has one.
_CANDIDATE = re.compile(r"(?<![!#-~])(?![A-Za-z]{1,11}+[.,]?(?![!#-~]))[!#-~]{6,}+|(?<=[A-Za-z]):[!#-~]{6,}+")
_SENTENCE_END = re.compile(r"[.?!] +[A-Z]|[。？]|(?<![:：\r\n])(?<!: )(?<! is)(?<!```)\r?\n")
_COPULAS = (
    r"(?:is|was|are|it's|its|be|(?:set|changed|reset) to|ist|lautet|est|c'est|es|é|è|to|je|är|er|adalah|là|это|є|هي|هو)"
    r"(?: (?:now|just|still|simply|currently))?"
)
_LINK = re.compile(
    rf"[a-zıа-яα-ω]{{0,4}}+\**+(?P<of>(?: (?:for|of|to|on|für|de|du|del|para|do|da|для|от"
    rf"|к)(?: [^\s:,]{{1,32}}){{1,4}}?)?)"
    rf"(?:(?P<verb> {_COPULAS}\b ?:?| ?[是为為はが]:?)| ?[:：]| [-—–=] | ?(?:->|→)|(?= [\"'`«“„])"
    rf"|(?<=[^\x00-\u024f])(?= ?[A-Za-z]))\**+ *+"
)
_QUOTATION = re.compile(r"[\"'`«“„「‘]([^\n\"'`»”“」’]{3,120}+)[\"'`»”“」’](?!\w)")
_PLAIN = re.compile(r"([^\W_]++(?:[ _.-][^\W_]++){0,7}+)!?(?=[.,;)]?(?:\r?\n|\Z)|[.,;] |[。，]| [(—–-])")
_BEFORE = re.compile(
    r"(?<!\S)[\"'`(]?([!-~]{6,}?)[\"'`,]?(?: (?:[-—–] )?(?:as|is|for|als|ist|comme|como|come|это|как|\(|that's) ?"
    r"(?:[^\W\d]{1,12} ){0,3}| ?(?:是|が|を|作为)[^\W\d]{0,8})\Z"
)
_PAIR = re.compile(r"[\"'`(]?\w[^\s/:]{1,64}+(?: / | ?/|:(?!//)| and | \| )[\"'`]?([^\s\"'`/]{6,128}+)(?!/)")
_DIGITS = re.compile(
    r"(?: (?:code|number|is|for|the|my|\w+(?= is\b)))*+ ?[:=]? ?(\d{3,8}(?:[ -]\d{3,4})?)\b(?![.,-]\d)"
)
_KINDS_OF_CODE = ("2fa ", "mfa ", "pin ", "recovery ", "backup ", "verification ", "access ", "security ", "one-time ")
_KINDS_OF_KEY = re.compile(
    r"(?:api|access|secret|private|auth|licen[sc]e|signing|encryption|master|wi-?fi|client)[ -]\Z"
)
_NAMES_ANOTHER = re.compile(
    r"(?i)\b(?:commit|sha|hash|branch|id|version|in|at|since|file|user|username|host|named?)\W{1,3}\Z"
)
# What is said about a password, as opposed to what it is.
_GRAMMAR = word_set(
    "a an the this that these my your our their his her it its i we you they is are was be not no now never "
    "always still "
    "too very also only just in on at to of for from by with as and or but if when where what how so same there here "
    "must should can will has have do does see ask use via than then der die das ein eine nicht im zu le la les un une "
    "pas dans el los en não na em di non не в на из и или для"
)
_STATES = word_set(
    "wrong correct incorrect right valid invalid empty blank null set unset weak strong short long good bad "
    "fine ok okay "
    "safe unsafe secure insecure secret private public visible hidden unknown known optional mandatory "
    "necessary new old "
    "different identical present absent sent kept shown given gone lost broken plaintext plain text random default "
    "sensitive case done ready stale true false none string password falsch leer richtig korrekt ungültig abgelaufen "
    "erforderlich faux vide invalide requis obligatoire incorrecta correcta inválida obligatoria requerida errada "
    "incorreta sbagliata errata неверный неправильный верный пустой истёк истек"
)
_INFLECTED = ("ed", "ing", "ly", "able", "ible", "ive", "ent", "ous")


def find(text: Text) -> Iterator[Span]:
    for start, end, kind in _mentions(text):
        stop = _SENTENCE_END.search(text.raw, end, end + REACH)
        reach = stop.start() + 1 if stop else end + REACH
        if kind is Word.CODE:
            span = _digits(text, start, end)
        elif kind is not Word.PASSWORD and not _ODD.search(text.raw, max(0, start - 80), end + REACH):
            continue
        elif kind is Word.LOGIN:
            span = _pair(text.raw, end, reach)
        else:
            span = _stated(text, start, end, kind) or _near(text, start, end, reach, kind) or _before(text, start, kind)
        if span:
            yield span


def _mentions(text: Text) -> Iterator[tuple[int, int, Word]]:
    lowered = text.lowered
    for hint in _HINTS & text.words:
        for phrase, kind in _BY_LONGEST[hint]:
            for match in _mention(phrase, kind).finditer(lowered):
                yield match.start(), match.end(), kind
    stems = dict.fromkeys(filter(text.vocabulary.__contains__, _COMPOUNDS), Word.PASSWORD)
    if not lowered.isascii() and lowered.encode("utf-8", "replace").translate(None, _NO_LETTER):
        stems |= _FOREIGN
    for stem, kind in stems.items():
        yield from ((at, at + len(stem), kind) for at in text.places(stem))


@cache
def _mention(phrase: str, kind: Word) -> re.Pattern[str]:
    """As a word of a sentence, and no part of a name or a path. It starts with the phrase, which is found fastest."""
    sequel = {Word.LOGIN: r"(?=[^\n]{0,80}?[/:|d] ?\S{6})", Word.CODE: r"(?=[^\n\d]{0,40}+\d{3})"}.get(kind, "")
    return re.compile(rf"{phrase}(?<![!#-&)+,.0-~]{phrase})(?![!-&()+\--9;-~]){sequel}")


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
        or not _GRAMMAR.isdisjoint(words)
        or not (plain[1].isascii() or " " in plain[1] or not link["verb"])
    ):
        return None
    described = [word in _STATES or word.endswith(_INFLECTED) for word in words]
    return None if (any(described) if len(words) < 3 else words[0].endswith(_INFLECTED)) else plain.span(1)


def _near(text: Text, start: int, end: int, reach: int, kind: Word) -> Span | None:
    raw = text.raw
    for token in _CANDIDATE.finditer(raw, end, reach + 400 if raw[reach - 1 : reach].strip() else reach):
        if token.start() >= reach or raw.count(" ", end, token.start()) > NEAR_WORDS:
            break
        first, last = _unwrapped(token)
        value, between = raw[first:last], raw[end:first]
        if _NAMES_ANOTHER.search(between[-14:]) or not _fits(text, start, kind, value, between):
            continue
        if (pair := _PAIR.fullmatch(value)) and value[: pair.start(1) - 1].isalpha():
            first += pair.start(1)
        return first, last
    return None


def _fits(text: Text, start: int, kind: Word, value: str, between: str) -> bool:
    stated = not between.strip(" \"'`*") or bool(_LINK.fullmatch(between.rstrip("\"'`")))
    if value.isdigit():
        return stated and kind is Word.PASSWORD
    if not looks_made_up(value) or (
        may_be_commit(value) and not (stated and not text.lowered.startswith("pass ", start))
    ):
        return False
    key = text.lowered.startswith("key", start)
    named = not key or _KINDS_OF_KEY.search(text.lowered, max(0, start - 12), start)
    if holds_uuid(value) and not (stated and named):
        return False
    if kind is Word.PASSWORD or looks_random(value):
        return stated or value[0] != "@"
    return stated and len(value) >= 8 and bool(named) and not text.raw.startswith("PASS", start)


def _unwrapped(token: re.Match[str]) -> Span:
    word = token[0]
    bare = word.lstrip("([*_\"'`:=")
    first = token.start() + len(word) - len(bare)
    return first, first + len(bare.rstrip(")]*_\"'`.,;:?"))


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
                and (apart or not is_path(pair[0]) or not value.islower())
            ):
                return pair.start(1), pair.start(1) + len(value)
    return None


def _digits(text: Text, start: int, end: int) -> Span | None:
    if text.lowered.startswith("code", start) and not text.lowered.endswith(_KINDS_OF_CODE, 0, start):
        return None
    match = _DIGITS.match(text.lowered, end, end + REACH)
    return match.span(1) if match else None
