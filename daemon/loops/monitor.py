"""The view over all components: statuses, anomalies, system metrics, SLOs and the live stream.

The monitor keeps a history of its own, so its metrics outlive the components. Detectors call in while they hold their
lock; the monitor therefore never calls a detector while it holds its own.
"""

import statistics
import threading
import weakref
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

import msgspec

from .cycle import Clock, FeedbackLoopCycle, Outcome, require_aware, require_positive, utc_now
from .detector import DefaultLoopDetector
from .health import HealthStatus
from .history import CycleLog, Entry
from .lifecycle import ViolationKind
from .metrics import ConsciousnessMetrics
from .slo import ConsciousnessSLO, SLOResult, SLOStatus, evaluate_slo
from .stream import LoopStream

_DEVIATION = 2  # The factor by which a frequency must leave its baseline, either way.
_LOOPS_FOR_A_DEVIATION = 20  # Smaller counts double and halve by chance.
_ABOUT_PACE = ("degraded", ViolationKind.TOO_SLOW, ViolationKind.TOO_FAST)


class ConsciousnessAnomaly(msgspec.Struct, frozen=True):
    component: str
    kind: str  # "degraded", "unconscious", "comatose", "baseline_deviation" or a ViolationKind.
    status: HealthStatus
    message: str


class _Member(msgspec.Struct):
    detector: DefaultLoopDetector
    since: datetime
    baseline_loops: int = 0


