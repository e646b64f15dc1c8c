"""A component's signs of life, and how they compare with what its lifecycle state expects."""

import threading
from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

import msgspec

from .cycle import Clock, require_aware, require_positive, utc_now

DEFAULT_INTERVAL = timedelta(seconds=60)
TOLERANCE = 1.5  # A pace within this factor of the expected one is jitter.
PATIENCE = 3  # Expected intervals without a sign of life that make a silence.
_SMOOTHING = 0.2  # The newest gap's share in the pace.
_GAPS_FOR_A_PACE = 3


class LifecycleState(StrEnum):
    CONCEPTION = "conception"
    CONFIGURING = "configuring"
    SPECIALIZING = "specializing"
    ACTIVE = "active"
    TERMINATED = "terminated"


class _Expectation(NamedTuple):
    slowest: timedelta | None = None  # Between observations. ACTIVE takes the component's own interval.
    fastest: timedelta | None = None
    most_loops: int | None = None
    may_adapt: bool = True


_EXPECTED = {
    LifecycleState.CONCEPTION: _Expectation(most_loops=0, may_adapt=False),
    LifecycleState.CONFIGURING: _Expectation(timedelta(seconds=100), timedelta(seconds=10), may_adapt=False),
    LifecycleState.SPECIALIZING: _Expectation(timedelta(seconds=10), timedelta(seconds=1)),
    LifecycleState.ACTIVE: _Expectation(),
    LifecycleState.TERMINATED: _Expectation(most_loops=1, may_adapt=False),
}


class ViolationKind(StrEnum):
    UNEXPECTED_LOOP = "unexpected_loop"
    UNEXPECTED_ADAPTATION = "unexpected_adaptation"
    TOO_SLOW = "too_slow"
    TOO_FAST = "too_fast"


class ConsciousnessViolation(msgspec.Struct, frozen=True):
    component: str
    state: LifecycleState
    kind: ViolationKind
    message: str


class LifecycleAwareConsciousness:
    """The part of a detector that knows its component's state, and whether it is awake."""

    def __init__(
        self,
        component: str,
        *,
        expected_interval: timedelta = DEFAULT_INTERVAL,
        state: LifecycleState = LifecycleState.ACTIVE,
        clock: Clock = utc_now,
    ) -> None:
        self.component = component
        self.expected_interval = require_positive("expected_interval", expected_interval)
        self._clock = clock
        self._lock = threading.RLock()
        self._idle = False
        self._comatose_reason: str | None = None
        self._last_seen: datetime | None = None
        self._last_heartbeat: datetime | None = None
        self._enter(LifecycleState(state), require_aware(clock()))

    @property
    def state(self) -> LifecycleState:
        return self._state

    @property
    def idle(self) -> bool:
        return self._idle

    def heartbeat(self, at: datetime | None = None) -> None:
        """Note a routine look that found nothing. It counts as no loop, and lifts the idle and comatose marks."""
        at = self._clock() if at is None else require_aware(at)
        with self._lock:
            self._note_observation(at)
            self._wake()
            if self._last_heartbeat is None or at > self._last_heartbeat:
                self._last_heartbeat = at

    def mark_idle(self) -> None:
        """The component has nothing to do, so silence is fine until it next observes."""
        with self._lock:
            self._idle, self._comatose_reason = True, None

    def mark_comatose(self, reason: str) -> None:
        """The owner knows that the component should be observing and is not. Holds until it next observes."""
        with self._lock:
            self._idle, self._comatose_reason = False, reason

    def get_expected_observation_interval(self) -> timedelta | None:
        """The longest expected gap between observations, or None in a state that expects none."""
        return self.expected_interval if self._state is LifecycleState.ACTIVE else _EXPECTED[self._state].slowest

    def on_lifecycle_transition(self, from_state: LifecycleState, to_state: LifecycleState) -> None:
        with self._lock:
            if from_state != self._state:
                raise ValueError(f"component {self.component!r} is {self._state}, not {from_state}")
            if to_state != from_state:
                self._enter(LifecycleState(to_state), self._clock())

    def transition_to(self, state: LifecycleState) -> None:
        with self._lock:
            self.on_lifecycle_transition(self._state, state)

    def validate_consciousness_for_state(self) -> list[ConsciousnessViolation]:
        with self._lock:
            found = [] if self._idle else self._violations(self._clock())
            return [ConsciousnessViolation(self.component, self._state, kind, message) for kind, message in found]

    def _violations(self, now: datetime) -> Iterator[tuple[ViolationKind, str]]:
        expected = _EXPECTED[self._state]
        if expected.most_loops is not None and self._loops > expected.most_loops:
            yield ViolationKind.UNEXPECTED_LOOP, f"loops begun: {self._loops}, allowed: {expected.most_loops}"
        if self._adaptations and not expected.may_adapt:
            yield ViolationKind.UNEXPECTED_ADAPTATION, f"adaptations: {self._adaptations}, allowed: 0"
        slowest = self.get_expected_observation_interval()
        if slowest is None:
            return
        if silence := self._silence(now):
            yield ViolationKind.TOO_SLOW, f"no observation for {silence.total_seconds():.0f} s"
        elif self._gaps >= _GAPS_FOR_A_PACE:
            pace = f"observes every {self._pace:.3g} s"
            if self._pace > slowest.total_seconds() * TOLERANCE:
                yield ViolationKind.TOO_SLOW, f"{pace}, expected {slowest.total_seconds():g} s at most"
            elif expected.fastest and self._pace < expected.fastest.total_seconds() / TOLERANCE:
                yield ViolationKind.TOO_FAST, f"{pace}, expected {expected.fastest.total_seconds():g} s at least"

    def _enter(self, state: LifecycleState, now: datetime) -> None:
        self._state = state
        self._state_since = now
        self._loops = self._adaptations = self._gaps = 0
        self._pace = 0.0  # Seconds between observations, smoothed.

    def _wake(self) -> None:
        self._idle, self._comatose_reason = False, None

    def _note_observation(self, at: datetime) -> None:
        last = self._last_seen
        if last is not None and at < last:
            return
        self._last_seen = at
        if last is not None and last >= self._state_since and not self._idle:
            gap = (at - last).total_seconds()
            if interval := self.get_expected_observation_interval():
                # One long silence must not colour the pace long after it is over.
                gap = min(gap, interval.total_seconds() * PATIENCE)
            self._pace += (gap - self._pace) * (_SMOOTHING if self._gaps else 1)
            self._gaps += 1

    def _silence(self, now: datetime) -> timedelta | None:
        """How long the component has not observed, if that is too long."""
        interval = self.get_expected_observation_interval()
        if interval is None or self._idle:
            return None
        quiet = now - max(self._last_seen or self._state_since, self._state_since)
        return quiet if quiet > interval * PATIENCE else None
