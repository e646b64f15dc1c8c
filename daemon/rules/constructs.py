"""Text that a rule can bar from code or a message: a quoted token, or a construct that has a name in English."""

import re
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules.globs import LANGUAGES

_TS = LANGUAGES["typescript"]
_JS = _TS + LANGUAGES["javascript"]
_PY = LANGUAGES["python"]
SOURCE = frozenset(
    {suffix for name, suffixes in LANGUAGES.items() if name != "markdown" for suffix in suffixes}
    | {"c", "h", "cc", "cpp", "hpp", "cs", "php", "ex", "exs", "lua", "sh", "scala", "dart", "zig", "html", "sql"}
)
_HASH_COMMENTS = frozenset({"py", "pyi", "rb", "sh", "ex", "exs", "yml", "yaml", "toml"})
_STRING = r'"""[\s\S]*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"|\'(?:\\.|[^\'\\\n])*+\''
_HASH_PROSE = lazy(rf"{_STRING}|(?P<comment>#.*)")
_SLASH_PROSE = lazy(rf"{_STRING}|`[^`]*+`|(?P<comment>//.*|/\*[\s\S]*?(?:\*/|\Z)|^[ \t]*+\* .*)", re.MULTILINE)


class View(Enum):
    """How much of a file's text is searched."""

    CODE = auto()  # Neither comments nor strings.
    LIVE = auto()  # No comments.
    ALL = auto()


class Construct(NamedTuple):
    phrase: str  # Its names, as a pattern over a noun phrase or a quote in lower case.
    pattern: str
    suffixes: tuple[str, ...] = ()  # With none, any source file.
    view: View = View.CODE
    words: str = ""  # Those by which a user would ask for it, beside its key.


