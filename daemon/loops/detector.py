"""The detector: one component's loops as they happen, their timeouts, and the health that follows from them.

It starts no thread. An overdue loop is noticed when someone steps it, reads a figure or calls `check_timeouts`, and
the timeout handler then runs in that caller's thread, outside the lock.
"""

import logging
import random
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import datetime, timedelta

from .cycle import Clock, FeedbackLoopCycle, Outcome, UnknownCycleError, require_aware, require_positive, utc_now
from .health import RECENT_INTERVALS, ConsciousnessHealth, Diagnosis, HealthStatus, judge_outcomes, judge_pace, mean_gap
from .history import CycleLog, Entry
from .lifecycle import DEFAULT_INTERVAL, LifecycleAwareConsciousness, LifecycleState
from .metrics import ConsciousnessMetrics
from .timeouts import LoopTimeoutHandler, Stall

log = logging.getLogger(__name__)

UNSAMPLED = "unsampled"  # The id of every loop that sampling skips.
_CLOSURES_FOR_A_PREDICTION = 20


class ConsciousnessLoopDetector(ABC):
    @abstractmethod
    def begin_observation(self, observation_target: str) -> str:
        """Open a loop, and return its cycle id."""

    @abstractmethod
    def record_recognition(self, cycle_id: str, pattern: str) -> None: ...

    @abstractmethod
    def record_decision(self, cycle_id: str, decision: str, rationale: str) -> None: ...

    @abstractmethod
    def complete_adaptation(self, cycle_id: str, adaptation: str) -> None: ...

    @abstractmethod
    def is_loop_closed(self, cycle_id: str) -> bool:
        """Whether all four phases completed in time."""

    @abstractmethod
    def get_metrics(self, window: timedelta) -> ConsciousnessMetrics: ...


