"""What is done about a loop that stalls: the recovery table, and the handler that carries it out."""

import logging
import threading
from collections.abc import Callable, Mapping
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from .cycle import ConsciousnessPhase

log = logging.getLogger(__name__)
_STALLS_KEPT = 1000


class Recovery(StrEnum):
    LOG = "log"
    ESCALATE = "escalate"
    RETRY = "retry"
    VERIFY_HEALTH = "verify_health"


# Keyed by the last phase that completed. None: the component did not even begin a loop.
RECOVERY: Mapping[ConsciousnessPhase | None, Recovery] = {
    ConsciousnessPhase.OBSERVE: Recovery.LOG,
    ConsciousnessPhase.RECOGNIZE: Recovery.ESCALATE,
    ConsciousnessPhase.DECIDE: Recovery.RETRY,
    None: Recovery.VERIFY_HEALTH,
}

_MEANING = {
    Recovery.LOG: "recognized no pattern",
    Recovery.ESCALATE: "reached no decision",
    Recovery.RETRY: "did not adapt",
    Recovery.VERIFY_HEALTH: "began no loop",
}


class Stall(NamedTuple):
    cycle_id: str  # The component's name, when it began no loop.
    last_phase: ConsciousnessPhase | None
    elapsed: timedelta


RecoveryAction = Callable[[Stall], str | None]


class LoopTimeoutHandler:
    """Logs each stall and runs the action that RECOVERY names for it. An action may return what it did."""

    def __init__(
        self,
        *,
        escalate: RecoveryAction | None = None,
        retry: RecoveryAction | None = None,
        verify_health: RecoveryAction | None = None,
    ) -> None:
        self._actions = {Recovery.ESCALATE: escalate, Recovery.RETRY: retry, Recovery.VERIFY_HEALTH: verify_health}
        self._stalls: dict[str, Stall] = {}
        self._lock = threading.Lock()

    def on_loop_timeout(self, cycle_id: str, last_phase: ConsciousnessPhase | None, elapsed: timedelta) -> None:
        if last_phase not in RECOVERY:
            raise ValueError(f"cycle {cycle_id!r} cannot stall after {last_phase!r}")
        level = logging.WARNING if self.is_consciousness_failure(cycle_id, last_phase) else logging.INFO
        log.log(level, "%r %s in %.1f s", cycle_id, _MEANING[RECOVERY[last_phase]], elapsed.total_seconds())
        with self._lock:
            self._stalls[cycle_id] = Stall(cycle_id, last_phase, elapsed)
            if len(self._stalls) > _STALLS_KEPT:
                del self._stalls[next(iter(self._stalls))]

    def is_consciousness_failure(self, cycle_id: str, last_phase: ConsciousnessPhase | None) -> bool:
        """Looking and finding no pattern is no failure; every other stall is."""
        return RECOVERY.get(last_phase, Recovery.LOG) is not Recovery.LOG

    def attempt_recovery(self, cycle_id: str) -> str | None:
        """Run a reported stall's action, once. Return what was done, or None if there was nothing to run."""
        with self._lock:
            stall = self._stalls.pop(cycle_id, None)
        if stall is None:
            return None
        recovery = RECOVERY[stall.last_phase]
        action = self._actions.get(recovery)
        return (action(stall) or recovery.value) if action else None