_SILENCERS = r"eslint-disable|biome-ignore|# ?noqa|# ?pylint: ?disable|// ?nolint|#\[allow\(|rubocop:disable"
_TYPE_SILENCERS = r"@ts-(?:ignore|nocheck)|# ?(?:type|pyright): ?ignore"
_SILENCING = r"[- ](?:disabl\w+|ignores?|suppress\w+)|(?:suppress|disable|silence) "
_AI = r"(?:claude(?: code)?|ai|llm|anthropic|agent|assistant|tool)"
CONSTRUCTS = {
    "any": Construct(r"(?:explicit )?any(?: types?)?", r"(?:[:<|,=] ?|\bas )any\b(?![ \t]*[\w(.])|\bany\[\]", _TS),
    "class": Construct(r"class(?:es)?", r"^[ \t]*+(?:export )?(?:default |abstract )?class \w", _JS + _PY),
    "class component": Construct(r"class(?:-based)? components", r"\bextends (?:React\.)?(?:Pure)?Component\b", _JS),
    "enum": Construct(r"(?:typescript )?enums?", r"\benum \w+ ?\{", _TS),
    "var": Construct(r"var", r"\bvar [\w{\[]", _JS),
    "require": Construct(r"require(?:\(\))?|commonjs", r"(?<![.\w])require\(|\bmodule\.exports\b", _JS),
    "default export": Construct(r"default exports?", r"\bexport default\b", _JS),
    "non-null": Construct(r"non-null assertions?", r"[\w)\]]!(?=[.;,)\[])", _TS),
    "inline style": Construct(r"inline (?:styles?|css)", r"\bstyle=[{\"]", (*_JS, "html"), View.LIVE),
    "console": Construct(r"console(?: (?:logs?|logging|statements|calls))?", r"\bconsole\.\w+\(", _JS),
    "debugger": Construct(r"debugger", r"^[ \t]*+debugger\b", _JS),
    "print": Construct(r"prints?(?:\(\))?", r"(?<![.\w])(?<!def )print\(", (*_PY, "swift", "dart")),
    "panic": Construct(r"panics?", r"\bpanic!?\(", ("go", "rs")),
    "unwrap": Construct(r"\.?unwraps?(?:\(\))?", r"\.unwrap\(\)", ("rs",)),
    "unsafe": Construct(r"unsafe(?: code| rust)?", r"\bunsafe (?:\{|fn|impl)", ("rs",)),
    "assert": Construct(r"assert", r"^[ \t]*+assert ", _PY),
    "bare except": Construct(r"bare excepts?|except:", r"\bexcept ?:", _PY),
    "wildcard import": Construct(
        r"(?:wildcard|star|glob) imports?|(?:from \S+ )?import \*",
        r"\bimport \*(?! as)|^import [\w.]+\.\*|^use (?!super)[\w:]+::\*",
    ),
    "relative import": Construct(r"relative imports?", r"^[ \t]*+from \.[\w.]* import\b", _PY),
    "inline import": Construct(
        r"(?:inline|local|function-level|lazy|nested) imports?|imports? (?:inside|within|in) (?:of )?(?:a )?functions?"
        r"(?: bodies)?(?: or methods)?",
        r"^[ \t]*+(?:async )?def .*\n(?:[ \t]++\S.*\n|[ \t]*+\n){0,5}?[ \t]++(?:import \w|from [\w.]+ import )"
        r"|^([ \t]++)(?:import \w|from [\w.]+ import ).*+\n\n?\1(?!import |from |#)\w",
        _PY,
    ),
    "mock": Construct(
        r"mock(?:s|ing)?",
        r"\b(?:jest|vi)\.mock\(|\b(?:Magic|Async)?Mock\(|\bunittest(?:\.| import )mock\b|\bmock(?:er)?\.patch\b"
        r"|@patch\b",
    ),
    "skip": Construct(
        r"(?:skip|disable)(?:ped|d)? (?:failing )?tests?",
        r"\b(?:it|test|describe|mark|pytest|unittest)\.skip\b|\bt\.Skip\w*\(|#\[ignore\b|\bx(?:it|describe)\(",
    ),
    "todo": Construct(r"todos?:?", r"(?:#|//|/\*) ?TODO\b", view=View.ALL),
    "lint suppression": Construct(
        rf"(?:inline )?(?:(?:es)?lint(?:er)?|clippy)(?: rule)?(?:{_SILENCING})|(?:{_SILENCING})(?:es)?lint\w*"
        r"(?: rules| warnings| errors)?",
        _SILENCERS,
        view=View.ALL,
        words="disable suppress ignore",
    ),
    "type suppression": Construct(
        rf"type(?:{_SILENCING})|(?:{_SILENCING})type (?:errors|checks?|checking)",
        _TYPE_SILENCERS,
        view=View.ALL,
        words="disable suppress ignore",
    ),
    "emoji": Construct(r"emojis?", "[\U0001f300-\U0001faff✅❌✨⭐⚡]", view=View.ALL),
    "em dash": Construct(r"em[- ]?dash(?:es)?|—", "—", view=View.ALL),
    "co-author": Construct(r"co-?author(?:s|ed)?(?:[- ]by)?:?(?: .*)?", r"(?i)co-authored-by:", view=View.ALL),
    "attribution": Construct(
        rf"(?:{_AI}[ /-])+(?:attributions?|signatures?|branding|mentions?|credits?)|attributions?"
        rf"|(?:mention|credit|reference) {_AI}(?:(?:,| or|, or) {_AI})*|.{{0,3}}generated (?:with|by)(?: \[?{_AI}.*)?",
        r"(?i)co-authored-by: claude|generated (?:with|by) \[?(?:claude|ai\b)",
        view=View.ALL,
    ),
    "test plan": Construct(r"(?:separate )?test plans?", r"(?im)^[#* ]{1,8}test plan\b", view=View.ALL),
    "conventional prefix": Construct(
        r"conventional[- ]commits?(?: prefixes| format| style)?",
        r"\A(?:feat|fix|chore|docs|refactor|perf|ci|test|build|style)(?:\([^)\n]*\))?!?: ",
        view=View.ALL,
    ),
}
OF_MESSAGES = frozenset({"co-author", "attribution", "test plan", "conventional prefix"})
OF_ANY_TEXT = OF_MESSAGES | {"emoji", "em dash"}
PRINTING = lazy(r"(?i)console|print")
# Too common in code, in other senses, for a search to mean anything.
_VAGUE = lazy(
    r"type|interface|function|let|const|if|else|for|while|try|catch|return|import|from|as|new|this|self|null|None|true"
    r"|false|True|False|undefined|object|string|str|int|dict|list|main|test|it|describe|expect|Error|Exception|async"
    r"|await"
)


