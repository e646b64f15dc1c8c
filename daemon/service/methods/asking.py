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
from context_graph.daemon.engine.state import Session, is_off
from context_graph.daemon.ingest import workspace
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.intake import Intake
from context_graph.daemon.service.timers.persistence import Persistence
from context_graph.daemon.store import schema
from context_graph.daemon.text.ids import may_name, named_by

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

    def is_rung(self) -> bool: ...

    async def purge(self) -> None: ...


@dataclass
class Asking:
    daemon: Host
    where: Where

    @property
    def core(self) -> Core:
        return self.daemon.core

    def place(self) -> workspace.Place:
        where = self.where
        of_a_session = where.session_id or where.stated_caller or where.adopted or where.client_pids
        if of_a_session and (session := self.find_session()):
            return workspace.Place(session.project, session.repository)
        return self._located()

    def session(self) -> Session:
        if session := self.find_session():
            return session
        if self.where.stated_caller:
            raise RefusalError("The calling session has not been seen. `cgctl doctor` checks its client's hooks.")
        project = self._located().project
        raise RefusalError(f"No session has been seen in {project}. `cgctl sessions --all` lists the others.")

    def find_session(self) -> Session | None:
        core, where = self.core, self.where
        if self._is_from_elsewhere:
            raise RefusalError("The calling session is not on record, so its project is not known. Is that one off?")
        if where.session_id:
            return self._named(where.session_id)
        if where.stated_caller:  # A neighbour must not pass for a caller that the daemon has not seen.
            return self._first_visible(self._hooked_caller, where.adopted, where.stated_caller)
        here = (name for name in self._clients() if self._project_of(name) == self._own_project)
        if session := self._first_visible(where.adopted, *here, where.caller):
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
        """That of the stated caller, else of the folder. A pid picks none, since one client may serve many projects."""
        place, name = self._located(), self._hooked_caller or self.where.stated_caller
        project = self._project_of(name) if name else ""
        if project in ("", place.project):
            return place.project
        # A session may have been resumed where it is not heard, and is then still on record under its old project.
        if not self._hooked_caller or is_off(self.core.sessions, *place):
            raise RefusalError(
                "The calling session is on record in another project than this server's. Start a new one."
            )
        return project

    @cached_property
    def _is_from_elsewhere(self) -> bool:
        """Its client's other sessions are heard, so an unknown caller is somewhere that is off, or was forgotten."""
        stated = self.where.stated_caller
        is_unknown = bool(stated) and not (self._hooked_caller or self._project_of(stated))
        return is_unknown and bool(self._clients())

    @cached_property
    def _hooked_caller(self) -> str:
        """The stated caller, if its hooks come from the asker's own client. A second run under an id is `ID+PID`."""
        stated = self.where.stated_caller
        return next((name for name in self._clients() if stated and name.partition("+")[0] == stated), "")

    def _clients(self) -> list[str]:
        """The live sessions of the asker's ancestors: the nearest ancestor's first, and of those the last heard."""
        live = self.core.live
        return [name for pid in self.where.client_pids for name in reversed(live) if live[name].client_pid == pid != 0]

    def _project_of(self, name: str) -> str:
        summary = self.core.sessions.summary(name)
        return summary.project if summary else ""

    def _first_visible(self, *names: str) -> Session | None:
        sessions = (self.core.sessions.session(name) for name in names if name)
        return next((session for session in sessions if session and self.may_see(session.project)), None)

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
        alike = (name for name in dict.fromkeys(self.core.store.newest_first()) if may_name(start, name))
        names = [each.session_id for each in map(sessions.summary, alike) if each and self.may_see(each.project)]
        if len(names := named_by(start, names)) > 1:
            here = " of this project" if self.where.confined else ""
            raise RefusalError(f"{len(names)} sessions{here} start with {start!r}. Give more of the id.")
        if session := sessions.session(names[0]) if names else None:
            return session
        if self.where.confined:
            raise RefusalError(f"This project has no session {start[:80]!r}. Leave the id out for the calling session.")
        raise RefusalError(f"There is no session {start!r}. `cgctl sessions --all` lists them.")
