"""The clients that the daemon can watch."""

from context_graph.daemon.clients.claude.client import CLAUDE
from context_graph.daemon.clients.client import Client
from context_graph.daemon.clients.codex.client import CODEX
from context_graph.daemon.clients.decoding import PayloadError

CLIENTS = {client.name: client for client in (CLAUDE, CODEX)}


def client_named(name: object = "") -> Client:
    """A hook line or a recorded payload that names no client is Claude Code's."""
    name = CLAUDE.name if name == "" else name
    if not isinstance(name, str) or name not in CLIENTS:
        raise PayloadError("the payload is from a client that this release does not know")
    return CLIENTS[name]
