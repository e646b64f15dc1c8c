"""A secret that is typed into a form: by a browser tool's command, by a test's code, or through a tool's arguments."""

import shlex
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import Finder
from context_graph.daemon.secrets.labels import label_in, words_in
from context_graph.daemon.secrets.names import secrecy
from context_graph.daemon.secrets.tables import WORDS
from context_graph.daemon.secrets.text import Span, Text, places, word_set
from context_graph.daemon.secrets.values import is_slug, is_stand_in, looks_chosen, looks_made_up, looks_random

LONGEST = 200  # Of a label, and of what is typed.

Field = tuple[str, str]

_VERBS = (
    r"(?:fill(?:_?[iI]n)?|type(?:_?[tT]ext)?|[sS]end_?[kK]eys|[sS]et_?[vV]alue|(?:input|enter|insert|set)_?[tT]ext"
    r"|press_?[sS]equentially|(?:Fill|Type)Async|fillField|Fill|val|set)"
)
_VERB_STARTS = word_set("fill type send set input enter insert press val")
_STRING = r"""(?:\\"(?:(?!\\").){1,200}+\\"|"(?:\\.|[^"\n]){1,200}+"|'(?:\\.|[^'\n]){1,200}+'|`[^`\n]{1,200}+`)"""
_BRACKETS = r"\((?:[^()\n]|\([^()\n]{0,200}+\)){0,200}+\)"
_ARGUMENT = rf"(?:{_STRING}|{_BRACKETS}|[^\s,()\"'`]){{1,200}}+"
_TYPING = lazy(
    rf"(?<![\w-])(?:{_VERBS}(?:\(\s*+(?P<field>{_ARGUMENT}),\s*+(?:\w++ ?[:=] ?)?(?P<argument>{_STRING})"
    rf"|(?<!set) (?P<operand>{_ARGUMENT})(?:, with:| with| --\w++)? (?P<word>{_STRING}|[^\s\"';|&]{{1,200}}+)"
    rf"(?= *+(?:[\r\n;|&`\"]|\Z|--|\d?>)))"
    rf"|(?:(?<=\.)(?:{_VERBS}\(\s*+|value ?= ?)|(?<=[\"'] )(?:fill|type) )(?P<given>{_STRING}))"
)
# What a method is called on: a name and its calls, which may run over several lines.
_RECEIVER = lazy(rf"(?:\s*+\??\.|[\w$]|{_BRACKETS}|\[[^\]\n]{{0,80}}+\]|{_STRING} $)++")
# A browser tool's outline of a page shows what its fields hold.
_SHOWN = lazy(r'textbox "([^"\n]{1,80}+)"(?: \[[^\]\n]{1,40}+\])*+: "?([^\r\n"]{1,200}+)')
_REFERENCE = lazy(r"[\"']?@?[a-z]{0,4}[_=]?\d[\d_]*+[\"']?")
_KEYSTROKES = lazy(r"(?:\{\w++\}|\\n)++$")
_TYPES = lazy(r"fill|type|input")
_VALUE_KEYS = word_set("value text keys input content")
_LABEL_KEYS = word_set("element selector locator target field label placeholder name key id type xpath css")


def typed_in(text: str) -> Iterator[Span]:
    lowered = text.encode("ascii", "replace").lower().decode()
    starts = (at for start in _VERB_STARTS for at in places(lowered, start))
    for typing in filter(None, (_TYPING.match(text, at) for at in starts)):
        group = typing.lastgroup or ""
        field = typing["field"] or typing["operand"] or _receiver(text, typing.start())
        start, end = typing.span(group)
        quote = 2 if text.startswith('\\"', start) else int(text[start] in "\"'`")
        value = _KEYSTROKES.sub("", text[start + quote : end - quote])
        if _REFERENCE.fullmatch(field):
            secret = looks_chosen(value)
        elif not quote and field[0] not in "\"'#.[" and "=" not in field:  # It may be a sentence.
            secret = looks_chosen(value) and _belongs_in(field, value)
        else:
            secret = _belongs_in(field, value) and value not in WORDS["grammar"] | WORDS["form"]
        if secret:
            yield start + quote, start + quote + len(value)


def _receiver(text: str, end: int) -> str:
    chains = _RECEIVER.findall(text, max(0, end - LONGEST), end)
    return str(chains[-1]) if chains else "."


def _belongs_in(field: str, value: str) -> bool:
    """Whatever goes into a password field is a password. Elsewhere the value has to look the part."""
    if not (label := label_in(field)) or len(value) < 3 or (is_stand_in(value) and not looks_chosen(value[1:])):
        return False
    if value.startswith(("${", "$(", "{{")) or (value[0] == "$" and value.isupper()):
        return False
    if label.vague:
        return len(value) >= 16 and looks_random(value)
    if label.rest and label.rest[0] not in ("for", "of"):
        return looks_chosen(value)
    return label.password or label.word in ("pass", "pin") or (looks_made_up(value) and not is_slug(value))


def secrets_among(tool: str, fields: list[Field], find: Callable[[str], list[str]]) -> Iterator[str]:
    """The values of a tool's arguments that only a name or a neighbour gives away. `find` gives a text's secrets."""
    for key, group in groupby(fields, key=lambda field: field[0]):
        values = [value for _, value in group if len(value) <= LONGEST]
        if len(values) > 1:  # A list may be a command line.
            yield from find(shlex.join(values))
        yield from (value for value in values if _is_given(key, value, find))
    for entry in _entries(fields):
        labels = [value for key, value in entry.items() if key in _LABEL_KEYS and len(value) <= LONGEST]
        if {"by", "value"} <= entry.keys():  # Selenium finds a field by a value.
            labels.append(entry.pop("value")[:LONGEST])
        named = [label for label in labels if not _REFERENCE.fullmatch(label)]
        if "secret" in tool.rpartition("__")[2] and 0 < len(entry.get("value", "")) <= LONGEST:
            named.append("secret")
        blind = not named and _TYPES.search(f"{tool.rpartition('__')[2]} {entry.get('action')}")
        for value in (entry[key] for key in _VALUE_KEYS & entry.keys()):
            if len(value) > LONGEST or "\n" in value:
                continue
            if (blind and looks_chosen(value)) or any(_is_given(label, value, find) for label in named):
                yield value


def _is_given(label: str, value: str, find: Callable[[str], list[str]]) -> bool:
    if label.isidentifier() and secrecy(label):
        return bool(find(f'{label}="{value}"'))
    return _belongs_in(label, value)


def _entries(fields: list[Field]) -> Iterator[dict[str, str]]:
    """The fields come flat. A key that comes again starts the next object of a list."""
    entry: dict[str, str] = {}
    for key, value in fields:
        if (key := _last_word(key)) in entry:
            yield entry
            entry = {}
        entry[key] = value
    yield entry


@lru_cache(maxsize=256)
def _last_word(key: str) -> str:
    return "".join(words_in(key)[-1:])


def _shown(text: Text) -> Iterator[Span]:
    return (field.span(2) for field in _SHOWN.finditer(text.raw) if _belongs_in(field[1], field[2]))


FINDERS = (
    Finder(lambda text: typed_in(text.raw), word_set("fill passw* pwd sendkeys playwright browser cy")),
    Finder(_shown, word_set("textbox")),
)
