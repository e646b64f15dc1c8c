"""Timelines to one HTML page. The template escapes every value, and control characters are spelt out."""

import os
import time
from importlib.resources import files
from typing import Any

import jinja2

from context_graph.daemon.cgctl.views.chart import Chart
from context_graph.daemon.cgctl.views.client_names import title_of
from context_graph.daemon.cgctl.views.loop_outcomes import clock, dream_line, duration, fate, phase_times
from context_graph.daemon.cgctl.views.output import count, plain
from context_graph.daemon.events.kinds import Occasion
from context_graph.shm import VERSION

Record = dict[str, Any]

LEADING_CALLS = 5
_FOLLOWING_CALLS = 3
_COUNTED = {"Stops": ("stop",), "Hints": ("hint",), "Nudges": ("nudge", "extension")}
_KINDS = {
    "rule": "a rule stopped a call",
    "trap": "a known trap",
    "overlap": "another session changed the file",
    "old_failure": "a failure from before the edits",
    "slow_rerun": "a slow check rerun for other lines",
    "drift": "off the task",
    "unfounded_claim": "a claim that no check bears out",
    "not_rerun": "your failing command was not run again",
}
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
    sessions = [_session(each) for each in timelines]
    totals = {name: sum(each["totals"][name] for each in sessions) for name in sessions[0]["totals"]}
    return template.render(sessions=sessions, totals=totals, version=VERSION, now=time.time())


def _session(timeline: Record) -> Record:
    summary, moments, file = timeline["session"], timeline["moments"], timeline.get("file", "")
    calls = [moment for moment in moments if moment["outcome"]]
    chart = Chart(calls) if calls else None
    # One that found no hook waiting is offered again under its id. The last offer is the one that counts.
    offers = {
        sent["id"]: sent | {"summary": moment["summary"]} for moment in moments if (sent := moment["intervention"])
    }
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
        "client": title_of(summary["client"]),
        "totals": {
            "Requests": sum(each["event"] == Occasion.PROMPT and bool(each["summary"]) for each in moments),
            "Calls": summary["calls"],
            "Checks run": sum(each["check"] and each["outcome"] in ("ok", "failed") for each in calls),
            **{
                title: sum(each["response"] in kinds and each.get("delivered", False) for each in sent)
                for title, kinds in _COUNTED.items()
            },
            "Characters injected": summary["injected"],
        },
        "marks": marks,
        "episodes": _episodes(loops, marks, calls, bool(file)),
        "unspoken": [
            {"kind": loop["kind"], "fate": (_replayed_fate if file else fate)(loop), "at": phase_times(loop)["observe"]}
            for loop in loops
            if all(mark["loop_id"] != loop["cycle"]["cycle_id"] for mark in marks)
        ],
        "prompts": _requests(moments),
        "dreams": [dream for dream in timeline["dreams"] if dream["changes"]],
    }


def _requests(moments: list[Record]) -> list[Record]:
    """Each of the user's prompts, with the work that followed it."""
    requests: list[Record] = []
    for moment in moments:
        if moment["event"] == Occasion.PROMPT and moment["summary"]:
            requests.append(moment | {"calls": 0, "checks": 0, "last_check": None})
        elif requests and moment["outcome"]:
            requests[-1]["calls"] += 1
            if moment["check"] and moment["outcome"] in ("ok", "failed"):
                requests[-1] |= {"checks": requests[-1]["checks"] + 1, "last_check": moment}
    return requests


def _episodes(loops: list[Record], marks: list[Record], calls: list[Record], replayed: bool) -> list[Record]:
    """Each finding that something was said about, and each hint or notice that stands alone, in order."""
    by_id = {loop["cycle"]["cycle_id"]: loop for loop in loops}
    episodes = []
    for name in dict.fromkeys(mark["loop_id"] for mark in marks):
        own, loop = [mark for mark in marks if mark["loop_id"] == name], by_id.get(name)
        agents = [each for each in calls if each["agent_id"] == own[0]["agent_id"]]
        episodes.append(
            {
                "kind": _KINDS.get(kind := loop["kind"] if loop else "".join(own[0]["findings"][:1]), kind),
                "subagent": bool(own[0]["agent_id"]),
                "outcome": loop["cycle"]["outcome"] if loop else "",
                "fate": (_replayed_fate if replayed else fate)(loop) if loop else "",
                "times": phase_times(loop) if loop else None,
                "marks": own,
                "before": [each for each in agents if each["call"] <= own[0]["call"]][-LEADING_CALLS:],
                "after": [each for each in agents if each["call"] > own[-1]["call"]][:_FOLLOWING_CALLS],
            }
        )
    return episodes


def _replayed_fate(loop: Record) -> str:
    """The agent never saw these nudges, so it neither answered nor ignored them."""
    if loop.get("recovered"):
        return f"cleared by itself after {count(loop['calls'], 'call')}" if loop.get("calls") else "cleared by itself"
    return "not seen to clear"


def _as_text(value: object) -> object:
    return plain(value, lines=True) if type(value) is str else value  # A macro's markup is a subclass.


def _clock(at: float | None) -> str:
    return clock(at) if at is None or at > DATED_AFTER else ""


def _date(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(at)) if at > DATED_AFTER else "no times recorded"
