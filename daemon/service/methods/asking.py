"""Who is asking, and which session and project they mean."""

import os
from dataclasses import dataclass

from msgspec import Struct

from context_graph.daemon.engine.state import Session
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.service import workspace
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.daemon import Daemon


class RefusalError(Exception):
    """The message says what is wrong and what to do."""


class Where(Struct):
    session_id: str = ""  # Named outright, perhaps by its first characters.
    client_pids: list[int] = []  # The asker's ancestors, nearest first. The client's pid outlasts `/clear`.
    caller: str = ""  # The asker's CLAUDE_CODE_SESSION_ID.
    folder: str = ""


@dataclass
class Asking:
    daemon: Daemon
    where: Where

    @property
    def core(self) -> Core:
        return self.daemon.core

    def place(self) -> workspace.Place:
        if (self.where.session_id or self.where.client_pids) and (session := self.find_session()):
            return workspace.Place(session.project, session.repository)
        return workspace.locate(self.where.folder)

    def session(self) -> Session:
        if session := self.find_session():
            return session
        project = workspace.locate(self.where.folder).project
        raise RefusalError(f"No session has been seen in {project}. `cgctl sessions --all` lists the others.")

    def find_session(self) -> Session | None:
        core, where = self.core, self.where
        if where.session_id:
            return self._named(where.session_id)
        by_client = {presence.client_pid: name for name, presence in core.live.items()}
        names = [*(by_client[pid] for pid in where.client_pids if pid and pid in by_client), where.caller]
        if session := next((found for name in names if name and (found := core.sessions.session(name))), None):
            return session
        project = workspace.locate(where.folder).project
        latest = next(core.sessions.summaries(project), None) or self._live_above(project)
        return core.sessions.session(latest.session_id) if latest else None

    def _live_above(self, folder: str) -> Summary | None:
        """Outside git nothing marks a project's root, so a subfolder goes with the nearest live session above it."""
        if os.path.exists(f"{folder}/.git"):
            return None
        live = filter(None, map(self.core.sessions.summary, reversed(self.core.live)))
        above = [each for each in live if folder.startswith(f"{each.project}/")]
        return max(above, key=lambda each: len(each.project), default=None)

    def _named(self, start: str) -> Session:
        sessions = self.core.sessions
        if session := sessions.session(start):
            return session
        names = [name for name in dict.fromkeys(self.core.store.newest_first()) if name.startswith(start)]
        if len(names) > 1:
            raise RefusalError(f"{len(names)} sessions start with {start!r}. Give more of the id.")
        if session := sessions.session(names[0]) if names else None:
            return session
        raise RefusalError(f"There is no session {start!r}. `cgctl sessions --all` lists them.")
