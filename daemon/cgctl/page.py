"""Timelines to one HTML page. The template escapes every value, and control characters are spelt out."""

import os
import time
from importlib.resources import files
from typing import Any

import jinja2

from context_graph.daemon.cgctl.chart import Chart
from context_graph.daemon.cgctl.fates import clock, dream_line, duration, fate, phase_times
from context_graph.daemon.cgctl.output import count, plain
from context_graph.daemon.events._kinds import Occasion
from context_graph.shm import VERSION

Record = dict[str, Any]

LEADING_CALLS = 5
DATED_AFTER = 10**8  # A recording with no times is replayed from the epoch, which is no date to show.


def render(timelines: list[Record]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_as_text, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "count": count,
        "clock": _clock,
        "date": _date,
        "duration": duration,
        "dream_line": dream_line,
    }
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    return template.render(sessions=[_session(each) for each in timelines], version=VERSION, now=time.time())


def _session(timeline: Record) -> Record:
    summary, moments, file = timeline["session"], timeline["moments"], timeline.get("file", "")
    calls = [moment for moment in moments if moment["outcome"]]
    chart = Chart(calls) if calls else None
    # One that found no hook waiting is offered again under its id. The last offer is the one that counts.
    offers = {sent["id"]: sent for moment in moments if (sent := moment["intervention"])}
    sent = sorted(offers.values(), key=lambda each: each["call"])
    labels = chart.spread([each["call"] for each in sent]) if chart else [None] * len(sent)
    marks = [
        each | {"number": number, "label_x": x, "agent_id": each.get("agent_id", "")}
        for number, (each, x) in enumerate(zip(sent, labels, strict=True), 1)
    ]
    loops = sorted(timeline["loops"], key=lambda loop: phase_times(loop)["observe"] or 0)
    return {
        "summary": summary,
        "name": os.path.basename(summary["project"]) or summary["project"] or "Session",
        "file": file,
        "chart": chart,
        "facets": timeline["facets"],
        "first_call": calls[0]["call"] if calls else 1,
        "lowest": min(calls, key=lambda moment: moment["ic"], default=None),
        "nudges": sum(each["response"] == "nudge" and each.get("delivered", False) for each in sent),
        "marks": marks,
        "loops": [_loop(loop, marks, calls, bool(file)) for loop in loops],
        "cleared": sum(loop.get("recovered", False) for loop in loops),
        "prompts": [each for each in moments if each["event"] == Occasion.PROMPT and each["summary"]],
        "dreams": timeline["dreams"],
    }


def _loop(loop: Record, marks: list[Record], calls: list[Record], replayed: bool) -> Record:
    cycle = loop["cycle"]
    own = [mark for mark in marks if mark["loop_id"] == cycle["cycle_id"]]
    before = (
        [each for each in calls if each["agent_id"] == own[0]["agent_id"] and each["call"] <= own[0]["call"]]
        if own
        else []
    )
    return {
        "kind": loop["kind"],
        "subagent": cycle["component"] != loop["session_id"],
        "outcome": cycle["outcome"],
        "fate": _replayed_fate(loop) if replayed else fate(loop),
        "times": phase_times(loop),
        "rationale": cycle["rationale"],
        "marks": own,
        "before": before[-LEADING_CALLS:],
    }


def _replayed_fate(loop: Record) -> str:
    """The agent never saw these nudges, so it neither answered nor ignored them."""
    if loop.get("recovered"):
        return f"cleared by itself after {count(loop['calls'], 'call')}" if loop.get("calls") else "cleared by itself"
    return "not seen to clear"


def _as_text(value: object) -> object:
    return plain(value, lines=True) if isinstance(value, str) else value


def _clock(at: float | None) -> str:
    return clock(at) if at is None or at > DATED_AFTER else ""


def _date(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(at)) if at > DATED_AFTER else "no times recorded"
