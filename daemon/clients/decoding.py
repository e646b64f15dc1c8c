"""A client's JSON as values: `json.loads`, with every string fit to be encoded again."""

import json
import re
from typing import Any

from context_graph.daemon.lazy import lazy

MAX_DEPTH = 100

_TOO_DEEP = f"the payload is nested more than {MAX_DEPTH} levels deep"
_SURROGATE = lazy("[\ud800-\udfff]")
# The group takes a run of good escapes. A bad escape may stand inside a secret, so it takes the rest of the text.
_ESCAPES = lazy(r'((?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+)|\\.*', re.DOTALL)


class PayloadError(ValueError):
    """A payload that cannot be read. The message names the cause, and quotes nothing of the payload."""


def decode_payload(data: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except json.JSONDecodeError as error:
        raise PayloadError(f"the payload is {_fault(error, len(data))}") from None
    except ValueError:
        raise PayloadError("the payload holds a number that is too long") from None
    except RecursionError:
        raise PayloadError(_TOO_DEEP) from None
    if not isinstance(payload, dict):
        raise PayloadError("the payload is not a JSON object")
    if b"\\ud" in data or b"\\uD" in data or data.count(b"{") + data.count(b"[") > MAX_DEPTH:
        _clean(payload, MAX_DEPTH)
    return payload


def unescaped(data: bytes) -> str:
    """A document, perhaps torn or damaged, with its strings as they read."""
    text = _ESCAPES.sub(lambda found: json.loads(f'"{found[1] or ""}"'), data.decode(errors="replace"))
    return _SURROGATE.sub("\ufffd", text)


def _fault(error: json.JSONDecodeError, size: int) -> str:
    text = error.doc.strip()
    if not text:
        return "empty"
    if error.doc.startswith("\ufffd", error.pos):
        return "not UTF-8"
    if not text.startswith("{"):
        return "not a JSON object"
    if error.pos >= len(text) or error.msg.startswith("Unterminated") or not text.endswith("}"):
        return f"cut short after {size:,} bytes"
    return f"not valid JSON at character {error.pos:,}: {error.msg}"


def _clean(container: Any, levels: int) -> None:
    """A client cuts long output anywhere, even between the halves of an emoji, and half of one cannot be stored."""
    if not levels:
        raise PayloadError(_TOO_DEEP)
    for key, value in list(container.items()) if isinstance(container, dict) else enumerate(container):
        if isinstance(value, str) and not value.isascii():
            container[key] = _SURROGATE.sub("\ufffd", value)
        elif isinstance(value, (dict, list)):
            _clean(value, levels - 1)
        if isinstance(key, str) and not key.isascii():
            container[_SURROGATE.sub("\ufffd", key)] = container.pop(key)
