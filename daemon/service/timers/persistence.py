"""The daemon's own persisting and dreaming, each watched as a component with feedback loops of its own.

They have a monitor apart, so that routine successes do not flatter the closure rate of nudges.
"""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from context_graph.daemon.engine.records import DreamRequest
from context_graph.daemon.loops import ConsciousnessMonitor, DefaultLoopDetector, LoopTimeoutHandler, Stall
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.intake import STORE_FAULTS
from context_graph.daemon.text.ids import short_id

log = logging.getLogger(__name__)

TIMEOUT = timedelta(seconds=30)
LOOPS_KEPT = 100


class Persistence:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._epoch = core.clock.wall() - core.clock.steady()
        self._failed_dreams: dict[str, tuple[str, DreamRequest]] = {}
        self._retrying: DreamRequest | None = None
        self.monitor = ConsciousnessMonitor(clock=self._now, capacity=2 * LOOPS_KEPT)
        self._persisting = self._component("daemon/persist", retry=self._persist_again)
        self._dreaming = self._component("daemon/dream", retry=self._dream_again)

    def persist(self) -> None:
        core, detector = self._core, self._persisting
        if core.sessions.changed:
            cycle = detector.begin_observation("sessions")
            detector.record_recognition(cycle, "unsaved changes")
            detector.record_decision(cycle, "persist", f"{len(core.sessions.changed)} sessions changed")
            core.persist()
            detector.complete_adaptation(cycle, "stored")
        else:
            core.persist()
        detector.heartbeat()
        detector.mark_idle()

    def dream_next(self) -> bool:
        """Run one dream that is due, if any is."""
        core = self._core
        if not core.dreamers:
            return False
        session_id = next(iter(core.dreamers))
        session = core.sessions.session(session_id)
        if session and session.dreaming.due:
            self._dream(session_id, session.dreaming.due[0])
        else:
            del core.dreamers[session_id]
        core.tidy()
        return True

    def _dream(self, session_id: str, request: DreamRequest) -> None:
        core, detector = self._core, self._dreaming
        cycle = detector.begin_observation("dreams due")
        detector.record_recognition(cycle, request.trigger)
        detector.record_decision(cycle, request.phase, request.rationale)
        try:
            if session := core.sessions.session(session_id):
                core.dream(session, request)
        except STORE_FAULTS:
            raise
        except Exception:
            # The loop stays open, and its timeout brings one more try.
            log.exception("A dream of session %s failed.", short_id(session_id))
            if request is not self._retrying:
                self._failed_dreams[cycle] = (session_id, request)
            if session := core.sessions.session(session_id):
                session.dreaming.due = [due for due in session.dreaming.due if due != request]
                core.amend(session)
        else:
            detector.complete_adaptation(cycle, "consolidated")
            detector.heartbeat()
        detector.mark_idle()

    def _persist_again(self, stall: Stall) -> str:
        if self._core.usable:
            self.persist()
        return "persisted"

    def _dream_again(self, stall: Stall) -> str:
        if failed := self._failed_dreams.pop(stall.cycle_id, None):
            self._retrying = failed[1]
            self._dream(*failed)
        return "dreamt"

    def _component(self, name: str, retry: Callable[[Stall], str]) -> DefaultLoopDetector:
        handler = LoopTimeoutHandler(retry=retry, verify_health=retry)
        interval = timedelta(seconds=self._core.config.timers.persist_seconds)
        detector = DefaultLoopDetector(
            name,
            expected_interval=interval,
            timeout=TIMEOUT,
            timeout_handler=handler,
            capacity=LOOPS_KEPT,
            clock=self._now,
        )
        detector.mark_idle()
        return self.monitor.add(detector)

    def _now(self) -> datetime:
        """Steady time, so that a night's sleep times nothing out."""
        return datetime.fromtimestamp(self._epoch + self._core.clock.steady(), UTC)
