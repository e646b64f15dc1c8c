"""Recognising a secret again without keeping it.

A fingerprint holds a few bytes of a keyed hash, and says where the secret's longest run of letters and digits lies
in it. A text's runs are tried against that, so only a handful of places are ever hashed.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2s
from zlib import crc32

from msgspec import Struct

from context_graph.daemon.secrets.text import Span

MAX_KNOWN = 200  # For a session.
SHORTEST_RUN = 3
GLUE = 2  # Letters that may stand right before a secret: the p of `-p`, the 3D of `%3D`.

_RUNS_ONLY = bytes(byte if chr(byte).isalnum() else 32 for byte in range(128)).ljust(256)


class Fingerprint(Struct, frozen=True, array_like=True):
    length: int
    run_start: int
    run_length: int
    run_mark: int  # One byte.
    mark: int  # Four.


def fingerprint(value: str, key: bytes) -> Fingerprint | None:
    runs = _runs(value)
    longest = max(runs.split(), key=len, default=b"")
    if len(longest) < SHORTEST_RUN:
        return None
    return Fingerprint(len(value), runs.index(longest), len(longest), _run_mark(longest, key), _mark(value, key))


def find(text: str, known: Sequence[Fingerprint], key: bytes) -> Iterator[Span]:
    runs = _runs(text)
    lengths = {each.run_length for each in known}
    shortest = min(lengths)
    words = {word for word in runs.split() if len(word) >= shortest}
    if not words:
        return
    by_run: dict[tuple[int, int], list[Fingerprint]] = {}
    for each in known:
        by_run.setdefault((each.run_length, each.run_mark), []).append(each)
    for run in {word[cut:] for cut in range(GLUE + 1) for word in words if len(word) - cut in lengths}:
        for each in by_run.get((len(run), _run_mark(run, key)), ()):
            at = runs.find(run, each.run_start)
            while at >= 0:
                start = at - each.run_start
                if _mark(text[start : start + each.length], key) == each.mark:
                    yield start, start + each.length
                at = runs.find(run, at + len(run))


def _runs(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_RUNS_ONLY)


def _run_mark(run: bytes, key: bytes) -> int:
    return crc32(key + run) & 0xFF


def _mark(value: str, key: bytes) -> int:
    return int.from_bytes(blake2s(value.encode("utf-8", "replace"), key=key, digest_size=4).digest())