class ConsciousnessMonitor:
    def __init__(
        self, *, baseline_period: timedelta | None = None, capacity: int = 10_000, clock: Clock = utc_now
    ) -> None:
        """
        baseline_period: how long a new component's frequency is learned before it is judged.
        capacity: how many ended cycles are kept whole.
        """
        self._baseline = None if baseline_period is None else require_positive("baseline_period", baseline_period)
        self._clock = clock
        self._started = require_aware(clock())
        self._lock = threading.RLock()
        self._members: dict[str, _Member] = {}
        self._history = CycleLog(capacity)
        self._streams: weakref.WeakSet[LoopStream] = weakref.WeakSet()
        self._alerted: dict[ConsciousnessSLO, set[str]] = {}

    def add(self, detector: DefaultLoopDetector) -> DefaultLoopDetector:
        with self._lock:
            if detector.component in self._members:
                raise ValueError(f"the monitor already has a component named {detector.component!r}")
            self._members[detector.component] = _Member(detector, self._clock())
        detector.attach(self._take)
        return detector

    def remove(self, component: str) -> None:
        """Forget a component, if it is here. Its loops still count, the open ones as abandoned."""
        with self._lock:
            member = self._members.pop(component, None)
        if member:
            member.detector.check_timeouts()
            for cycle, weight in member.detector.detach(self._take):
                self._take(Entry(cycle.abandoned(self._clock()), weight))

    def get(self, component: str) -> DefaultLoopDetector | None:
        member = self._members.get(component)
        return member.detector if member else None

    def components(self) -> list[DefaultLoopDetector]:
        return [member.detector for member in self._all()]

    def record(self, cycle: FeedbackLoopCycle) -> None:
        """Give a cycle to its component's detector or, if that is gone, count it for the system alone."""
        if detector := self.get(cycle.component):
            detector.record(cycle)
        elif cycle.cycle_id:
            self._take(Entry(cycle, 1))
        else:
            raise ValueError("a cycle needs a cycle_id to be recorded")

    def check_timeouts(self) -> None:
        for detector in self.components():
            detector.check_timeouts()

    def get_system_consciousness_map(self) -> dict[str, HealthStatus]:
        return {detector.component: detector.get_consciousness_status() for detector in self.components()}

    def get_consciousness_anomalies(self) -> list[ConsciousnessAnomaly]:
        return [anomaly for member in self._all() for anomaly in self._anomalies(member)]

    def get_system_metrics(self, window: timedelta) -> ConsciousnessMetrics:
        """Over every component, past and present. The observation interval is the median of the present ones."""
        require_positive("window", window)
        self.check_timeouts()
        expected = (detector.get_expected_observation_interval() for detector in self.components())
        interval = statistics.median([each.total_seconds() for each in expected if each] or [0])
        with self._lock:
            return self._history.tally(window, self._clock()).to_metrics(window, timedelta(seconds=interval))

    def get_baseline(self, component: str) -> float | None:
        """The loops a second that a component closed in its baseline period, once that is over."""
        member = self._members.get(component)
        if member is None or self._baseline is None or self._learning(member):
            return None
        return member.baseline_loops / self._baseline.total_seconds()

    def loop_stream(self, backlog: int = 1000) -> LoopStream:
        """The loops that close from this call on, until the stream is closed or let go."""
        stream = LoopStream(backlog)
        with self._lock:
            self._streams.add(stream)
        return stream

    def check_slo(self, slo: ConsciousnessSLO, alert: Callable[[SLOResult], object] | None = None) -> list[SLOResult]:
        """Evaluate the objectives. `alert` hears of each breach once, and again only after it has ended."""
        due = [member.detector for member in self._all() if member.detector.is_due() and not self._learning(member)]
        results = evaluate_slo(
            slo,
            self.get_system_metrics(slo.window),
            [detector.get_consciousness_status() for detector in due],
            whole_window=bool(due) and self._clock() - self._started >= slo.window,
        )
        if alert:
            breached = [result for result in results if result.status is SLOStatus.BREACHED]
            with self._lock:
                known = self._alerted.pop(slo, set())
                if breached:
                    self._alerted[slo] = {result.name for result in breached}
            for result in breached:
                if result.name not in known:
                    alert(result)
        return results

    def _all(self) -> list[_Member]:
        with self._lock:
            return list(self._members.values())

    def _learning(self, member: _Member) -> bool:
        return self._baseline is not None and self._clock() - member.since < self._baseline

    def _take(self, entry: Entry) -> None:
        cycle = entry.cycle
        key = f"{cycle.component}\0{cycle.cycle_id}"
        with self._lock:
            known = self._history.get(key)
            self._history.put(key, entry, self._clock())
            if cycle.outcome is not Outcome.CLOSED or (known and known.cycle.outcome is Outcome.CLOSED):
                return
            member = self._members.get(cycle.component)
            if member and self._baseline and member.since <= cycle.last_time < member.since + self._baseline:
                member.baseline_loops += entry.weight
            for stream in self._streams:
                stream.push(cycle)

    def _anomalies(self, member: _Member) -> Iterator[ConsciousnessAnomaly]:
        detector = member.detector
        status, reason = detector.diagnose()
        found: list[tuple[str, str]] = []
        if detector.is_due():
            if status is not HealthStatus.CONSCIOUS:
                found.append((status.lower(), reason))
            if deviation := self._deviation(member):
                found.append(("baseline_deviation", deviation))
        for violation in detector.validate_consciousness_for_state():
            if not (status is HealthStatus.COMATOSE and violation.kind is ViolationKind.TOO_SLOW):  # Said above.
                found.append((violation.kind.value, violation.message))
        for kind, message in found:
            if not (kind in _ABOUT_PACE and self._learning(member)):
                yield ConsciousnessAnomaly(detector.component, kind, status, message)

    def _deviation(self, member: _Member) -> str | None:
        if self._baseline is None or self._learning(member):
            return None
        recent = member.detector.get_metrics(self._baseline).loops_closed
        fewer, more = sorted((recent, member.baseline_loops))
        if more < _LOOPS_FOR_A_DEVIATION or more <= fewer * _DEVIATION:
            return None
        seconds = self._baseline.total_seconds()
        return f"closed {recent} loops in {seconds:g} s, against a baseline of {member.baseline_loops}"
