"""Who is calling: which session is theirs, and which others they may see.

The daemon answers the user, who may see every project. This server answers a model that works in one.
"""

import os
from contextlib import suppress
from typing import Any

import psutil
from mcp.server.mcpserver.exceptions import ToolError

from context_graph.daemon.control import _client as control
from context_graph.daemon.service.workspace import locate

Report = dict[str, Any]  # What the daemon's `why` says of a session.
SEARCHED_SESSIONS = 1000


class RefusedError(ToolError):
    """The daemon runs, and declined."""


def ask(method: str, /, **params: Any) -> Any:
    try:
        return control.ask(method, **params)
    except control.Refused as refusal:
        raise RefusedError(refusal.message) from None
    except control.DaemonDown as down:
        raise ToolError(f"{down.message} Until then every value is unknown.") from None


class Caller:
    def __init__(self) -> None:
        self._place = locate(os.environ.get("CLAUDE_PROJECT_DIR") or control.here()["folder"])
        self._ancestors = [process.pid for process in psutil.Process().parents()]
        self._first_id = os.environ.get("CLAUDE_CODE_SESSION_ID", "")  # Stale after `/clear`.
        self._adopted = ""

    def report(self, session_id: str | None) -> Report:
        """On the session named, else the caller's own, else the project's latest."""
        return self._named(session_id) if session_id else self._own()

    def find(self, session_id: str | None) -> Report | None:
        """The same, for tools that also have an answer in a project with no session."""
        if session_id:
            return self._named(session_id)
        with suppress(RefusedError):
            return self._own()
        return None

    def where(self, session_id: str | None, required: bool = True) -> dict[str, str]:
        """The parameters that hold a method of the daemon to that session."""
        report = self.report(session_id) if required else self.find(session_id)
        return {"session_id": report["session"]["session_id"] if report else "", "folder": self._project_of(report)}

    def project(self) -> str:
        return self._project_of(self.find(None))

    def own_id(self) -> str:
        """The session that is known to be the caller's, not merely the latest."""
        if report := self.find(None):
            session = report["session"]
            by_client = session["live"] and session["client_pid"] in self._ancestors
            if by_client or session["session_id"] in (self._adopted, self._first_id):
                return str(session["session_id"])
        return ""

    def has_session(self, session_id: str) -> bool:
        """Whether this very id is in use. Starting another project's would overwrite it, so that is refused."""
        report = _lookup(session_id)
        if report is None or report["session"]["session_id"] != session_id:
            return False
        if report["session"]["project"] != self.project():
            raise ToolError(f"The id {session_id!r} cannot be used in this project. Give another, or leave it out.")
        return True

    def adopt(self, session_id: str) -> None:
        """Take this session for the caller's from now on, unless its hooks say which one that is."""
        report = self.find(None)
        if not (report and self._is_parent(report)):
            self._adopted = session_id

    def _own(self) -> Report:
        folder = self._place.project
        if self._adopted and (adopted := _lookup(self._adopted)) and adopted["session"]["project"] == folder:
            return adopted
        report: Report = ask("why", client_pids=self._ancestors, caller=self._first_id, folder=folder)
        # A more distant ancestor may be a client in another project, whose agent started ours.
        if not self._is_parent(report) and report["session"]["project"] != folder:
            report = ask("why", folder=folder)
        return report

    def _named(self, start: str) -> Report:
        project = self.project()
        if (report := _lookup(start)) and report["session"]["project"] == project:
            return report
        # The daemon matches the start of an id in every project, and its refusal would count theirs.
        ours = [row["session_id"] for row in ask("sessions", folder=project, limit=SEARCHED_SESSIONS)]
        names = [name for name in ours if name.startswith(start)]
        if len(names) > 1:
            raise ToolError(f"{len(names)} sessions of this project start with {start!r}. Give more of the id.")
        if report := _lookup(names[0]) if names else None:
            return report
        raise ToolError(f"This project has no session {start[:80]!r}. Leave session_id out for the calling session.")

    def _is_parent(self, report: Report) -> bool:
        return report["session"]["client_pid"] in self._ancestors[:1]

    def _project_of(self, report: Report | None) -> str:
        return str(report["session"]["project"]) if report else self._place.project


def _lookup(session_id: str) -> Report | None:
    with suppress(RefusedError):
        report: Report = ask("why", session_id=session_id)
        return report
    return None
