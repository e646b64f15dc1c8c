"""The words, identifiers and file names in a text: what a goal is made of.

Terms are logged with every event, so each list is capped, and only the two ends of a long text are read.
"""

import re
import unicodedata
from functools import lru_cache

from msgspec import Struct

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.values import looks_random

HEAD_CHARS, TAIL_CHARS = 3000, 1000
MAX_WORDS, MAX_SYMBOLS, MAX_FILES = 120, 60, 30
MAX_TERM_CHARS = 48
FIRST_WORDS = 20  # So many words of a call say what it is about.
_LINE = 160

# Thai, Lao, Burmese, Khmer, kana and Han put no space between words, and Korean joins particles to them.
UNSPACED = lazy("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
# The marks are the vowels of Indic scripts, which \w leaves out.
_FOREIGN_WORD = lazy(r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff]){3,}")
_SEPARATORS = bytes(byte if chr(byte).isalnum() or chr(byte) in "._-" else 32 for byte in range(128)).ljust(256)
_WORD = lazy(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}(?![a-z])")
_JOINT = lazy(r"[a-z][A-Z]|[A-Za-z]\d*[_-][A-Za-z]|[A-Z]{2}[a-z]{2}")
_GENERATED = lazy(r"\d[A-Za-z]+\d+[A-Za-z]|\d{5}")
_SUFFIXES = (
    "c cc cfg cjs clj conf cpp cs css csv dart erl ex exs go gradle h heex hpp hs html ini ipynb java jl js json jsonl "
    "jsx kt lock lua md mdx mjs ml nix php pl proto py pyi pyx r rb rs rst scala scss sh sql svelte swift tex tf toml "
    "ts tsv tsx txt vue xml yaml yml zig"
)
_FILE_SUFFIXES = frozenset(_SUFFIXES.split())


class Terms(Struct, omit_defaults=True):
    """Each list is without repeats, in the order of the text. No term holds a space."""

    words: list[str] = []  # Plain words and the parts of identifiers, in lower case.
    symbols: list[str] = []  # Identifiers of several parts: parse_header, HttpClient.
    files: list[str] = []  # File names, without their folders.

    @property
    def names(self) -> list[str]:
        return self.symbols + self.files

    @property
    def all(self) -> list[str]:
        return self.words + self.symbols + self.files


def terms_of(text: str) -> Terms:
    words, symbols, files = _remembered(text) if len(text) < _LINE else _read(text)
    return Terms(words[:MAX_WORDS], symbols[:MAX_SYMBOLS], files[:MAX_FILES])


def _read(text: str) -> tuple[list[str], list[str], list[str]]:
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]} {text[-TAIL_CHARS:]}"
    foreign: list[str] = []
    if not text.isascii():
        foreign, text = _foreign_words(text)
    # Splitting bytes is several times faster than a regular expression, and leaves it few tokens to look at.
    pieces = text.encode("ascii", "replace").translate(_SEPARATORS).decode().split()
    parts: list[str] = []
    symbols: list[str] = []
    files: list[str] = []
    for token in dict.fromkeys(pieces):
        if not 2 < len(token) <= MAX_TERM_CHARS:
            continue
        if token.isalpha() and token.islower():
            parts.append(token)
        else:
            its_parts, its_symbols, its_files = _take_apart(token)
            parts += its_parts
            if its_symbols or its_files:
                symbols += its_symbols
                files += its_files
    words = foreign[: MAX_WORDS // 2] + parts + foreign[MAX_WORDS // 2 :] if foreign else parts
    return [*dict.fromkeys(words)], [*dict.fromkeys(symbols)], [*dict.fromkeys(files)]


_remembered = lru_cache(maxsize=256)(_read)  # The same paths and commands come again and again.


@lru_cache(maxsize=4096)  # Work keeps coming back to the same identifiers.
def _take_apart(token: str) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """The words, symbols and file names in one token."""
    if _GENERATED.search(token) or (len(token) >= 16 and "." not in token and looks_random(token)):
        return (), (), ()
    words = tuple(map(str.lower, _WORD.findall(token)))
    if "." not in token:
        return words, (token.strip("-"),) if _JOINT.search(token) else (), ()
    bare = token.strip(".-")
    names = bare.split(".")
    symbols = tuple([name.strip("-") for name in names if _JOINT.search(name)])
    return words, symbols, (bare,) if len(names) > 1 and names[-1] in _FILE_SUFFIXES else ()


def _foreign_words(text: str) -> tuple[list[str], str]:
    """The words that are not plain ASCII, and the text without them. Unspaced scripts give overlapping pairs."""
    words: list[str] = []

    def take_pairs(run: re.Match[str]) -> str:
        words.extend(run[0][at : at + 2] for at in range(len(run[0]) - 1))
        return " "

    def take_word(word: re.Match[str]) -> str:
        if word[0].isascii():
            return word[0]
        words.append(word[0].lower()[:MAX_TERM_CHARS])
        return " "

    pieces = [
        piece
        if piece.isascii()
        else _FOREIGN_WORD.sub(take_word, UNSPACED.sub(take_pairs, unicodedata.normalize("NFKC", piece)))
        for piece in dict.fromkeys(text.split())
    ]
    return list(dict.fromkeys(words)), " ".join(pieces)
