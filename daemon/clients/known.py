"""The table of clients. All that is particular to a client lies in its package, which has three parts:

- `TITLE` in `__init__.py`, the name that people read.
- `CLIENT` in `client.py`, a `Client`, by which the daemon watches it.
- `INSTALLER` in `install/installer.py`, an `Installer`, by which `cgctl` sets it up and examines it.

A part is imported when it is first asked for. So `cgctl status` loads no reader, and the daemon no installer.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import TypeVar

from context_graph.daemon.clients.client import Client
from context_graph.daemon.clients.errors import PayloadError

PACKAGES = {
    "claude": "context_graph.daemon.clients.claude",
    "codex": "context_graph.daemon.clients.codex",
    "opencode": "context_graph.daemon.clients.opencode",
    "copilot": "context_graph.daemon.clients.copilot",
}
DEFAULT = "claude"  # This client is meant where a hook line, a recorded payload or a command names none.

T = TypeVar("T")
_resolve = cache(resolve_name)


class ByClient(Mapping[str, T]):
    """The same part of every client's package, by the client's name."""

    def __init__(self, part: str) -> None:
        self._part = part

    def __getitem__(self, name: str) -> T:
        found: T = _resolve(PACKAGES[name] + self._part)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(PACKAGES)

    def __len__(self) -> int:
        return len(PACKAGES)


TITLES = ByClient[str](":TITLE")
CLIENTS = ByClient[Client](".client:CLIENT")


def client_named(name: object = "") -> Client:
    name = DEFAULT if name == "" else name
    if not isinstance(name, str) or name not in PACKAGES:
        raise PayloadError("the payload is from a client that this release does not know")
    return CLIENTS[name]
