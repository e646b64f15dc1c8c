"""The one way from a client's JSON to values: `json.loads`, with every string fit to be encoded again.

Thirty megabytes of small rows would become half a gigabyte of objects, of which an event keeps a few dozen. So a
document past WHOLE is outlined: its long strings lose their middle, and its long lists and objects their end.
"""

import json
import re
from codecs import BOM_UTF8
from contextlib import suppress
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Any
from zlib import crc32

import msgspec

from context_graph.daemon.clients.fields import Json

MAX_DEPTH = 100
WHOLE = 1 << 20
# An outline has this many bytes from each end of a string, members of each list or object, and levels of large values.
STRING_END, MEMBERS, LEVELS = 128 << 10, 200, 5
SMALL = 4096  # A value of no more bytes is decoded as it is.
# Once an outline has decoded this many bytes or values, what lies deeper than a call's own fields is left out.
ROOM, VALUES, FIELD_LEVEL = 2 << 20, 5000, 3

_TOO_DEEP = f"the payload is nested more than {MAX_DEPTH} levels deep"
_SURROGATE = re.compile("[\ud800-\udfff]")
_SEPARATORS = frozenset(b" ,:")
# msgspec finds where a value ends without building it, but refuses stray bytes and half a surrogate pair. This gives it
# a copy without either and of the same length. A "d" means nothing to JSON but as a digit of an escape.
_TAMED = bytes(32 if byte < 32 else 63 if byte > 127 else 48 if byte in b"dD" else byte for byte in range(256))
_skip = msgspec.json.Decoder(msgspec.Raw).decode


class PayloadError(ValueError):
    """A payload that cannot be read. The message names the cause, and quotes nothing of the payload."""


def decode_payload(data: bytes) -> Json:
    try:
        payload = _whole(data) if len(data) <= WHOLE else _Outline(data).read()
    except RecursionError:
        raise PayloadError(_TOO_DEEP) from None
    if not isinstance(payload, dict):
        raise PayloadError("the payload is not a JSON object")
    if len(data) > WHOLE or b"\\ud" in data or b"\\uD" in data or data.count(b"{") + data.count(b"[") > MAX_DEPTH:
        _clean(payload, MAX_DEPTH)
    return payload


def unescaped(data: bytes) -> str:
    """A document, perhaps torn or damaged, with its strings as they read."""
    text, parts, at = data.decode(errors="replace"), [], 0
    closed = f'{text} "'
    while (quote := text.find('"', at)) >= 0:
        parts.append(text[at : quote + 1])
        try:
            string, at = scanstring(closed, quote + 1, False)
        except json.JSONDecodeError as error:  # A bad escape, which may stand inside a secret. The rest goes.
            with suppress(json.JSONDecodeError):
                parts.append(scanstring(f'{text[: text.rfind(chr(92), quote, error.pos + 1)]}"', quote + 1, False)[0])
            at = len(text)
        else:
            parts.append(f'{string}"' if at <= len(text) else string[:-1])
    return _SURROGATE.sub("\ufffd", "".join(parts) + text[at:])


def _loads(data: bytes) -> Any:
    return json.loads(data.decode(errors="replace"), strict=False)


def _whole(data: bytes) -> object:
    data = data.removeprefix(BOM_UTF8)
    try:
        return _loads(data)
    except json.JSONDecodeError as error:
        text = error.doc.strip()
        if not text:
            raise PayloadError("the payload is empty") from None
        if not text.startswith("{"):
            raise PayloadError("the payload is not a JSON object") from None
        if error.pos >= len(text) or error.msg.startswith("Unterminated") or not text.endswith("}"):
            raise PayloadError(f"the payload is cut short after {len(data):,} bytes") from None
        raise PayloadError(f"the payload is not valid JSON at character {error.pos:,}: {error.msg}") from None
    except ValueError:
        raise PayloadError("the payload holds a number that is too long") from None


def _clean(container: Any, levels: int) -> None:
    """A client cuts long output anywhere, even between the halves of an emoji, and half of one cannot be stored."""
    if not levels:
        raise PayloadError(_TOO_DEEP)
    for key, value in list(container.items() if isinstance(container, dict) else enumerate(container)):
        if isinstance(value, str) and not value.isascii():
            container[key] = _SURROGATE.sub("\ufffd", value)
        elif isinstance(value, (dict, list)):
            _clean(value, levels - 1)
        if isinstance(key, str) and not key.isascii():
            container[_SURROGATE.sub("\ufffd", key)] = container.pop(key)


class _Outline:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._tamed = memoryview(data.translate(_TAMED))
        self._room, self._values = ROOM, VALUES

    def read(self) -> object:
        start = len(BOM_UTF8) if self._data.startswith(BOM_UTF8) else 0
        try:
            size = len(_skip(self._tamed[start:]))
            start = self._next(start)
            return self._value(start, start + size, 0)
        except msgspec.DecodeError as error:
            cause = f"cut short after {len(self._data):,} bytes" if "truncated" in str(error) else "not valid JSON"
            raise PayloadError(f"the payload is {cause}") from None
        except ValueError:
            raise PayloadError("the payload holds a number that is too long") from None

    def _value(self, start: int, end: int, level: int) -> object:
        opening, spent = self._data[start], self._room <= 0 or self._values <= 0
        self._values -= 1
        if opening in b"[{" and (end - start > SMALL or spent):
            members = self._members(start, level) if level <= (FIELD_LEVEL - 1 if spent else LEVELS) else []
            return dict(members) if opening in b"{" else [value for _, value in members]
        kept = SMALL if spent else STRING_END
        self._room -= min(end - start, 2 * kept)
        if opening in b'"' and end - start > 2 * kept:
            return self._ends(start, end, kept)
        return _loads(self._data[start:end])

    def _members(self, start: int, level: int) -> list[tuple[Any, object]]:
        members: list[tuple[Any, object]] = []
        at, key = self._next(start + 1), None
        # Twice the allowance ends everything but the document's own fields.
        while self._data[at] not in b"]}" and len(members) < MEMBERS and (self._values > -VALUES or not level):
            if self._data[start] in b"{":
                end = self._end(at)
                key, at = self._value(at, end, level + 1), self._next(end)
            end = self._end(at)
            members.append((key, self._value(at, end, level + 1)))
            at = self._next(end)
        return members

    def _next(self, at: int) -> int:
        while (window := self._tamed[at : at + SMALL].tobytes()) and window[0] in _SEPARATORS:
            at += len(window) - len(window.lstrip(b" ,:"))
        return at

    def _end(self, start: int) -> int:
        """The document is valid, so all that can be wrong is that more follows the value. The error says where."""
        try:
            _skip(self._tamed[start:])
        except msgspec.DecodeError as error:
            return start + int(str(error).rpartition(" ")[2].rstrip(")")) - 1
        return len(self._data)

    def _ends(self, start: int, end: int, size: int) -> str:
        """A checksum stands for the middle. A cut inside an escape is moved until it is outside."""
        head = tail = ""
        for shift in range(6):
            with suppress(json.JSONDecodeError):
                head = head or _loads(self._data[start : start + size - shift] + b'"')
            with suppress(json.JSONDecodeError):
                tail = tail or _loads(b'"' + self._data[end - size + shift : end])
        return f"{head}\n…{crc32(memoryview(self._data)[start:end]):08x}…\n{tail}"
