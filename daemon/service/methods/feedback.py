"""Methods that say whether the feedback loops close, and whether nudges do any good."""

import heapq
from datetime import timedelta
from typing import cast

from context_graph.daemon.control import replies
from context_graph.daemon.control.requests import Seconds
from context_graph.daemon.engine.records import Arm, Loop
from context_graph.daemon.loops import DefaultLoopDetector, SLOStatus, compare_recovery
from context_graph.daemon.service.methods.asking import Asking
from context_graph.daemon.store import schema

RECENT_LOOPS = 10


def loops(asking: Asking, window_seconds: Seconds = 86400, brief: bool = False) -> replies.Loops:
    """The agents' metrics at the top level. `brief` leaves out what has to be read from the store."""
    core, window = asking.core, timedelta(seconds=window_seconds)
    monitors = (core.components.monitor, asking.daemon.persistence.monitor)
    report = cast(replies.Loops, monitors[0].get_system_metrics(window).to_dict())
    report["components"] = [_component(each, window) for monitor in monitors for each in monitor.components()]
    report["anomalies"] = [each for monitor in monitors for each in monitor.get_consciousness_anomalies()]
    if brief:
        return report
    stored: list[Loop] = list(core.store.records(schema.LOOP))
    # A loop that the user called wrong had nothing to recover from, but only a nudged one can be called so.
    # Leaving those out would make the groups unlike.
    nudged, withheld = (
        [(loop.calls, loop.recovered) for loop in stored if loop.arm is arm and loop.cycle.decide_time]
        for arm in (Arm.NUDGED, Arm.WITHHELD)
    )
    return {
        **report,
        "marked_wrong": sum(loop.wrong for loop in stored),
        "withhold_share": core.config.watch.withhold_share,
        "effect": compare_recovery(nudged, withheld),
        "recent": heapq.nlargest(RECENT_LOOPS, stored, key=lambda loop: loop.cycle.last_time),
    }


def slo(asking: Asking) -> replies.Objectives:
    objectives = asking.core.config.slo
    results = asking.core.components.monitor.check_slo(objectives)
    breached = any(result.status is SLOStatus.BREACHED for result in results)
    return {"window_seconds": objectives.window_seconds, "breached": breached, "objectives": results}


def components(asking: Asking) -> list[replies.Component]:
    session, monitor = asking.session(), asking.core.components.monitor
    detectors = (monitor.get(session.component(agent)) for agent in session.agents.values())
    return [_component(each, timedelta(days=1)) for each in detectors if each]


def _component(detector: DefaultLoopDetector, window: timedelta) -> replies.Component:
    status, reason = detector.diagnose()
    metrics = detector.get_metrics(window)
    return {
        "component": detector.component,
        "lifecycle": detector.state,
        "status": status,
        "reason": reason,
        "depth": detector.get_consciousness_depth(),
        "loops_initiated": metrics.loops_initiated,
        "loops_closed": metrics.loops_closed,
        "loops_timed_out": metrics.loops_timed_out,
        "next_closure": detector.predict_next_loop_closure(),
    }
