"""Who is calling. Every request says so, and the daemon then keeps its answer to the caller's project."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from mcp.server.mcpserver.exceptions import ToolError
from msgspec.structs import replace

from context_graph.daemon.control import client as control
from context_graph.daemon.control import replies, requests

Report = replies.Why


class RefusedError(ToolError):
    """The daemon runs, and declined."""


class Caller:
    def __init__(self) -> None:
        self._folder = os.environ.get("CLAUDE_PROJECT_DIR") or control.here()["folder"]
        self._ancestors = [process.pid for process in psutil.Process().parents()]
        self._first_id = control.here()["caller"]  # Stale after `/clear`.
        self._adopted = ""

    def send(self, request: requests.Request[requests.Reply], session_id: str | None = None) -> requests.Reply:
        """About the session named, else the caller's own, else the project's latest."""
        signed = replace(
            request,
            session_id=session_id or "",
            client_pids=self._ancestors,
            caller=self._first_id,
            folder=self._folder,
            adopted=self._adopted,
            confined=True,
        )
        with _as_tool_errors():
            return control.send(signed)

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
        if report := self.find(None):
            session = report["session"]
            by_client = session["live"] and session["client_pid"] in self._ancestors
            if by_client or session["session_id"] in (self._adopted, self._first_id):
                return session["session_id"]
        return ""

    def has_session(self, session_id: str) -> bool:
        """Whether this very id is in use in the project."""
        with suppress(RefusedError):
            return self.report(session_id)["session"]["session_id"] == session_id
        return False

    def adopt(self, session_id: str) -> None:
        """Take this session for the caller's from now on, unless its hooks say which one that is."""
        report = self.find(None)
        if not (report and report["session"]["client_pid"] in self._ancestors[:1]):
            self._adopted = session_id


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except control.Refused as refusal:
        raise RefusedError(refusal.message) from None
    except control.DaemonDown as down:
        raise ToolError(f"{down.message} Until then every value is unknown.") from None
