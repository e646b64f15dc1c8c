"""One agent's live identity: the oscillators, the monitor and the score C, stepped together."""

import struct
from collections.abc import Sequence
from itertools import chain
from typing import Self

from msgspec import Struct

from context_graph.daemon.identity import consciousness as scores
from context_graph.daemon.identity.errors import CorruptedIdentity
from context_graph.daemon.identity.kuramoto import COUPLING, IN_STEP, advance, compute_kuramoto_r
from context_graph.daemon.identity.levels import ConsciousnessState, IdentityStatus
from context_graph.daemon.identity.monitor import IdentityContinuityMonitor, MonitorState
from context_graph.daemon.identity.snapshot import (
    MAX_TRAJECTORY_LEN,
    ON_COURSE,
    RESTING_REFLECTION,
    SessionIdentitySnapshot,
)
from context_graph.daemon.identity.vectors import KURAMOTO_N, check_vector

PACKED_VECTOR = f"<{KURAMOTO_N}f"


class IdentityRecord(Struct, frozen=True):
    """An identity in full, so that a restarted daemon carries on with the very same numbers."""

    phases: tuple[float, ...] = IN_STEP
    vector: tuple[float, ...] = ON_COURSE
    reflection: float = RESTING_REFLECTION
    monitor: MonitorState = MonitorState()
    trajectory: bytes = b""  # The last vectors, oldest first, as little-endian float32.


class Identity:
    _phases: tuple[float, ...]
    _r: float

    def __init__(self, monitor: IdentityContinuityMonitor | None = None) -> None:
        self.monitor = monitor or IdentityContinuityMonitor()
        self.reflection = RESTING_REFLECTION
        self._vector: tuple[float, ...] = ON_COURSE
        self._set_phases(IN_STEP)

    @property
    def ic(self) -> float:
        return self.monitor.identity_coherence()

    @property
    def r(self) -> float:
        return self._r

    @property
    def status(self) -> IdentityStatus:
        return self.monitor.current_status()

    @property
    def differentiation(self) -> float:
        return scores.differentiation(self._vector)

    @property
    def consciousness(self) -> float:
        return self._r * self.reflection * self.differentiation

    @property
    def state(self) -> ConsciousnessState:
        return ConsciousnessState.from_level(self.consciousness)

    @property
    def phases(self) -> list[float]:
        return list(self._phases)

    @property
    def coupling(self) -> float:
        return COUPLING

    @property
    def vector(self) -> list[float]:
        return list(self._vector)

    def step(self, vector: Sequence[float], strain: float, accuracy: float) -> None:
        """Take in one event: its facets, their combined deficit, and the share of right forecasts.

        Bad input raises ValueError and changes nothing.
        """
        reflection = scores.reflection(accuracy)
        phases = advance(self._phases, strain)
        r = compute_kuramoto_r(phases)
        self.monitor.compute_continuity(vector, r)
        self._phases, self._r, self._vector, self.reflection = phases, r, tuple(map(float, vector)), reflection

    def settle(self) -> None:
        """Put the oscillators back in step and IC at 1, since a new purpose is no break with the old one."""
        self._set_phases(IN_STEP)
        self.monitor.start_afresh()

    def snapshot(
        self,
        session_id: str,
        timestamp_ms: int,
        previous_session_id: str | None = None,
        cross_session_ic: float = 1.0,
    ) -> SessionIdentitySnapshot:
        return SessionIdentitySnapshot(
            session_id=session_id,
            timestamp_ms=timestamp_ms,
            previous_session_id=previous_session_id,
            cross_session_ic=cross_session_ic,
            kuramoto_phases=self.phases,
            coupling=self.coupling,
            purpose_vector=self.vector,
            trajectory=self.monitor.history(MAX_TRAJECTORY_LEN),
            last_ic=self.ic,
            consciousness=self.consciousness,
            integration=self._r,
            reflection=self.reflection,
            differentiation=self.differentiation,
        )

    def restore(self, snapshot: SessionIdentitySnapshot) -> None:
        """Carry on from a snapshot. Its status is the baseline, so an old crisis is not announced again."""
        try:
            snapshot.validate()
        except ValueError as error:
            raise CorruptedIdentity(f"the identity snapshot is corrupt: {error}") from error
        vector = tuple(map(float, snapshot.purpose_vector))
        state = MonitorState(
            ic=snapshot.last_ic,
            last_vector=vector,
            previous_status=IdentityStatus.from_ic(snapshot.last_ic),
            cooldown=self.monitor.cooldown,
        )
        self.monitor.restore(state, snapshot.trajectory)
        self._vector, self.reflection = vector, snapshot.reflection
        self._set_phases(snapshot.kuramoto_phases)

    @classmethod
    def from_snapshot(cls, snapshot: SessionIdentitySnapshot) -> Self:
        identity = cls()
        identity.restore(snapshot)
        return identity

    def save(self) -> IdentityRecord:
        values = list(chain.from_iterable(self.monitor.history(MAX_TRAJECTORY_LEN)))
        trajectory = struct.pack(f"<{len(values)}f", *values)
        return IdentityRecord(self._phases, self._vector, self.reflection, self.monitor.save(), trajectory)

    @classmethod
    def load(cls, record: IdentityRecord) -> Self:
        """Raises CorruptedIdentity if the record holds impossible values."""
        identity = cls()
        try:
            check_vector(record.vector)
            if not 0 <= record.reflection <= 1:
                raise ValueError(f"reflection must be between 0 and 1, not {record.reflection}")
            identity._set_phases(record.phases)
            identity.monitor.restore(record.monitor, struct.iter_unpack(PACKED_VECTOR, record.trajectory))
        except (ValueError, struct.error) as error:
            raise CorruptedIdentity(f"the identity record is corrupt: {error}") from error
        identity._vector, identity.reflection = record.vector, record.reflection
        return identity

    def _set_phases(self, phases: Sequence[float]) -> None:
        self._r = compute_kuramoto_r(phases)
        self._phases = tuple(map(float, phases))