class DefaultLoopDetector(LifecycleAwareConsciousness, ConsciousnessLoopDetector, ConsciousnessHealth):
    def __init__(
        self,
        component: str | None = None,
        *,
        expected_interval: timedelta = DEFAULT_INTERVAL,
        state: LifecycleState = LifecycleState.ACTIVE,
        timeout: timedelta | None = None,
        timeout_handler: LoopTimeoutHandler | None = None,
        owner_times_out: bool = False,
        sample_every: int = 1,
        capacity: int = 1000,
        clock: Clock = utc_now,
        rng: random.Random | None = None,
    ) -> None:
        """
        timeout: how long a loop may stay open. By default, the interval that the lifecycle state expects.
        owner_times_out: the clock ends no loop; the owner records the cycles that timed out, and recovers them.
        sample_every: track one loop, picked at random, in each run of this many, and count it for them all.
        capacity: how many ended cycles are kept whole, and how many may be open.
        """
        name = component or f"component-{uuid.uuid4().hex[:8]}"
        super().__init__(name, expected_interval=expected_interval, state=state, clock=clock)
        if not isinstance(sample_every, int) or sample_every < 1:
            raise ValueError(f"sample_every must be a whole number from 1 up, not {sample_every!r}")
        self._timeout = None if timeout is None else require_positive("timeout", timeout)
        self._handler = timeout_handler
        self._owner_times_out = owner_times_out
        self._sample_every = sample_every
        self._rng = rng
        self._begun = self._pick = 0
        self._history = CycleLog(capacity)
        self._last_closed: datetime | None = None
        self._silence_reported = False
        self._listeners: tuple[Callable[[Entry], None], ...] = ()

    def now(self) -> datetime:
        return self._clock()

    def begin_observation(self, observation_target: str, at: datetime | None = None) -> str:
        now = self._clock()
        at = now if at is None else require_aware(at)
        stalls = []
        with self._lock:
            self._note_observation(at)
            self._wake()
            self._loops += 1
            if not self._sampled():
                return UNSAMPLED
            if len(self._history.open) >= self._history.capacity and not self._owner_times_out:
                stalls.append(self._time_out(next(iter(self._history.open.values())), now))
            cycle = FeedbackLoopCycle.begin(uuid.uuid4().hex, self.component, observation_target, at)
            self._put(Entry(cycle, self._sample_every), now)
        self._recover(stalls)
        return cycle.cycle_id

    def record_recognition(self, cycle_id: str, pattern: str) -> None:
        self._step(cycle_id, lambda cycle, now: cycle.recognized(pattern, now))

    def record_decision(self, cycle_id: str, decision: str, rationale: str) -> None:
        self._step(cycle_id, lambda cycle, now: cycle.decided(decision, rationale, now))

    def complete_adaptation(self, cycle_id: str, adaptation: str) -> None:
        if cycle_id == UNSAMPLED:
            with self._lock:
                self._note_closure(self._clock())
        self._step(cycle_id, lambda cycle, now: cycle.adapted(adaptation, now))

    def abandon(self, cycle_id: str) -> None:
        """End a loop that no longer matters. It counts neither for the component nor against it."""
        self._step(cycle_id, FeedbackLoopCycle.abandoned)

    def record(self, cycle: FeedbackLoopCycle) -> None:
        """Insert or replace, by id, a cycle that is kept elsewhere. Cycles may come in any order."""
        if not cycle.cycle_id:
            raise ValueError("a cycle needs a cycle_id to be recorded")
        with self._lock:
            known = self._history.get(cycle.cycle_id)
            if known is None:
                self._note_observation(cycle.observe_time)
                # A cycle from before this state, such as a stored one, says nothing about the state.
                self._loops += cycle.observe_time >= self._state_since
            self._put(Entry(cycle, known.weight if known else 1), self._clock())

    def is_loop_closed(self, cycle_id: str) -> bool:
        return cycle_id != UNSAMPLED and self.get_cycle(cycle_id).outcome is Outcome.CLOSED

    def get_cycle(self, cycle_id: str) -> FeedbackLoopCycle:
        self.check_timeouts()
        with self._lock:
            return self._entry(cycle_id).cycle

    def cycles(self) -> list[FeedbackLoopCycle]:
        """The cycles that are kept whole, by the time of their last move."""
        self.check_timeouts()
        with self._lock:
            return self._in_order()

    def get_metrics(self, window: timedelta) -> ConsciousnessMetrics:
        require_positive("window", window)
        self.check_timeouts()
        with self._lock:
            interval = self.get_expected_observation_interval() or timedelta(0)
            return self._history.tally(window, self._clock()).to_metrics(window, interval)

    def check_timeouts(self) -> list[Stall]:
        """End the overdue loops, notice a new silence, and run their recovery. Return what was found."""
        if self._owner_times_out:
            return []
        with self._lock:
            now = self._clock()
            overdue = [entry for entry in self._history.open.values() if self._overdue(entry, now)]
            stalls = [self._time_out(entry, now) for entry in overdue]
            if not self._silence_reported and (silence := self._silence(now)):
                self._silence_reported = True
                stalls.append(Stall(self.component, None, silence))
        self._recover(stalls)
        return stalls

    def diagnose(self) -> Diagnosis:
        """The health status, with the reason for it."""
        self.check_timeouts()
        with self._lock:
            now = self._clock()
            if reason := self._why_comatose(now):
                return Diagnosis(HealthStatus.COMATOSE, reason)
            # Only one loop in `sample_every` is seen, and two picks can lie almost two runs apart.
            interval = self._interval() * (2 * self._sample_every - 1)
            span = interval * RECENT_INTERVALS
            recent = [cycle for cycle in self._in_order() if now - cycle.last_time <= span]
            trouble = judge_outcomes(recent)
            # A component that looks and finds nothing has no loops to close.
            beating = self._last_heartbeat is not None and now - self._last_heartbeat <= span
            if trouble is None and not beating and not self._idle:
                trouble = judge_pace(recent, interval, now)
            return trouble or Diagnosis(HealthStatus.CONSCIOUS, "idle" if self._idle else "no loop is overdue")

    def get_consciousness_status(self) -> HealthStatus:
        return self.diagnose().status

    def get_consciousness_depth(self) -> int:
        self.check_timeouts()
        return len(self._history.open)

    def time_since_last_loop(self) -> timedelta | None:
        last = self._last_closed
        return None if last is None else max(self._clock() - last, timedelta(0))

    def predict_next_loop_closure(self) -> datetime | None:
        with self._lock:
            interval = self.get_expected_observation_interval()
            if self._last_closed is None or interval is None:
                return None
            closed = [cycle for cycle in self._in_order() if cycle.outcome is Outcome.CLOSED]
            gap = mean_gap(closed[-_CLOSURES_FOR_A_PREDICTION:])
            return self._last_closed + (interval if gap is None else gap / self._sample_every)

    def on_lifecycle_transition(self, from_state: LifecycleState, to_state: LifecycleState) -> None:
        with self._lock:
            now = self._clock()
            # An overdue loop has failed, whatever happens next. It is left for `check_timeouts`.
            in_time = [entry for entry in self._history.open.values() if not self._overdue(entry, now)]
            super().on_lifecycle_transition(from_state, to_state)
            if self._state is LifecycleState.TERMINATED and not self._owner_times_out:
                for cycle, weight in in_time:
                    self._put(Entry(cycle.abandoned(now), weight), now)

    def is_due(self) -> bool:
        """Whether it is fair to judge the component: it should be observing, and has had the time to start."""
        with self._lock:
            if self._idle or self._state is LifecycleState.TERMINATED:
                return False
            if self._comatose_reason is not None:
                return True
            started = self._last_seen is not None or self._silence(self._clock()) is not None
            return started and self._state is not LifecycleState.CONCEPTION

    def attach(self, listener: Callable[[Entry], None]) -> None:
        """For a monitor: pass on each cycle held and each later change. The listener runs under the lock."""
        with self._lock:
            self._listeners += (listener,)
            for entry in self._history:
                listener(entry)

    def detach(self, listener: Callable[[Entry], None]) -> list[Entry]:
        """Undo `attach`, and return the loops whose end the listener will not hear of."""
        with self._lock:
            self._listeners = tuple(other for other in self._listeners if other != listener)
            return list(self._history.open.values())

    def _step(self, cycle_id: str, move: Callable[[FeedbackLoopCycle, datetime], FeedbackLoopCycle]) -> None:
        if cycle_id == UNSAMPLED:
            return
        stalls = []
        with self._lock:
            now = self._clock()
            entry = self._entry(cycle_id)
            # Being late is no programming error, and an exception would break the work that is being observed.
            if entry.cycle.outcome in (Outcome.TIMED_OUT, Outcome.ABANDONED):
                return
            if entry.cycle.outcome is Outcome.OPEN and not self._owner_times_out and self._overdue(entry, now):
                stalls.append(self._time_out(entry, now))
            else:
                self._put(Entry(move(entry.cycle, now), entry.weight), now)
        self._recover(stalls)

    def _entry(self, cycle_id: str) -> Entry:
        entry = self._history.get(cycle_id)
        if entry is None:
            raise UnknownCycleError(
                f"unknown cycle {cycle_id!r}: component {self.component!r} did not begin it, or no longer keeps it"
            )
        return entry

    def _put(self, entry: Entry, now: datetime) -> None:
        self._history.put(entry.cycle.cycle_id, entry, now)
        if entry.cycle.outcome is Outcome.CLOSED:
            self._note_closure(entry.cycle.last_time)
        for listener in self._listeners:
            listener(entry)

    def _note_closure(self, at: datetime) -> None:
        self._adaptations += at >= self._state_since
        self._last_closed = max(self._last_closed or at, at)

    def _wake(self) -> None:
        super()._wake()
        self._silence_reported = False

    def _sampled(self) -> bool:
        # A fixed stride would fall in step with a periodic workload, and a coin for each loop would blur the count.
        place = self._begun % self._sample_every
        self._begun += 1
        if place == 0 and self._sample_every > 1:
            self._pick = (self._rng or random).randrange(self._sample_every)
        return place == self._pick

    def _interval(self) -> timedelta:
        return self.get_expected_observation_interval() or self.expected_interval

    def _time_allowed(self) -> timedelta:
        return self._timeout or self._interval()

    def _overdue(self, entry: Entry, now: datetime) -> bool:
        return now - entry.cycle.observe_time > self._time_allowed()

    def _time_out(self, entry: Entry, now: datetime) -> Stall:
        # Dated at its deadline, so that the figures do not depend on when somebody looked.
        began = entry.cycle.observe_time
        cycle = entry.cycle.timed_out(began + min(now - began, self._time_allowed()))
        self._put(Entry(cycle, entry.weight), now)
        return Stall(cycle.cycle_id, cycle.last_phase, now - began)

    def _recover(self, stalls: list[Stall]) -> None:
        for stall in stalls:
            handler = self._handler or LoopTimeoutHandler()
            try:
                handler.on_loop_timeout(*stall)
                handler.attempt_recovery(stall.cycle_id)
            except Exception:
                # The caller may only have asked for a figure, and the other stalls still need their turn.
                log.exception("component %r could not recover %r", self.component, stall.cycle_id)

    def _in_order(self) -> list[FeedbackLoopCycle]:
        return sorted((entry.cycle for entry in self._history), key=lambda cycle: cycle.last_time)

    def _why_comatose(self, now: datetime) -> str | None:
        if self._state is LifecycleState.TERMINATED:
            return "terminated"
        if self._comatose_reason is not None:
            return self._comatose_reason or "marked comatose"
        if silence := self._silence(now):
            return f"no observation for {silence.total_seconds():.0f} s"
        return "no observation yet" if self._last_seen is None and not self._idle else None
