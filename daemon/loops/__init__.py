"""Feedback-loop detection for any Python program: does a component that sees trouble go on to change?

A loop is OBSERVE, RECOGNIZE, DECIDE, ADAPT. Start with `DefaultLoopDetector`; `ConsciousnessMonitor` gathers many.
"""

from .aspect import ConsciousnessContext, ConsciousnessLoopAspect
from .cycle import ConsciousnessPhase, FeedbackLoopCycle, LoopError, Outcome, PhaseOrderError, UnknownCycleError
from .detector import UNSAMPLED, ConsciousnessLoopDetector, DefaultLoopDetector
from .effect import RecoveryComparison, Verdict, compare_recovery
from .health import ConsciousnessHealth, Diagnosis, HealthStatus
from .lifecycle import ConsciousnessViolation, LifecycleAwareConsciousness, LifecycleState, ViolationKind
from .metrics import ConsciousnessMetrics
from .monitor import ConsciousnessAnomaly, ConsciousnessMonitor
from .quality import score_loops
from .slo import ConsciousnessSLO, SLOResult, SLOStatus, evaluate_slo
from .stream import LoopStream
from .timeouts import RECOVERY, LoopTimeoutHandler, Recovery, Stall

__all__ = [
    "RECOVERY",
    "UNSAMPLED",
    "ConsciousnessAnomaly",
    "ConsciousnessContext",
    "ConsciousnessHealth",
    "ConsciousnessLoopAspect",
    "ConsciousnessLoopDetector",
    "ConsciousnessMetrics",
    "ConsciousnessMonitor",
    "ConsciousnessPhase",
    "ConsciousnessSLO",
    "ConsciousnessViolation",
    "DefaultLoopDetector",
    "Diagnosis",
    "FeedbackLoopCycle",
    "HealthStatus",
    "LifecycleAwareConsciousness",
    "LifecycleState",
    "LoopError",
    "LoopStream",
    "LoopTimeoutHandler",
    "Outcome",
    "PhaseOrderError",
    "Recovery",
    "RecoveryComparison",
    "SLOResult",
    "SLOStatus",
    "Stall",
    "UnknownCycleError",
    "Verdict",
    "ViolationKind",
    "compare_recovery",
    "evaluate_slo",
    "score_loops",
]
