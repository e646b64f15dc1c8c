"""Who is calling. Every request says so, and the daemon then keeps its answer to the caller's project."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import psutil
from mcp.server.mcpserver.exceptions import ToolError
from msgspec.structs import replace

from context_graph.daemon.clients.fields import Json
from context_graph.daemon.clients.known import CLIENTS
from context_graph.daemon.control import client as control
from context_graph.daemon.control import replies, requests

Report = replies.Why

# Calls overlap, and each may be of another session. The thread that runs a tool inherits its call's value.
_stated = ContextVar("stated_caller", default="")


class RefusedError(ToolError):
    """The daemon runs, and declined."""


@contextmanager
def calling(meta: Json) -> Iterator[None]:
    """Within this block the caller is the session that a call's `_meta` names, if it names one."""
    names = (client.calling_session(meta) for client in CLIENTS.values())
    token = _stated.set(next(filter(None, names), ""))
    try:
        yield
    finally:
        _stated.reset(token)


class Caller:
    def __init__(self) -> None:
        self._folder = control.here()["folder"]
        self._given_folder = os.environ.get("CLAUDE_PROJECT_DIR") or self._folder
        self._ancestors = [process.pid for process in psutil.Process().parents()]
        self._first_id = control.here()["caller"]  # Stale after `/clear`.
        self._adopted: dict[str, str] = {}  # By the stated caller, which is empty if the client states none.

    def send(self, request: requests.Request[requests.Reply], session_id: str | None = None) -> requests.Reply:
        """About the session named, else the caller's own, else the project's latest."""
        stated = _stated.get()
        signed = replace(
            request,
            session_id=session_id or "",
            client_pids=self._ancestors,
            caller=self._first_id,
            stated_caller=stated,
            # A client that states its caller sets no variable, so one that is set comes from a client above it.
            folder=self._folder if stated else self._given_folder,
            adopted=self._adopted.get(stated, ""),
            confined=True,
        )
        with _as_tool_errors():
            return control.send(signed)

    @property
    def folder(self) -> str:
        return self._given_folder

    def report(self, session_id: str | None) -> Report:
        return self.send(requests.Why(), session_id)

    def find(self, session_id: str | None) -> Report | None:
        """None in a project with no session."""
        if session_id:
            return self.report(session_id)
        with suppress(RefusedError):
            return self.report(None)
        return None

    def own_id(self) -> str:
        """The session that is known to be the caller's, not merely the latest."""
        stated = _stated.get()
        if report := self.find(None):
            session = report["session"]
            by_client = session["live"] and session["client_pid"] in self._ancestors
            if stated or by_client or session["session_id"] in (self._adopted.get(stated), self._first_id):
                return session["session_id"]
        return stated

    def has_session(self, session_id: str) -> bool:
        """Whether this very id is in use in the project."""
        with suppress(RefusedError):
            return self.report(session_id)["session"]["session_id"] == session_id
        return False

    def adopt(self, session_id: str) -> None:
        """Take this session for the caller's from now on, unless its hooks say which one that is."""
        report = self.find(None)
        if not (report and report["session"]["client_pid"] in self._ancestors[:1]):
            self._adopted[_stated.get()] = session_id


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except control.Refused as refusal:
        raise RefusedError(refusal.message) from None
    except control.DaemonDown as down:
        raise ToolError(f"{down.message} Until then every value is unknown.") from None
