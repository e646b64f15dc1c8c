"""A value that is given to the name of a secret: in a file of any format, in code, or as a long option."""

import re
from collections.abc import Iterator

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets import names, prose
from context_graph.daemon.secrets.cues import Finder
from context_graph.daemon.secrets.labels import label_in, words_in
from context_graph.daemon.secrets.names import Secrecy, secrecy
from context_graph.daemon.secrets.tables import WORDS
from context_graph.daemon.secrets.text import Span, Text, run
from context_graph.daemon.secrets.values import (
    holds_id,
    is_code,
    is_path,
    is_public_key_name,
    is_slug,
    is_stand_in,
    is_technical,
    looks_made_up,
    looks_random,
    may_be_commit,
)

_JUDGED = 200  # A value is judged by this much of its start.

_NAME = lazy(r"[\w-]{1,48}+", re.ASCII)
_NAME_START = lazy(r"[\w-]*+", re.ASCII)  # Matched on the reversed text before a hint.
_QUOTE = r"(?:[bru@N]?(?P<quote>\\?[\"']|`))?"
_SIGN = lazy(
    r"(?:\\?[\"'`](?:\]|(?=>))?|\[\d*\])?"
    r"(?P<sign>: ?&?[A-Za-z]{3,12} =|[ \t]{0,24}+(?::=|=>|<-|\?=|=(?!=)|:-(?=\S)|:(?!:))|>(?:<!\[CDATA\[)?"
    r"|[ \t](?![ \t]*+-))"
    rf"[ \t]{{0,24}}+{_QUOTE}"
)
# The name is itself a value, and the secret stands under the next key: Kubernetes, XML, Terraform, plists.
_PAIRED = lazy(
    r"(?:\\?[\"']|</\w{1,12}>|>)?[\s,{]{1,40}+"
    r"(?:(?:type|description|sensitive)\b[^\n]{0,120}+\s{1,40}+){0,3}"
    rf"(?:\\?[\"']?(?i:(?:parameter|default)?value|default)\\?[\"']? *+[:=]|<(?:[vV]alue|string)>|--value[ =])"
    rf" *+{_QUOTE}"
)
_BLOCK = lazy(r"(?:[|>][-+]?)?[ \t]*+\r?\n(?P<lead>(?: *+\d++[→\t])?[ \t]++)(?:- )?(?P<value>[^\r\n]++)")
_MORE = lazy(r"\r?\n(?P<lead>(?: *+\d++[→\t])?[ \t]++)[^\r\n]++")
# Further on in the statement: a default, an argument, or the other side of a comparison.
_LATER = lazy(
    r"\\?[\"']?[\])]{0,2}+ ?(?:,|\(|\|\||\?\?|\?:|or|[!=]==?|= ?[\w.]{1,40}+[( ]|\.(?:fill|type|send_?[kK]eys"
    r"|equals)\()"
    r" ?(?:\w{1,12}[=:] ?)?b?\\?([\"'])(?P<value>[^\s\"'\\]{6,200}+)\\?\1"
)
_QUOTED = {
    '"': lazy(r'(?:\\.|[^"\n])*+'),
    "'": lazy(r"(?:\\.|[^'\n])*+"),
    "`": lazy(r"[^`\n]*+"),
    '\\"': lazy(r'(?:\\[^"]|[^\\\n])*+'),
    "\\'": lazy(r"(?:\\[^']|[^\\\n])*+"),
}
_BARE = lazy(r"(?:[^\s\"'`&<\\;\]]|&(?!&|[\w-]{1,32}=)|;(?![\w ]{1,32}=)|\](?!\]>))*+")
_MORE_WORDS = lazy(r"(?: [a-z]{2,12}+){2,23}+(?=\r?$)", re.MULTILINE)
_GRAMMAR = lazy(r" (?:the|an?|is|are|be|to|of|for|in|and|or|not|must|have|has|with|from|if|on|by|as)\b")
_GENERIC = lazy(r"<\w")
_CALL = lazy(r"[A-Za-z_][\w.]*+[(\[]")
_LETTERS = lazy(r"[A-Za-z_]+")
_GOES_ON = lazy(r" [^\s#]")
_EXCEPTION = lazy(r"[A-Z]\w*(?:Error|Exception)\b|(?:PASS|FAIL)(?:ED)?\b")
_DIRECTIVE = lazy(r"(?:^|\b(?:ENV|ARG|(?i:setx?|setenv|define|put|add)) (?:-\w+ )?)[\s\d→]*+[\"']?\Z")
_IN_A_SENTENCE = lazy(r"`?(?: [a-z]{2}|[.,]?$)")
_ACCOUNT = lazy(r"[\w.@-]{2,64}+[/:](?!v\d)([^\s/.:,;]{4,}+)")
# The name of a stored secret or of a variable, where the secret itself could stand.
_STORED = lazy(r"(?:[a-z]++[-_])+(?:auth|creds|credentials|tls|certs?|password|token|key)")
_VARIABLE = lazy(r"(?!.*SECRET)(?:[A-Z]++_)++(?:PASSWORD|TOKEN|KEY)")
_SETS_OPTION = lazy(r"[-_]|\w+[_-]\w|\w*[a-z][A-Z]|requirepass|masterauth|rootpw|bindpw")


