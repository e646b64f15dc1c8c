"""Carrying an identity from one session to the next, and what that needs of a store and a cache."""

import threading
import time
from collections.abc import Callable
from typing import Protocol, runtime_checkable

from msgspec.structs import replace

from context_graph.daemon.identity.cache import IdentityCache
from context_graph.daemon.identity.kuramoto import compute_kuramoto_r
from context_graph.daemon.identity.live import Identity
from context_graph.daemon.identity.snapshot import SessionIdentitySnapshot
from context_graph.daemon.identity.vectors import cross_session_ic


class SnapshotStore(Protocol):
    def save_snapshot(self, snapshot: SessionIdentitySnapshot) -> None: ...

    def load_snapshot(self, session_id: str | None = None) -> SessionIdentitySnapshot:
        """That session's snapshot, or the latest for None. Raises NotFound."""

    def load_latest(self) -> SessionIdentitySnapshot | None: ...


class SnapshotCache(Protocol):
    def update(self, snapshot: SessionIdentitySnapshot, ic: float) -> None: ...


@runtime_checkable
class SessionIdentityManager(Protocol):
    def capture_snapshot(self, session_id: str) -> SessionIdentitySnapshot: ...

    def restore_identity(self, target_session: str | None = None) -> tuple[SessionIdentitySnapshot, float]: ...

    def compute_cross_session_ic(
        self, current: SessionIdentitySnapshot, previous: SessionIdentitySnapshot
    ) -> float: ...


class DefaultSessionIdentityManager:
    """Threads may share a manager. One that also steps the identity holds `lock` while it does."""

    def __init__(
        self,
        identity: Identity,
        storage: SnapshotStore,
        cache: SnapshotCache | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.identity = identity
        self.lock = threading.RLock()
        self._storage = storage
        self._cache = IdentityCache() if cache is None else cache
        self._clock = clock
        self._restored: tuple[SessionIdentitySnapshot, float] | None = None

    def capture_snapshot(self, session_id: str) -> SessionIdentitySnapshot:
        """The live identity, linked to the session it was restored from. Saving it is up to the caller."""
        with self.lock:
            previous_id, ic = None, 1.0
            if self._restored is not None:
                origin, ic = self._restored
                # A resumed session is not its own predecessor.
                previous_id = origin.previous_session_id if origin.session_id == session_id else origin.session_id
            return self.identity.snapshot(session_id, round(self._clock() * 1000), previous_id, ic)

    def restore_identity(self, target_session: str | None = None) -> tuple[SessionIdentitySnapshot, float]:
        """Load a session, by default the latest, into the identity and the cache.

        Returns its snapshot and the IC across sessions: the live vector against the stored one, times the r of
        the restored oscillators. An empty store gives a new snapshot and 1. An unknown session raises NotFound.
        """
        with self.lock:
            if target_session is None:
                snapshot = self._storage.load_latest()
            else:
                snapshot = self._storage.load_snapshot(target_session)
            if snapshot is None:
                snapshot, ic = SessionIdentitySnapshot(timestamp_ms=round(self._clock() * 1000)), 1.0
            else:
                restored = Identity.from_snapshot(snapshot)
                ic = ic_between(*(each.snapshot(snapshot.session_id, 0) for each in (restored, self.identity)))
                self.identity.restore(replace(snapshot, last_ic=ic))
                self._restored = (snapshot, ic)
            self._cache.update(snapshot, ic)
            return snapshot, ic

    def compute_cross_session_ic(self, current: SessionIdentitySnapshot, previous: SessionIdentitySnapshot) -> float:
        return ic_between(current, previous)


def ic_between(current: SessionIdentitySnapshot, previous: SessionIdentitySnapshot) -> float:
    """IC across sessions, for the manager and the daemon alike: the cosine of their vectors, times the current r."""
    return cross_session_ic(
        current.purpose_vector, previous.purpose_vector, compute_kuramoto_r(current.kuramoto_phases)
    )
