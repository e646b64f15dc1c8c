"""The words of a prompt as features, in any script, and as fingerprints by which it is compared with other text."""

import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from zlib import crc32

from context_graph.daemon.findings.drift.lexicon import shipped_table
from context_graph.daemon.lazy import lazy

# What a prompt is shows at its two ends. The middle of a long one is detail, or was pasted.
HEAD_CHARS, TAIL_CHARS = 200, 80
OPENING_WORDS = 3
CLAUSE_WORDS = 10
STEM_CHARS = 5
UNCOMMON = 0.08  # A word that weighs less is found in most projects, and names no subject.
RUN_WORDS, MAX_RUNS, RUN_CHARS = 5, 16, 4000

Features = dict[str, float]

UNSPACED = "\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
# A character of a script that leaves out spaces or joins particles to words, a word, or a telling mark.
_TOKEN = lazy(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[\u0900-\u0dff])+|[?!:`/@#]")
_CLAUSE_END = lazy(r"(?<=[.!?,;:]) | - |(?<=[。、，！？])")
_DIGITS = lazy(r"\d+")


def wording(text: str) -> Features:
    """Words, stems and pairs, each of which counts for less in a long prompt, and the words that open it."""
    head = _tokens(text[:HEAD_CHARS])
    tokens = head + _tokens(text[max(HEAD_CHARS, len(text) - TAIL_CHARS) :])
    features = dict.fromkeys(_names(tokens), (len(tokens) + 3) ** -0.35)
    features |= {f"opens {token}": 0.4 for token in head[:OPENING_WORDS]}
    return features | {f"first {''.join(head[:1])}": 0.6, "bias": 1.0}


def clauses(text: str) -> list[Features]:
    """The features of each clause near the two ends. A long one is read in overlapping stretches."""
    found = []
    for part in (text[: 2 * HEAD_CHARS], text[max(2 * HEAD_CHARS, len(text) - 2 * TAIL_CHARS) :]):
        for tokens in map(_tokens, _CLAUSE_END.split(part)):
            asks = ["word ?"] if "?" in tokens else []
            for at in range(0, max(len(tokens) - CLAUSE_WORDS // 2, bool(tokens)), CLAUSE_WORDS // 2):
                found.append(dict.fromkeys([*_names(tokens[at : at + CLAUSE_WORDS]), *asks], 0.5) | {"bias": 1.0})
    return found or [{"bias": 1.0}]


def subjects(words: Iterable[str]) -> list[str]:
    """The stems of those words that say what a text is about."""
    weights = shipped_table()
    telling = (word for word in words if (len(word) > 3 or not word.isascii()) and weights.get(word, 1) > UNCOMMON)
    return list(dict.fromkeys(word[:STEM_CHARS] for word in telling))


def runs(text: str) -> list[int]:
    """A sample of a text's runs of words. Two pastes of one error share most of it, whatever their numbers."""
    tokens = _tokens(text[:RUN_CHARS])
    found = {crc32(" ".join(tokens[at : at + RUN_WORDS]).encode()) for at in range(len(tokens) - RUN_WORDS + 1)}
    return sorted(found)[:MAX_RUNS]


def _names(tokens: list[str]) -> list[str]:
    names = [f"word {token}" for token in tokens] + [f"stem {token[:4]}" for token in tokens]
    return names + [f"pair {first} {second}" for first, second in pairwise([*tokens, "$"])]


def _tokens(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    return _TOKEN.findall(_DIGITS.sub("0", text))
