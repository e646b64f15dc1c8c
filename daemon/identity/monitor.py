"""Identity continuity from one purpose vector to the next, and the crises in it. Times are in seconds."""

import time
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from context_graph.daemon.identity.history import MAX_HISTORY_LEN, VectorRing
from context_graph.daemon.identity.levels import IdentityStatus, status_ordinal
from context_graph.daemon.identity.vectors import check_finite, check_vector, cross_session_ic

CRISIS_EVENT_COOLDOWN = 30.0


class CrisisDetectionResult(Struct, frozen=True):
    identity_coherence: float
    previous_status: IdentityStatus
    current_status: IdentityStatus
    status_changed: bool
    entering_crisis: bool  # From Healthy to anything lower.
    entering_critical: bool
    recovering: bool
    time_since_last_event: float | None
    can_emit_event: bool


class MonitorState(Struct, frozen=True):
    """All that a monitor's next answers depend on. The history is apart, since none depends on it."""

    ic: float = 1.0
    last_vector: tuple[float, ...] | None = None  # In full precision. None makes the next vector a first one.
    previous_status: IdentityStatus = IdentityStatus.HEALTHY
    last_event_time: float | None = None
    cooldown: float = CRISIS_EVENT_COOLDOWN


class IdentityContinuityMonitor:
    _ic: float
    _history: VectorRing
    _last_vector: tuple[float, ...] | None
    _previous_status: IdentityStatus
    _last_event_time: float | None

    def __init__(self, clock: Callable[[], float] = time.monotonic, cooldown: float = CRISIS_EVENT_COOLDOWN) -> None:
        self._clock = clock
        self.restore(MonitorState(cooldown=cooldown))

    @property
    def cooldown(self) -> float:
        return self._cooldown

    @cooldown.setter
    def cooldown(self, seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError(f"cooldown must be 0 seconds or more, not {seconds}")
        self._cooldown = float(seconds)

    def compute_continuity(self, purpose_vector: Sequence[float], kuramoto_r: float) -> float:
        """Take in the next vector and return IC, which is 1 for a first one. Bad input changes nothing."""
        check_vector(purpose_vector)
        check_finite(kuramoto_r, "r")
        vector = tuple(map(float, purpose_vector))
        self._ic = 1.0 if self._last_vector is None else cross_session_ic(vector, self._last_vector, kuramoto_r)
        self._last_vector = vector
        self._history.append(vector)
        return self._ic

    def identity_coherence(self) -> float:
        return self._ic

    def current_status(self) -> IdentityStatus:
        return IdentityStatus.from_ic(self._ic)

    def previous_status(self) -> IdentityStatus:
        """The status at the last call of detect_crisis."""
        return self._previous_status

    def status_changed(self) -> bool:
        return self.current_status() is not self._previous_status

    def entering_critical(self) -> bool:
        return self.status_changed() and self.current_status() is IdentityStatus.CRITICAL

    def detect_crisis(self, now: float | None = None) -> CrisisDetectionResult:
        """Report how the status has moved since the last call. Each transition is reported once."""
        previous, current = self._previous_status, self.current_status()
        changed = current is not previous
        elapsed = None if self._last_event_time is None else self._time(now) - self._last_event_time
        self._previous_status = current
        return CrisisDetectionResult(
            identity_coherence=self._ic,
            previous_status=previous,
            current_status=current,
            status_changed=changed,
            entering_crisis=changed and previous is IdentityStatus.HEALTHY,
            entering_critical=changed and current is IdentityStatus.CRITICAL,
            recovering=status_ordinal(current) > status_ordinal(previous),
            time_since_last_event=None if elapsed is None else max(0.0, elapsed),
            # Events a little out of order share one cooldown, yet a clock set far back must not silence us.
            can_emit_event=elapsed is None or abs(elapsed) >= self._cooldown,
        )

    def mark_event_emitted(self, now: float | None = None) -> None:
        """Start the cooldown."""
        self._last_event_time = self._time(now)

    def history(self, count: int = MAX_HISTORY_LEN) -> list[list[float]]:
        """Up to `count` of the newest vectors, oldest first, in float32 precision."""
        return self._history.last(count)

    def history_len(self) -> int:
        return len(self._history)

    def start_afresh(self) -> None:
        """Return IC to 1 and count the next vector as a first one. History and cooldown carry on."""
        self._ic = 1.0
        self._last_vector = None

    def save(self) -> MonitorState:
        return MonitorState(self._ic, self._last_vector, self._previous_status, self._last_event_time, self._cooldown)

    def restore(self, state: MonitorState, history: Iterable[Sequence[float]] = ()) -> None:
        """Replace everything but the clock."""
        ring = VectorRing()
        for vector in history:
            check_vector(vector)
            ring.append(vector)
        if state.last_vector is not None:
            check_vector(state.last_vector)
        if state.last_event_time is not None:
            check_finite(state.last_event_time, "last event time")
        if not 0 <= state.ic <= 1:
            raise ValueError(f"IC must be between 0 and 1, not {state.ic}")
        self.cooldown = state.cooldown
        self._history = ring
        self._ic = state.ic
        self._last_vector = state.last_vector
        self._previous_status = state.previous_status
        self._last_event_time = state.last_event_time

    def _time(self, now: float | None) -> float:
        return check_finite(self._clock() if now is None else now, "time")
