"""Other people's text, made safe to stand inside ours: one line, no control characters, no tags that end a block."""

import re
from collections.abc import Sequence

from context_graph.daemon.lazy import lazy

MAX_NAMED = 3  # Files or tests in one list.
PREFIX = "[context-graph]"

_ESCAPES = lazy(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_UNSEEN = lazy(
    r"[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
# Closing tags, and opening ones shaped like the client's own. A rule about <div> stays word for word.
_TAGS = lazy(r"<(?= ?/ ?[\w:-]{1,64}(?![\w/.:-])|[A-Za-z]{1,32}[-_:][\w:-]{1,32}[ >]|system>)")


def plain(text: str) -> str:
    text = " ".join(_UNSEEN.sub(" ", _ESCAPES.sub("", text)).split())
    return _TAGS.sub("‹", text).replace(PREFIX, "(context-graph)")


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending on a whole word where one ends nearby."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit * 3 // 4, limit)
    return text[: space if space > 0 else limit - 1] + "…"


def ends(text: str, limit: int) -> str:
    """At most `limit` characters from both ends: a request stands before or after what was pasted with it."""
    if len(text) <= limit:
        return text
    tail = text[-(limit // 3) :]
    tail = tail.partition(" ")[2] if " " in tail[:20] else tail
    return f"{clip(text, limit - len(tail) - 1)} {tail}"


def quote(text: str, limit: int) -> str:
    """Text as data, between quotes that it cannot close."""
    return '"' + clip(plain(text), limit).replace('"', "'") + '"'


def code(command: str, limit: int = 200) -> str:
    text = clip(plain(command), limit)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def file_names(paths: Sequence[str]) -> str:
    """A long path goes by its name, and by its folder too where that tells two apart."""
    shown = paths[-MAX_NAMED:]
    bare = [path.rpartition("/")[2] for path in shown]
    names = [
        path if len(path) <= 24 else name if bare.count(name) == 1 else "/".join(path.split("/")[-2:])
        for path, name in zip(shown, bare, strict=True)
    ]
    more = f" and {len(paths) - MAX_NAMED} more" if len(paths) > MAX_NAMED else ""
    return ", ".join(plain(name[-40:]) for name in names) + more


def sentence(text: str) -> str:
    return text if text.rstrip('"').endswith((".", "!", "?", "…")) else f"{text}."
