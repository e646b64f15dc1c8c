"""Asking the daemon. One line of JSON goes out, and one comes back, or many for a stream."""

import json
import os
import socket
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from context_graph.shm.control import PROTOCOL, address
from context_graph.shm.home import Home

if TYPE_CHECKING:  # `cgctl status` has no use for msgspec, and would start a fifth slower.
    from context_graph.daemon.control.requests import Reply, Request

PATIENCE = 10.0


class DaemonDown(click.ClickException):
    exit_code = 3


class Refused(click.ClickException):
    """The daemon could not do what was asked, and says why."""


def send(request: "Request[Reply]", patience: float | None = PATIENCE, home: Home | None = None) -> "Reply":
    reply: Reply = ask(request.method, patience, home, **request.parameters())
    return reply


def send_bulk(request: "Request[Reply]") -> "Reply":
    """For megabytes, which msgspec encodes several times faster. It waits for as long as it takes."""
    import msgspec

    try:
        line = msgspec.json.encode({"protocol": PROTOCOL, "method": request.method, "params": request.parameters()})
    except UnicodeEncodeError:  # A folder's name is not UTF-8.
        return send(request, None)
    with closing(_exchange(line, None, None)) as answers:
        reply: Reply = next(answers)
    return reply


def stream(request: "Request[Reply]", patience: float | None = None) -> "Generator[Reply, None, None]":
    return follow(request.method, patience, **request.parameters())


def ask(method: str, /, patience: float | None = PATIENCE, home: Home | None = None, **params: Any) -> Any:
    answers = follow(method, patience, home, **params)
    try:
        return next(answers)
    finally:
        answers.close()


def follow(
    method: str, /, patience: float | None = None, home: Home | None = None, **params: Any
) -> Generator[Any, None, None]:
    """Every answer to one request, until the daemon goes away."""
    request = json.dumps({"protocol": PROTOCOL, "method": method, "params": params}, ensure_ascii=False)
    return _exchange(request.encode("utf-8", "replace"), patience, home)


def _exchange(request: bytes, patience: float | None, home: Home | None) -> Generator[Any, None, None]:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(patience)
            with address(home or Home()) as name:
                connection.connect(name)
            connection.sendall(request + b"\n")
            for line in connection.makefile("rb"):
                if not line.endswith(b"\n"):
                    break
                answer = json.loads(line)
                if "error" in answer:
                    raise Refused(answer["error"])
                yield answer["result"]
    except (FileNotFoundError, ConnectionRefusedError):
        raise DaemonDown("The daemon is not running. Start it with `cgctl start`.") from None
    except (TimeoutError, BlockingIOError):
        raise DaemonDown("The daemon is not responding. Run `cgctl restart`.") from None
    except OSError as error:
        raise DaemonDown(f"The daemon cannot be reached: {error.strerror}. Run `cgctl doctor`.") from None
    raise DaemonDown("The daemon has stopped. `cgctl logs` says why.")


def here(session_id: str | None = None) -> dict[str, Any]:
    """The parameters that name a session: the one given, else the one we run in, else this project's latest."""
    try:
        folder = os.getcwd()
    except OSError:  # It has been removed.
        folder = os.environ.get("PWD", "")
    return {
        "session_id": session_id or "",
        "caller": os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_SESSION_ID", ""),
        "folder": folder,
    }
