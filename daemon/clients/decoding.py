"""A client's JSON as values, with every string fit to be encoded again."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.lazy import lazy

# A client cuts long output anywhere, even between the halves of an emoji, and half of one cannot be stored.
_HALF = lazy(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
_SURROGATE = lazy("[\ud800-\udfff]")
# The group takes a run of good escapes. A bad escape may stand inside a secret, so it takes the rest of the text.
_ESCAPES = lazy(r'((?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+)|\\.*', re.DOTALL)
_DECODER = msgspec.json.Decoder(dict[str, Any])


def decode_payload(data: bytes) -> dict[str, Any]:
    if b"\\ud" not in data and b"\\uD" not in data:
        with suppress(ValueError, RecursionError):  # Nearly all are sound, and need no copy as text.
            return _DECODER.decode(data)
    text = data.decode("utf-8-sig", "replace")
    if "\\ud" in text or "\\uD" in text:
        text = _HALF.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    try:
        return _DECODER.decode(text)
    except msgspec.DecodeError as error:
        raise PayloadError(f"the payload is not a JSON object in UTF-8: {error}") from None
    except RecursionError:
        raise PayloadError("the payload is nested too deeply") from None


def unescaped(data: bytes) -> str:
    """A document, perhaps torn or damaged, with its strings as they read."""
    text = _ESCAPES.sub(lambda found: json.loads(f'"{found[1] or ""}"'), data.decode(errors="replace"))
    return _SURROGATE.sub("\ufffd", text)
