"""The words that narrow a prohibition. Every one must be understood, or the rule gets no check."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from context_graph.daemon.calls.facts import Medium
from context_graph.daemon.rules.english.prose import Q, Quotes
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.rules.globs import LANGUAGES, SIDE_CODE, TESTS, globs_of, is_path

_QUOTES = rf"{Q}(?:(?:,|/| or| and|, or|, and) ?{Q})*"
_IN = r"(?:in|inside|within|under|into|to|from|for|on|of|when writing) (?:the |any |all |your |our |a |new )*"
_BRANCH = rf"(?:main|master|develop|trunk|production|default|protected|shared|{Q})"
_ASKING = (
    r"\b(?:ask\w*|request\w*|told|tells?|instruct\w*|permission|approv\w+|confirm\w*|consent|authori[sz]\w+|directed"
    r"|says?|sign-?off|go-ahead|checking with|discuss\w*|consult\w*)\b"
)
_OWN_WORK = (
    r"(?:running|writing|making|adding|installing|managing|working|editing|using|committing|pushing|staging|coding"
    r"|you (?:commit|push|run|write))\b"
    rf"(?: (?:any|new|on|in|with|this|the|shell|git|python|commands?|code|changes|files|packages|dependencies|scripts"
    rf"|repo|repository|project|{Q}))*"
)
_PURPOSES = (
    r"(?:(?:python|js|node|all|any|new|debug|package|dependency|running|installing|managing|and|or) )*"
    r"(?:logging|debugging|searching|output|management|manager|dependencies|packages|installs?|installation|commands"
    r"|scripts"
    r"|operations|everything|anything|types?|typing|type (?:hints|annotations)|any reason|paths?|file paths)"
)
_PIECES = {
    "asked": rf"(?:unless|without|until|except (?:when|if)|only (?:when|if|with))\b[^;]{{0,60}}?{_ASKING}.*"
    r"|(?:until|before) i(?:'ve)? \w.*",
    "by_hand": r"directly|manually|by hand|yourself|on your own|in place",
    "host": r"locally|on (?:(?:the|your|my|this) )?(?:host(?: machine| system)?|(?:local )?machine)"
    r"|outside (?:of )?(?:the |a )?(?:docker(?: container)?|(?:dev ?)?containers?)",
    "reason": r"(?:because|since|as (?:it|they|this|that|these)|so (?:that|we|it)|even (?:if|when|for|to|in)|it'?s"
    r"|to (?:bypass|skip|avoid|silence|suppress|get (?:a)?round|work around|make \w+ pass|fix|prevent|ensure|keep"
    r"|install|manage|stage))\b.*",
    "message": rf"(?:{_IN}|as )(?:git )?commits?(?: (?:messages?|subjects?|titles?|bod(?:y|ies)|trailers?))?"
    r"|when (?:writing|creating|making) (?:a )?commits?(?: messages?)?",
    "pull": rf"(?:{_IN}|when (?:creating|opening) (?:a )?)?(?:prs?|pull requests?)"
    r"(?: (?:descriptions?|titles?|bod(?:y|ies)))?|in the (?:body|description)",
    "spared": rf"(?:except|outside|other than|apart from|but not|unless)(?: (?:in|inside|for|of|within"
    rf"|under))? (?:the )?"
    rf"(?:(?P<spared_tests>tests?|test code|test files)|(?P<spared_paths>{_QUOTES})|(?P<spared_name>\w+) "
    r"(?:implementation|module|itself))(?: (?:directory|folder|files?))?",
    "everywhere": rf"{_IN}tests? (?:or|and) (?:production|source|library)(?: code)?",
    "tests": rf"{_IN}(?:(?:unit|integration|e2e|vitest|jest) )?(?:tests?|specs?)(?: (?:code|files?|suite))?",
    "product": rf"{_IN}(?:production|library|application|app|source|non-test|runtime|shipped|committed)"
    r" (?:code|paths?|files|crates)(?: paths)?|in production",
    "language": rf"{_IN}(?P<tongue>{'|'.join(map(re.escape, LANGUAGES))})(?: (?:code|files?|sources?))?",
    "branch": rf"(?:to|on|onto|into|against) (?:the |a |origin[ /])?(?P<branches>{_BRANCH}"
    rf"(?:(?:/|, | or | and |, or ){_BRANCH})*)(?: branch(?:es)?)?",
    "paths": rf"(?:in|inside|within|under|from) (?:the )?(?:files (?:in|under) )?(?P<places>{_QUOTES})"
    r"(?: (?:directory|folder|files?|package|code|module|crate))?",
    "with": rf"(?:with|on|when (?:running|using)) (?P<added>{_QUOTES})(?: flags?)?",
    "lacks": rf"without (?:the )?(?P<lacking>{_QUOTES})(?: flag| prefix)?",
    "bare": r"without (?:any |an? )?(?:arguments?|args|filters?|paths?|specifying .*)|alone|by itself|on its own"
    r"|on the (?:whole|entire) \w+",
    "prose": r"in (?:code comments|comments|docs|documentation|output|logs)",
    "idle": r"(?:(?:in|for|from|to|inside|within|across|throughout) (?:this|the|our) (?:entire |whole )?"
    r"(?:repo(?:sitory)?|project|codebase|monorepo|workspace|code|session)|(?:to|in|into) (?:git(?:hub)?"
    r"|version control"
    rf"|source control|(?:the )?remote|origin)|(?:in|from) (?:any |new |your )?code|on {Q}$|when {_OWN_WORK}"
    rf"|for {_PURPOSES}"
    r"|ever|at all|again|any ?more|anywhere|everywhere|here|please|pls|automatically|proactively|<for_now>|first|only"
    r"|exclusively|instead|under any circumstances|in any (?:context|form)|including (?:in )?tests?(?: code)?"
    r"|at any (?:time|point)|whatsoever|allowed|for (?:you|me)|etc\.?|and"
    r"|or)",
    "part": r"(?:in|inside|within) (?:the )?(?P<name>[a-z][\w-]{2,})(?: (?:package|module|crate|app|code|layer))?$",
}
_PIECE = regex("[ ,]*(?:" + "|".join(f"(?P<{name}>{piece})" for name, piece in _PIECES.items()) + r")(?![\w-])")
# "In code, comments or commits" is read as "in code in comments in commits".
_NEXT_PLACE = regex(r"(?:,? (?:or|and) |, |/)(?=(?:code|comments|docs|documentation|commits?|prs?|pull requests?)\b)")
TRUNKS = ("main", "master")


@dataclass(slots=True)
class Limits:
    by_hand: bool = False
    bare: bool = False
    on_host: bool = False
    places: list[Medium] = field(default_factory=list)
    in_code: bool = False  # Beside any messages.
    in_prose: bool = False
    globs: list[str] = field(default_factory=list)
    excepted: list[str] = field(default_factory=list)
    branches: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)  # It is barred only together with one of these.
    spared: list[str] = field(default_factory=list)  # Flags, wrappers or commands that excuse it.


def limits_of(phrases: Iterable[str], quotes: Quotes) -> Limits | None:
    limits = Limits()
    for phrase in phrases:
        phrase, at = _NEXT_PLACE.sub(" in ", phrase.strip(" ,")), 0
        while at < len(phrase):
            piece = _PIECE.match(phrase, at)
            if not piece or not _apply(piece, limits, quotes):
                return None
            at = piece.end()
    return None if limits.in_prose and not (limits.in_code or limits.places) else limits


def _apply(piece: re.Match[str], limits: Limits, quotes: Quotes) -> bool:
    quoted = quotes.within(piece[0])
    match piece.lastgroup:
        case "by_hand":
            limits.by_hand = True
        case "host":
            limits.on_host = True
        case "bare":
            limits.bare = True
        case "message":
            limits.places.append(Medium.COMMIT)
        case "pull":
            limits.places.append(Medium.PULL_REQUEST)
        case "prose":
            limits.in_prose = True
        case "idle":
            limits.in_code |= piece[0].endswith("code")
        case "spared":
            limits.excepted += TESTS if piece["spared_tests"] else ()
            limits.excepted += [f"**/*{piece['spared_name']}*"] if piece["spared_name"] else ()
            limits.excepted += [glob for text in quoted if is_path(text) for glob in globs_of(text, anywhere=True)]
            limits.spared += [text for text in quoted if not is_path(text)]
        case "tests":
            limits.globs += TESTS
        case "product":
            limits.excepted += TESTS + SIDE_CODE
        case "language":
            limits.globs += [f"**/*.{suffix}" for suffix in LANGUAGES[piece["tongue"]]]
        case "branch":
            names = re.findall(r"[a-z]{4,}", piece["branches"]) + [text.removeprefix("origin/") for text in quoted]
            if names == ["PATH"]:
                return True
            if any(name.startswith("-") or " " in name or name == "git" for name in names):
                limits.added += quoted
            else:
                vague = {"default", "protected", "shared"}
                limits.branches += [each for name in names for each in (TRUNKS if name in vague else [name])]
        case "paths":
            limits.globs += [glob for text in quoted for glob in globs_of(text)]
            return all(re.fullmatch(r"[\w./*@-]+", text) for text in quoted)
        case "with":
            limits.added += quoted
        case "lacks":
            limits.spared += quoted
        case "part":
            limits.globs.append(f"**/{piece['name']}/**")
    return True
