"""The names in paths and in source code that could be taken for secrets.

Strings and comments give none, since a password may stand there. A piece of a file can start in the middle of either,
so a name also has to be used as only code uses one.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.values import looks_made_up

SHORTEST_NAME, LONGEST_NAME, LONGEST_LINE, SCANNED = 6, 64, 200, 24_000

_SUFFIX = (
    r"\.(?:py[ix]?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|swift|cs|[ch](?:pp)?|cc|mm?|rb|php|exs?|erl|dart|lua"
    r"|zig|hs|ml|clj|jl|sol)\b"
)
_SOURCE = lazy(_SUFFIX + "$")
_FILE = lazy(_SUFFIX)
_FOUND_IN_SOURCE = lazy(rf"[^\s:]+{_SUFFIX}[:-](?:\d++[:-])?")
_CLASSES = bytes(
    ord("0" if chr(byte).isdigit() else "a" if chr(byte).isalpha() or chr(byte) == "_" else " ") for byte in range(128)
).ljust(256)
_FROM_A_DIGIT = lazy(rb"0(?<=a0)[a0]*+")
_OUTSIDE_STRINGS = lazy(r"""(?!\s*+(?:\*|--))(?:[^"'`#/]|/(?![/*])|"(?:\\.|[^"])*+"|'(?:\\.|[^'])*+')*+""")
_USED_BEFORE = lazy(
    r"^\s*+(?:import|export|from|use|using) [^=]*+$|(?:</?|::|\w[(.]|\b(?:class|def|fn|func|function|struct|enum|trait"
    r"|interface|type|const|let|var|val|extends|implements|return) )$"
)
_USED_AFTER = lazy(r"\(|\.[A-Za-z_]\w*+[(.,;)]|::| :?= |=[\w{]|<[A-Z]")
_LISTED = lazy(r"\s++\w++,\s*+|.* = \w++;\s*+")
_PIECES = lazy(r"[\w-]++")
_ESCAPE = lazy(r"\\[A-Za-z]")
_SEARCH = lazy(r"(?:^|[\s|;&(])(?:[ef]?grep|rg|ag|ack)(?: -[\w=.*-]++| \d++)*+ (\"[^\"]++\"|'[^']++'|\S++)")


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path, max(0, len(path) - 8)))


@lru_cache(maxsize=256)
def names_in_path(path: str) -> tuple[str, ...]:
    """A search pattern is read in the same way."""
    pieces = _PIECES.findall(_ESCAPE.sub(" ", path[:SCANNED]))
    return tuple(filter(_could_be_taken, [*pieces, *(part for piece in pieces for part in piece.split("-"))]))


def names_searched_by(command: str) -> tuple[str, ...]:
    return names_in_path(" ".join(_SEARCH.findall(command)))


def names_in_source(source: str, is_known: Callable[[str], bool]) -> Iterator[str]:
    for name, before, after in _candidates(source, is_known):
        if _is_code(name, before, after):
            yield name


def names_in_listing(listing: str, is_known: Callable[[str], bool]) -> Iterator[str]:
    """Those of source files, and those in the lines that a search found in such files."""
    for name, before, after in _candidates(listing, is_known):
        found = _FOUND_IN_SOURCE.match(before)
        if _is_code(name, before[found.end() :], after) if found else _FILE.match(after):
            yield name


def _candidates(text: str, is_known: Callable[[str], bool]) -> Iterator[tuple[str, str, str]]:
    """Each new word with a digit in it that could be taken for a secret, and its line on either side."""
    classes, end = text[:SCANNED].encode("ascii", "replace").translate(_CLASSES), 0
    while rest := _FROM_A_DIGIT.search(classes, end):
        start, end = classes.rfind(b" ", 0, rest.start()) + 1, rest.end()
        if end - start >= SHORTEST_NAME and not text[start].isdigit() and _could_be_taken(name := text[start:end]):
            if is_known(name):
                continue
            before = text[max(0, start - LONGEST_LINE) : start].rpartition("\n")[2]
            if len(before) < LONGEST_LINE:
                yield name, before, text[end : end + LONGEST_NAME].partition("\n")[0]


def _is_code(name: str, before: str, after: str) -> bool:
    used = _USED_AFTER.match(after) or _USED_BEFORE.search(before) or _LISTED.fullmatch(before + name + after)
    return bool(used and _OUTSIDE_STRINGS.fullmatch(before))


@lru_cache(maxsize=512)
def _could_be_taken(name: str) -> bool:
    return len(name) <= LONGEST_NAME and looks_made_up(name)
