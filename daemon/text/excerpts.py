"""Bounded, redacted pieces of text of any size.

Redaction comes before every cut, since half a key no longer looks like one.
"""

from zlib import crc32

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.redactor import Redactor

# Longer than any secret, a private key included. This much is redacted beyond a cut, and then dropped.
MARGIN = 8000

_ESCAPES = lazy(r"\x1b(?:\[[0-?]{0,32}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,256}(?:\x07|\x1b\\))")
_CONTROLS = lazy("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def excerpt(text: str, redact: Redactor, head: int, tail: int = 0) -> str:
    """The first `head` and last `tail` characters of the redacted text."""
    if len(text) > head + tail + 2 * MARGIN:
        # The margin is measured after redaction, which shortens a text and so brings its ragged edge nearer.
        start = redact(_plain(text[: head + MARGIN]))[:-MARGIN]
        end = redact(_plain(text[-tail - MARGIN :]))[MARGIN:] if tail else ""
    else:
        start = end = redact(_plain(text))
        if len(start) <= head + tail:
            return start
    return f"{start[:head]}\n…\n{end[-tail:]}" if tail else start[:head]


def _plain(text: str) -> str:
    """Colour codes go first, as they may stand inside a key."""
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def one_line(text: str, limit: int) -> str:
    """Text that is already redacted, on one printable line of at most `limit` characters."""
    line = " ".join(text[: 4 * limit].split())
    if not line.isprintable():
        line = _CONTROLS.sub("", line)
    return line if len(line) <= limit else line[: limit - 1] + "…"


def digest(text: str) -> int:
    """The same in every process, unlike `hash`, and never zero. It is only compared with a few dozen others."""
    return crc32(text.encode("utf-8", "replace")) or 1
