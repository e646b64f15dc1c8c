"""The engine's world, backed by the store. Only the busiest sessions are in memory.

A stored session is its last checkpoint plus the events logged since, so loading one is also how it recovers
from a crash. A corrupt checkpoint falls back to the one before, and that to the log alone.
"""

import copy
import logging
from collections import OrderedDict
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from context_graph.daemon.bounded import note
from context_graph.daemon.engine.receipts import confirm
from context_graph.daemon.engine.scrubbing import Scrubber
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import MemoryWorld, Project, Repository, Session, scrub
from context_graph.daemon.engine.step import step
from context_graph.daemon.engine.views import Summary, summarise
from context_graph.daemon.identity import CorruptedIdentity, Identity
from context_graph.daemon.service.rulebook import Rulebook
from context_graph.daemon.store import Store, redacting, schema
from context_graph.daemon.text.ids import short_id
from context_graph.shm.switches import mark_of

log = logging.getLogger(__name__)

RESIDENT_SESSIONS, RESIDENT_PROJECTS = 8, 12
_MAX_ABSENT = 10_000
MAX_REPLACED = 5
FORK_SLACK = 300  # Seconds. A response that was interrupted leaves no event of its own.


class Sessions:
    def __init__(self, store: Store, settings: Callable[[], Settings], rulebook: Rulebook) -> None:
        self.store, self._rulebook = store, rulebook
        self._settings = settings
        self._resident: OrderedDict[str, Session] = OrderedDict()
        self._projects: OrderedDict[str, Project] = OrderedDict()
        self._repositories: OrderedDict[str, Repository] = OrderedDict()
        self._absent: set[str] = set()  # Every event asks whether its session has a nested run, and few have.
        self.changed: set[str] = set()  # Since their checkpoints.

    @property
    def lost(self) -> set[str]:
        """Those that were corrupt with nothing to rebuild them from, until the user has been told."""
        return {notice.session_id for notice in self.store.notices if notice.lost and not notice.told}

    @property
    def is_crowded(self) -> bool:
        return (
            len(self._resident) > RESIDENT_SESSIONS
            or max(len(self._projects), len(self._repositories)) > RESIDENT_PROJECTS
        )

    @property
    def fingerprint_key(self) -> bytes:
        return self.store.tally.key

    def session(self, session_id: str) -> Session | None:
        if session_id in self._absent:
            return None
        if session := self._resident.get(session_id) or self._load(session_id):
            self.add(session)
        elif "+" in session_id and len(self._absent) < _MAX_ABSENT:
            self._absent.add(session_id)
        return session

    def in_memory(self, session_id: str) -> Session | None:
        return self._resident.get(session_id)

    def add(self, session: Session) -> None:
        self._absent.discard(session.id)
        self._resident[session.id] = session
        self._resident.move_to_end(session.id)

    def project(self, root: str) -> Project:
        project: Project = self._cached(self._projects, schema.PROJECT, root)
        return project

    def repository(self, name: str) -> Repository:
        repository: Repository = self._cached(self._repositories, schema.REPOSITORY, name)
        return repository

    def latest(self, project: str) -> Session | None:
        keys = (schema.latest_key(project), schema.PROJECT.key(project))
        if all(self.store.database.get(key) is None for key in keys):
            return None
        session = self.session(self.store.pointer(project))
        if session and session.project == project:
            return session
        # The pointer is corrupt, or its session is gone.
        for summary in self.summaries(project):
            if (summary.calls or summary.goal or summary.requests) and (session := self.session(summary.session_id)):
                self.mark_latest(session)
                return session
        return None

    def last_responding_at(self, project: str, at: float) -> str:
        """The client names no parent for a fork, only the time of its last response. "" if none fits that."""
        since = takewhile(lambda each: each.listed_at > at - FORK_SLACK, self.store.summaries())
        stored = (each for each in since if each.session_id not in self._resident)
        candidates = [*map(summarise, self._resident.values()), *stored]
        misses = [(abs(each.responded_at - at), each.session_id) for each in candidates if each.project == project]
        miss, session_id = min(misses, default=(0, ""))
        return session_id if miss <= FORK_SLACK else ""

    def active(self, project: str) -> Iterator[Session]:
        for summary in self.summaries(project):
            if summary.calls and (session := self.session(summary.session_id)):
                yield session

    def mark_latest(self, session: Session) -> None:
        if not session.learned:
            self.store.database.put(schema.latest_key(session.project), session.id.encode())

    def take_out(self, session: Session, scrubber: Scrubber, now: float) -> None:
        """The changes are committed with the event that taught the secrets."""
        self.store.commit()  # `learn` may have staged earlier events, and only the committed log is searched.
        # All that is in memory came from the log, so mostly a look at its bytes is all there is to do.
        if redacting.take_out(self.store, session.id, scrubber, session.learned):
            scrub(self, session, scrubber)
            self.checkpoint(session)
            self.save_memory(session.project, session.repository, now)

    def summary(self, session_id: str) -> Summary | None:
        session = self._resident.get(session_id)
        return summarise(session) if session else self.store.summary(session_id)

    def summaries(self, project: str | None = None) -> Iterator[Summary]:
        """Those with changes still in memory, then the stored ones; each group newest first."""
        fresh = sorted((summarise(self._resident[name]) for name in self.changed), key=lambda each: -each.listed_at)
        names = {each.session_id for each in fresh}
        for source in (fresh, (each for each in self.store.summaries() if each.session_id not in names)):
            yield from (each for each in source if project in (None, each.project))

    def checkpoint(self, session: Session, keep_previous: bool = True) -> None:
        self.store.save_session(session, summarise(session), keep_previous)
        self.changed.discard(session.id)

    def save_memory(self, project: str, repository: str, now: float) -> None:
        own, shared = self.project(project), self.repository(repository)
        own.saved_at = shared.saved_at = now
        if (mark := mark_of(repository)) and mark != shared.mark:
            if shared.mark:
                note(shared.replaced, shared.mark, now, MAX_REPLACED)
            shared.mark = mark
        self.store.write(schema.PROJECT, own, project)
        self.store.write(schema.REPOSITORY, shared, repository)
        self._rulebook.take(own, shared)

    def persist(self) -> None:
        for session in [session for session in self._resident.values() if session.id in self.changed]:
            self.checkpoint(session)

    def trim(self) -> None:
        """Drop what has been unused longest. Only between events, when nobody holds any of it."""
        while len(self._resident) > RESIDENT_SESSIONS:
            _, session = self._resident.popitem(last=False)
            if session.id in self.changed:
                # This can happen every few events, so the fallback stays the older one, with a longer log after it.
                self.checkpoint(session, keep_previous=False)
        for cache in (self._projects, self._repositories):
            while len(cache) > RESIDENT_PROJECTS:
                cache.popitem(last=False)

    def discard(self, session_id: str) -> None:
        """Forget what is in memory, so that the next use starts from the store."""
        if session := self._resident.pop(session_id, None):
            self._projects.pop(session.project, None)
            self._repositories.pop(session.repository, None)
        self.changed.discard(session_id)

    def drop_memory(self) -> None:
        """Projects are stored whenever they change, so this only makes their next use read the store."""
        self._projects.clear()
        self._repositories.clear()

    def _cached(self, cache: "OrderedDict[str, Any]", kind: schema.Kind, name: str) -> Any:
        if name not in cache:
            cache[name] = self.store.read_or_report(kind, name) or kind.type(name)
        cache.move_to_end(name)
        return cache[name]

    def _load(self, session_id: str) -> Session | None:
        session, snapshot, damaged = None, None, False
        for kind in (schema.SNAPSHOT, schema.STATE, schema.PREVIOUS):
            try:
                if kind is schema.SNAPSHOT:
                    snapshot = self.store.read(kind, session_id)
                else:
                    session = session or self.store.read(kind, session_id)
            except CorruptedIdentity:
                damaged = True
        stored = _progress(session) if session else None
        session = self._catch_up(session_id, session)
        how = "It was rebuilt from its earlier state and its event log."
        if session is None and snapshot and (summary := self.store.summary(session_id)):
            session = Session(session_id, summary.project, summary.repository, summary.started, summary.last_at)
            session.main.identity, session.steps, session.ended = (
                Identity.from_snapshot(snapshot),
                summary.events,
                "lost",
            )
            how = "Its scores were restored, and its goal and digest are lost."
        if damaged:
            if session is None:
                how = "Nothing of it could be recovered."
            where = f"The corrupt record is in {self.store.aside}."
            text = f"The stored identity of session {short_id(session_id)} was corrupt. {how} {where}"
            self.store.notify(text, session_id, lost=session is None)
        if session and (damaged or not snapshot or _progress(session) != stored or not self.store.summary(session_id)):
            self.checkpoint(session)
        return session

    def _catch_up(self, session_id: str, session: Session | None) -> Session | None:
        world = _Aside(self)
        if session:
            world.add(session)
        stored_steps = session.steps if session else 0
        # The entry that the checkpoint ends with is read too, since a receipt may have joined it later.
        for number, entry in self.store.entries_after(session_id, max(stored_steps - 1, 0)):
            try:
                if number > stored_steps:
                    if session:
                        session.steps = number - 1  # A log may have gaps, and ids are made of these numbers.
                    step(world, entry.request, self._settings())
            except Exception as error:
                log.error("Skipped a logged event of session %s: %s", short_id(session_id), type(error).__name__)
            if session := world.session(session_id):
                session.steps = number
                for receipt in entry.receipts:
                    confirm(session, receipt)
        return session


def _progress(session: Session) -> tuple[int, int]:
    return session.steps, sum(sent.delivered for sent in session.said.interventions)


class _Aside(MemoryWorld):
    """Where a log is replayed: it reads the real projects, and changes nothing but its one session."""

    def __init__(self, sessions: Sessions) -> None:
        super().__init__()
        self._real = sessions

    def project(self, root: str) -> Project:
        return replace(self._real.project(root), off=False)

    def repository(self, name: str) -> Repository:
        if name not in self.repositories:
            real = self._real.repository(name)
            traps, absences, failures, notes = copy.deepcopy((real.traps, real.absences, real.old_failures, real.audit))
            self.repositories[name] = replace(real, traps=traps, absences=absences, old_failures=failures, audit=notes)
        return self.repositories[name]
