"""The MCP server's entry in Copilot's mcp-config.json, which may have comments and trailing commas.

The document is the file's text, and this module is its `Format`. So all but our own entry stays as the user wrote it.
"""

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.mcp_server import NAME, entry, is_ours

_SERVERS = "mcpServers"
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = rf"{_STRING}|(//[^\n]*|/\*[\s\S]*?\*/)"
_LAST_COMMA = rf"{_STRING}|(,)(?=\s*[}}\]])"


class _Member(NamedTuple):
    start: int  # Of its key.
    value: int
    end: int


def parse(data: bytes | None, path: Path) -> str:
    """Lines end in a newline alone, and there is no byte order mark."""
    text = (data or b"").decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
    jsonfile.parse(_strict(text).encode(errors="surrogateescape"), path)
    return text


def render(document: str, like: bytes | None = None) -> bytes:
    like, data = like or b"", document.encode(errors="surrogateescape")
    data = data.replace(b"\n", b"\r\n") if b"\r\n" in like else data
    return codecs.BOM_UTF8 + data if like.startswith(codecs.BOM_UTF8) else data


def registered(text: str) -> Json | None:
    servers = json.loads(_strict(text).strip() or "{}").get(_SERVERS)
    found = servers.get(NAME) if isinstance(servers, dict) else None
    return found if isinstance(found, dict) else None


def holds_server(text: str) -> bool:
    return is_ours(registered(text))


def with_server(text: str, launcher: Launcher) -> str:
    """Whatever else the user has set for our server stays."""
    present = registered(text)
    wanted = {"type": "local", "tools": ["*"], **(present or {}), **entry(launcher)}
    if present == wanted:
        return text
    if not _strict(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    text = without_server(text)
    top = _strict(text).index("{")
    if not (servers := _member(text, top, _SERVERS)):
        return _inserted(text, top, 1, _SERVERS, {NAME: wanted})
    if text[servers.value] != "{":
        raise InstallError(f'"{_SERVERS}" must be an object. Correct it, or pass --no-mcp.')
    return _inserted(text, servers.value, 2, NAME, wanted)


def without_server(text: str) -> str:
    servers = _member(text, top, _SERVERS) if (top := _strict(text).find("{")) >= 0 else None
    if not (servers and text[servers.value] == "{" and (ours := _member(text, servers.value, NAME))):
        return text
    plain = _blanked(_COMMENT, text)
    before, after = text[: ours.start], text[ours.end :]
    if plain[ours.end :].lstrip().startswith(","):
        after = _without(after, plain.index(",", ours.end) - ours.end)
    elif plain[: ours.start].rstrip().endswith(","):
        before = _without(before, plain.rindex(",", 0, ours.start))
    # If ours has its lines to itself they go too. Otherwise the line's end may be what closes a comment before it.
    before = re.sub(r"\n[ \t]*\Z", "", before) if after.startswith("\n") else before
    return without_server(before + after)  # The name may stand twice.


def _without(text: str, at: int) -> str:
    return text[:at] + text[at + 1 :]


def _inserted(text: str, brace: int, depth: int, key: str, value: Json) -> str:
    """As the first member of the object that opens at `brace`."""
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    lines = f"\n{json.dumps(key)}: {json.dumps(value, indent=step)}".replace("\n", f"\n{step * depth}")
    rest = text[brace + 1 :]
    if next(_members(text, brace), None):
        lines += ","
    elif rest.startswith("}"):
        lines += f"\n{step * (depth - 1)}"
    return text[: brace + 1] + lines + rest


def _member(text: str, brace: int, key: str) -> _Member | None:
    return dict(_members(text, brace)).get(key)


def _members(text: str, brace: int) -> Iterator[tuple[str, _Member]]:
    strict, at, decoder = _strict(text), brace + 1, json.JSONDecoder()
    while head := re.compile(rf"[\s,]*({_STRING})\s*:\s*").match(strict, at):
        at = decoder.raw_decode(strict, head.end())[1]
        yield json.loads(head[1]), _Member(head.start(1), head.end(), at)


def _strict(text: str) -> str:
    """Plain JSON, with everything in the place that it had."""
    return _blanked(_LAST_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def load(path: Path) -> Json:
    """Any of Copilot's files that may have comments."""
    return jsonfile.parse(_strict(parse(jsonfile.read(path), path)).encode(), path)