def _find(text: Text) -> Iterator[Span]:
    raw, done = text.raw, 0
    for at in text.places(*names.CUES & text.cues):
        if at < done or not (rest := _NAME.match(raw, at)):
            continue
        done = rest.end()
        if raw[done : done + 1] in (".", "/"):
            if span := _later(raw, done, Secrecy.SOMETIMES):
                yield span
            continue
        name = run(_NAME_START, raw[max(0, at - 32) : at][::-1], 0, 32)[::-1] + rest[0]
        if not (level := secrecy(name)):
            continue
        span = _given(text, name, level, done) or _later(raw, done, level)
        if not span and level is Secrecy.SURE and "_" in name and name.isupper() and _IN_A_SENTENCE.match(raw, done):
            span = prose.beside(text, done - len(name), done, prose.Word.PASSWORD if "PASS" in name else prose.Word.KEY)
        if span:
            yield span
            done = max(done, span[1])


def _given(text: Text, name: str, level: Secrecy, at: int) -> Span | None:
    raw = text.raw
    match = _PAIRED.match(raw, at)
    sign = "=" if match else ""
    if not (match := match or _SIGN.match(raw, at)):
        return None
    sign, quote, start = sign or match["sign"].strip(), match["quote"], match.end()
    begin = at - len(name)
    if not sign and not _SETS_OPTION.match(name) and (raw[begin - 1 : begin] != "." or name == "htpasswd"):
        return None
    if sign == ":" and not quote and (block := _BLOCK.match(raw, start)):
        return _block(raw, block, level)
    pattern = _QUOTED.get(quote, _BARE)
    value = run(pattern, raw, start, start + _JUDGED)
    if is_stand_in(value) and not (quote == "'" and value[:1] == "$" and looks_made_up(value[1:])):
        return None
    if not name.isupper() and (_VARIABLE.fullmatch(value) or ("secret" in name.lower() and _STORED.fullmatch(value))):
        return None
    if len(words := words_in(value)) > 1 and words_in(name)[-len(words) :] == words:  # A constant for a name.
        return None
    if name.lower().endswith(("auth", "login", "creds", "credentials")) and (account := _ACCOUNT.fullmatch(value)):
        fixed = name.endswith("_AUTH")
        if (sign or name[0] == "-") and (looks_made_up(account[1]) or (fixed and not is_stand_in(account[1]))):
            return start + account.start(1), start + len(value)
    if (
        not sign
        and not name.startswith("--")
        and not _is_directive(text, begin, start + len(value.rstrip(";")) + len(quote or ""))
    ):
        level = Secrecy.SOMETIMES
    if level is Secrecy.SOMETIMES or (sign[:1] == ">" and not raw.startswith(("</", "]]>"), start + len(value))):
        secret = _is_odd(name, value.rstrip(",;)}.") or value)
    elif quote:
        secret = _is_quoted_literal(name, value)
    else:
        spaced = sign == "=" and raw[start - 1] == " "
        secret = not (spaced and is_code(value)) and _is_literal(
            name, sign, value, raw[start + len(value) : start + len(value) + 2]
        )
        more = _MORE_WORDS.match(raw, start + len(value)) if value.isalpha() and sign in ":=" else None
        if (
            more
            and not is_stand_in(value + more[0])
            and not raw[text.line_start(begin, 40) : begin].strip()
            and not _GRAMMAR.search(f" {value}{more[0]}")
        ):
            return start, more.end()
    bare = value.rstrip(",;)}.")
    may_be_code = not quote and not name.isupper() and name[0] != "-" and (raw[start - 1] == " " or value[-1] in ",)")
    if not secret or (may_be_code and text.is_name(bare)):
        return None
    value = run(pattern, raw, start, len(raw))
    return start, start + len(value if quote else value.rstrip(",;)}") or value)


