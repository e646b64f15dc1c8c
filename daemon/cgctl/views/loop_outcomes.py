"""What became of a feedback loop or a dream, in the words that every view uses. Both come as the daemon's JSON."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from context_graph.daemon.cgctl.views.output import count

PHASES = ("observe", "recognize", "decide", "adapt")
HEALTH_COLOURS = {"CONSCIOUS": "green", "DEGRADED": "yellow", "UNCONSCIOUS": "red", "COMATOSE": "red"}


def fate(loop: dict[str, Any]) -> str:
    cycle, calls = loop["cycle"], count(loop.get("calls", 0), "call")
    ending = f"cleared after {calls}" if loop.get("recovered") else ""
    if loop.get("wrong"):
        return "marked wrong"
    if cycle["component"] == "audit":
        return f"closed: {cycle['adaptation']}"
    if cycle["decision"] == "stop" and cycle["outcome"] in ("closed", "abandoned"):
        repeated = "repeated, and went through" if loop.get("nudges") else "not delivered"
        return "closed: the agent kept the rule" if cycle["outcome"] == "closed" else repeated
    if cycle["decision"] == "stop":
        return "open: stopped"
    if cycle["decision"] == "withhold":
        return f"nudge withheld, {ending}" if ending else "nudge withheld"
    if cycle["outcome"] == "closed":
        return f"closed: {ending}"
    if cycle["outcome"] == "timed_out":
        return f"timed out, then {ending}" if ending and cycle["decide_time"] else "timed out"
    if cycle["outcome"] == "abandoned":
        return "cleared with no nudge" if ending else "abandoned"
    return f"open: {count(loop['nudges'], 'nudge')} delivered" if loop.get("nudges") else "open"


def dream_line(dream: Mapping[str, Any]) -> str:
    return f"{dream['rationale']}: {'; '.join(dream['changes']) or 'nothing changed'}"


def phase_times(loop: dict[str, Any]) -> dict[str, float | None]:
    """Seconds since the epoch for each of the four phases, or None for one that was not reached."""
    return {phase: _seconds(loop["cycle"][f"{phase}_time"]) for phase in PHASES}


def last_moved(loop: dict[str, Any]) -> float:
    return max(at or 0 for at in (_seconds(loop["cycle"]["end_time"]), *phase_times(loop).values()))


def clock(at: float | None) -> str:
    return "-" if at is None else time.strftime("%H:%M:%S", time.localtime(at))


def duration(seconds: float) -> str:
    for unit, size, least in (("d", 86400, 2), ("h", 3600, 1), ("min", 60, 1)):
        if seconds >= size * least:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{round(seconds, 1):g} s"


def _seconds(stamp: str | None) -> float | None:
    return datetime.fromisoformat(stamp).timestamp() if stamp else None
