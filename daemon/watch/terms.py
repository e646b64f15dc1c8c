"""The words, identifiers and paths in a text: what a goal is made of.

Terms are logged with every event, so each list is capped, and only the two ends of a long text are read.
"""

import re
import unicodedata
from itertools import islice

from msgspec import Struct

HEAD_CHARS, TAIL_CHARS = 3000, 1000
MAX_WORDS, MAX_SYMBOLS, MAX_FILES = 120, 60, 30
MAX_TERM_CHARS = 48

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
# Python's \w leaves out combining marks, which are the vowels of Indic scripts.
_TOKEN = re.compile(r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff.-]{3,}")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FILE = re.compile(r"[\w.-]*\w\w\.[a-z][a-z0-9]{0,5}")


class Terms(Struct, omit_defaults=True):
    """Each list is in lower case, without repeats, in the order of the text."""

    words: list[str] = []  # Plain words, and the parts of identifiers.
    symbols: list[str] = []  # Identifiers of several parts: parse_header, HttpClient.
    files: list[str] = []  # File names, without their folders.


def terms_of(text: str) -> Terms:
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]} {text[-TAIL_CHARS:]}"
    words: dict[str, None] = {}
    symbols: dict[str, None] = {}
    files: dict[str, None] = {}
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        for run in _UNSPACED_RUN.findall(text):
            words.update((run[at : at + 2], None) for at in range(len(run) - 1))
        text = _UNSPACED_RUN.sub(" ", text)
    for token in dict.fromkeys(_TOKEN.findall(text)):
        if len(token) > MAX_TERM_CHARS:
            continue
        if "." in token and _FILE.fullmatch(token.strip(".")):
            files[token.strip(".").lower()] = None
        for name in token.split("."):
            parts = _PART.findall(name) if name.isascii() else re.split(r"[-_\d]+", name)
            if len(parts) > 1:
                symbols[name.strip("-_").lower()] = None
            for part in parts:
                if len(part) > 2:
                    words[part.lower()] = None
    return Terms(list(islice(words, MAX_WORDS)), list(islice(symbols, MAX_SYMBOLS)), list(islice(files, MAX_FILES)))