def _is_directive(text: Text, begin: int, end: int) -> bool:
    """A name and one value with only a space between, as a line of their own or after a word that sets things."""
    before = text.raw[text.line_start(begin, 24) : begin]
    return bool(_DIRECTIVE.search(before)) and not text.raw[end : text.line_end(end, 8)].partition(";")[0].strip()


def _block(raw: str, block: re.Match[str], level: Secrecy) -> Span | None:
    """YAML's value on the lines below its key."""
    value, end = block["value"], block.end()
    marked = block[0][0] in "|>"
    if not (
        (marked and level is Secrecy.SURE and not is_stand_in(value)) or (" " not in value and looks_made_up(value))
    ):
        return None
    while marked and (more := _MORE.match(raw, end)) and len(more["lead"]) >= len(block["lead"]):
        end = more.end()
    return block.start("value"), end


def _later(raw: str, at: int, level: Secrecy) -> Span | None:
    match = _LATER.match(raw, at)
    if not match:
        return None
    value = match["value"]
    defined = level is Secrecy.SURE and raw[max(0, at - 48) : at].rpartition("(")[0].endswith("define")
    return match.span("value") if defined or (looks_made_up(value) and (level > 1 or looks_random(value))) else None


def _is_odd(name: str, value: str) -> bool:
    if " " in value or not looks_made_up(value):
        return name.lower() == "pin" and value.isdigit() and 4 <= len(value) <= 8
    if name.lower().endswith("login"):  # Mostly it is a user's name.
        return len(value) >= 20 and looks_random(value) and not holds_id(value)
    if name.lower().endswith(("key", "keys")) and (not name.isupper() or "GPG" in name):  # Most are those of maps.
        an_id = (len(name) < 5 and holds_id(value)) or (name.endswith("keys") and may_be_commit(value))
        return len(value) >= 16 and looks_random(value) and not an_id and not is_public_key_name(value)
    if is_slug(value) and not any(word in name.lower() for word in ("pass", "pw")):
        return False
    return len(value) >= 8 or "p" in name.lower()


def _is_quoted_literal(name: str, value: str) -> bool:
    if value[0] in " ,)" or (is_path(value) and "/" in value):  # The quote closes a string, as in input("Password: ").
        return False
    if not (value[0].islower() or value.isupper() or looks_made_up(value)) and label_in(value):
        return False  # It is the text of a label, as in a translation.
    words = value.lower().rstrip(".!").split()
    if len(words) < 2 or not value[0].isupper():
        return True
    return WORDS["grammar"].isdisjoint(words) and not prose.describes(words[-1])  # Or else it is a message.


def _is_literal(name: str, sign: str, value: str, after: str) -> bool:
    """Whether an unquoted value is data, and not code, prose, a path or a setting."""
    bare = value.strip(",;:.)}]")
    if len(bare) < 2 or _EXCEPTION.match(value) or (is_path(bare) and ("/" in bare or "\\" in bare or name == "PWD")):
        return False
    if not sign and name.islower() and name[0] != "-" and bare.isupper() and bare.isalpha():  # A column's type.
        return False
    if sign == ":" and bare in WORDS["state"] and not label_in(bare):  # A report on it.
        return False
    if bare.isdigit():
        return len(bare) > (5 if "token" in name.lower() else 3)
    if (sign == "=" and after == " =" and bare.isalpha()) or (after[:1] in ("'", '"') and _CALL.fullmatch(value)):
        return False  # It is the next name in a chain of assignments, or a call up to its first string.
    if name.startswith("-") or (sign in ("=", "") and name.isupper()):
        return True
    if is_code(value) or is_technical(bare) or _GENERIC.match(after):
        return False
    if not _LETTERS.fullmatch(value):
        return bare.isascii() or not bare.isalpha()
    is_joined = "_" in value and (value.isupper() or not value[0].isupper())
    names_a_variable = is_joined or value.lower() in name.lower() or secrecy(value)
    return not names_a_variable and not (sign != "=" and _GOES_ON.match(after))


FINDERS = (Finder(_find, names.CUES),)
