"""Who is asking, and which session and project they mean."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import PurePath
from typing import Protocol, TypeVar

from context_graph.daemon.control.requests import Where
from context_graph.daemon.engine.state import Session
from context_graph.daemon.ingest import workspace
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.intake import Intake
from context_graph.daemon.service.timers.persistence import Persistence
from context_graph.daemon.store import schema

_T = TypeVar("_T")


class RefusalError(Exception):
    """The message says what is wrong and what to do."""


class Host(Protocol):
    """What methods need of the daemon. It calls some of them itself, for the metrics file, so they do not import it."""

    core: Core
    intake: Intake
    persistence: Persistence
    bell: str
    maintenance: asyncio.Lock

    async def rewriting(self, change: Callable[[], _T]) -> _T: ...


@dataclass
class Asking:
    daemon: Host
    where: Where

    @property
    def core(self) -> Core:
        return self.daemon.core

    def place(self) -> workspace.Place:
        if (self.where.session_id or self.where.adopted or self.where.client_pids) and (session := self.find_session()):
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
        for name in (where.adopted, *self._clients(where.client_pids), where.caller):
            if name and (session := core.sessions.session(name)) and self.may_see(session.project):
                return session
        latest = next(core.sessions.summaries(self._own_project), None)
        return core.sessions.session(latest.session_id) if latest else None

    def may_see(self, project: str) -> bool:
        return not self.where.confined or project == self._own_project

    def is_known(self, project: str) -> bool:
        core = self.core
        if any(core.store.database.get(key) for key in (schema.PROJECT.key(project), schema.latest_key(project))):
            return True
        return any((each := core.sessions.summary(name)) and each.project == project for name in core.live)

    @cached_property
    def _own_project(self) -> str:
        """That of the client which started the asker. A more distant ancestor may be a client in another project."""
        parents = filter(None, map(self.core.sessions.summary, self._clients(self.where.client_pids[:1])))
        return next((parent.project for parent in parents), "") or self._located().project

    def _clients(self, pids: list[int]) -> list[str]:
        by_client = {presence.client_pid: name for name, presence in self.core.live.items()}
        return [by_client[pid] for pid in pids if pid and pid in by_client]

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
        if (session := sessions.session(start)) and self.may_see(session.project):
            return session
        alike = (name for name in dict.fromkeys(self.core.store.newest_first()) if name.startswith(start))
        names = [each.session_id for each in map(sessions.summary, alike) if each and self.may_see(each.project)]
        if len(names) > 1:
            here = " of this project" if self.where.confined else ""
            raise RefusalError(f"{len(names)} sessions{here} start with {start!r}. Give more of the id.")
        if session := sessions.session(names[0]) if names else None:
            return session
        if self.where.confined:
            raise RefusalError(f"This project has no session {start[:80]!r}. Leave the id out for the calling session.")
        raise RefusalError(f"There is no session {start!r}. `cgctl sessions --all` lists them.")