class Search(NamedTuple):
    pattern: re.Pattern[str]
    suffixes: tuple[str, ...]
    view: View
    hint: str = ""  # Text that every match holds.


@cache
def _names() -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(f"(?:{construct.phrase})(?![\\w-])")) for name, construct in CONSTRUCTS.items()]


def construct_named(phrase: str) -> str | None:
    return next((name for name, pattern in _names() if pattern.fullmatch(phrase)), None)


def constructs_opening(phrase: str) -> list[tuple[str, str]]:
    """Constructs of several words with which the phrase opens, each with the words that are left."""
    found = ((name, pattern.match(phrase)) for name, pattern in _names())
    return [(name, phrase[match.end() :]) for name, match in found if match and " " in match[0]]


def is_token(text: str, beside: list[str]) -> bool:
    """Whether a quote is distinct enough to be searched for in code. `beside` are nouns that it may only illustrate."""
    wordy = re.fullmatch(r"[A-Za-z' ,]+", text) and not re.search(r"[a-z][A-Z]", text)
    if wordy and (beside or (" " in text and not re.fullmatch(r"(?:as|export|import|new) \w+", text))):
        return False
    return 2 < len(text) <= 60 and not _VAGUE.fullmatch(text) and bool(re.search(r"[A-Za-z]{2}", text))


@cache
def construct_search(name: str) -> Search:
    construct = CONSTRUCTS[name]
    return Search(re.compile(construct.pattern, re.MULTILINE), construct.suffixes, construct.view)


@lru_cache(maxsize=1024)
def token_search(token: str) -> Search:
    """A token in code. Its brackets and a last `*` stand for whatever is there."""
    if re.match(r"#|//|/\*|@ts-|eslint-|biome-|noqa|nolint|type: ?ignore|FIXME|XXX", token):
        literal = re.escape(re.sub(r"\(?\.\.\..*", "", token)).replace(r"\ ", " ?")
        return Search(re.compile(literal), (), View.ALL)
    stem = re.sub(r"(?<=[\w!][(\[])(?:[A-Z]|[a-z]{1,4}|\.\.\.|…)?(?:, ?\w+)?[)\]]$", "", token).removesuffix("*")
    name = re.escape(stem)
    if re.fullmatch(r"(?:@|node:)?[a-z][a-z\d/-]*", token) and (token[0] != "@" or "/" in token):
        # A plain word is also many a variable's name, so only its import and its call count.
        imported = rf"^[ \t]*+(?:import|from|use) {name}\b(?!-)|(?:from |import |require\()[\"']{name}[\"'/]"
        return Search(re.compile(rf"{imported}|^[^\"'\n]*?(?<![.\w]){name}!?\(", re.MULTILINE), (), View.LIVE, stem)
    start = r"(?<![.\w])" if re.match(r"[A-Z]\w*$|\w+\($", stem) else r"(?<!\w)" if re.match(r"\w", stem) else ""
    end = r"(?!\w)" if re.search(r"\w$", stem) and not token.endswith("*") else ""
    return Search(re.compile(start + name + end), (), View.LIVE if re.search("[\"']", token) else View.CODE, stem)


@lru_cache(maxsize=1024)
def message_search(token: str) -> re.Pattern[str]:
    """A token in a message. One such as `fix:` counts only where a line starts."""
    start = "^" if token.endswith(":") else r"(?<![\w./-])"
    end = r"(?!\w|\.\w)" if token[-1].isalnum() else ""
    return re.compile(start + re.escape(token) + end, re.IGNORECASE | re.MULTILINE)


@lru_cache(maxsize=6)  # Every rule asks for the same few.
def view_of(text: str, suffix: str, view: View) -> str:
    if view is View.ALL:
        return text
    prose = _HASH_PROSE if suffix in _HASH_COMMENTS else _SLASH_PROSE
    if view is View.CODE:
        return prose.sub(lambda match: "" if match["comment"] else '""', text)
    return prose.sub(lambda match: "" if match["comment"] or match[0].startswith('"""') else match[0], text)
