"""Who is asking, and which session and project they mean."""

import os
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePath

from msgspec import Struct

from context_graph.daemon.engine.state import Session
from context_graph.daemon.service import workspace
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.daemon import Daemon
from context_graph.daemon.store import schema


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
        return self._located()

    def session(self) -> Session:
        if session := self.find_session():
            return session
        project = self._located().project
        raise RefusalError(f"No session has been seen in {project}. `cgctl sessions --all` lists the others.")

    def find_session(self) -> Session | None:
        core, where = self.core, self.where
        if where.session_id:
            return self._named(where.session_id)
        by_client = {presence.client_pid: name for name, presence in core.live.items()}
        names = [*(by_client[pid] for pid in where.client_pids if pid and pid in by_client), where.caller]
        if session := next((found for name in names if name and (found := core.sessions.session(name))), None):
            return session
        latest = next(core.sessions.summaries(self._located().project), None)
        return core.sessions.session(latest.session_id) if latest else None

    def is_known(self, project: str) -> bool:
        core = self.core
        if any(core.store.database.get(key) for key in (schema.PROJECT.key(project), schema.latest_key(project))):
            return True
        return any((each := core.sessions.summary(name)) and each.project == project for name in core.live)

    def _located(self) -> workspace.Place:
        """Outside git nothing marks a project's root, so a folder goes with the nearest known one above it."""
        place = workspace.locate(self.where.folder)
        if not place.project or os.path.exists(f"{place.project}/.git") or self.is_known(place.project):
            return place
        home = os.path.realpath(os.path.expanduser("~"))
        above = takewhile(lambda folder: folder not in (home, "/"), map(str, PurePath(place.project).parents))
        root = next(filter(self.is_known, above), None)
        return workspace.Place(root, root) if root else place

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
