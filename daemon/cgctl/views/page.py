"""Audits and timelines to one HTML page. The template escapes every value, and control characters are spelt out."""

import os
import time
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from context_graph.daemon.cgctl.views.audit import change_in, cost_of, day_of
from context_graph.daemon.cgctl.views.chart import Chart
from context_graph.daemon.cgctl.views.client_names import title_of
from context_graph.daemon.cgctl.views.episodes import episodes_of, fate_of, kind_in_words, marks_of
from context_graph.daemon.cgctl.views.loop_outcomes import dream_line, duration, phase_times
from context_graph.daemon.cgctl.views.output import count, plain
from context_graph.daemon.cgctl.views.turns import is_finished_check, turns_of
from context_graph.daemon.text.ids import short_id
from context_graph.daemon.text.paths import is_document
from context_graph.shm import VERSION

Record = dict[str, Any]

_COUNTED = {"Stops": ("stop",), "Hints": ("hint",), "Nudges": ("nudge", "extension")}
_NO_TROUBLE = ("waiting", "rule")
DATED_AFTER = 10**8  # A recording with no times is replayed from the epoch, which is no date to show.


def render(timelines: list[Record], audits: Sequence[Record] = ()) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: files(__package__).joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "short_id": short_id,
        "count": count,
        "when": _when,
        "duration": duration,
        "dream_line": dream_line,
        "cost": cost_of,
        "change": change_in,
        "day": day_of,
        "name": _name,
    }
    sessions = [_session(each) for each in timelines]
    totals = {name: sum(each["totals"][name] for each in sessions) for name in sessions[0]["totals"]}
    totals["Files changed"] = len({(s["summary"]["repository"], path) for s in sessions for path in s["changed"]})
    return environment.get_template("report.html").render(
        audits=audits, sessions=sessions, totals=totals, version=VERSION, now=time.time()
    )


def _session(timeline: Record) -> Record:
    summary, moments, file = timeline["session"], timeline["moments"], timeline.get("file", "")
    calls = [moment for moment in moments if moment["outcome"]]
    is_scored = not summary["learned"] or summary["ic"] is not None
    points = _points(moments) if is_scored else []
    chart = Chart(points) if points else None
    marks = marks_of(moments, replayed=bool(file))
    if chart:
        xs = [chart.x(mark["call"], after=not (mark["own_call"] or mark["moment"]["outcome"])) for mark in marks]
        for mark, x, label_x in zip(marks, xs, chart.spread(xs), strict=True):
            mark |= {"x": x, "label_x": label_x}
    loops = sorted(timeline["loops"], key=lambda loop: phase_times(loop)["observe"] or 0)
    edits = {edit["call"]: edit["paths"] for edit in timeline["edits"]}
    # A learned session's log has its subagents' events after its own.
    turns = turns_of(sorted(moments, key=lambda moment: moment["at"]) if summary["learned"] else moments, edits)
    changed = sorted({path for paths in edits.values() for path in paths})
    is_watched = not (file or summary["learned"])
    headline, is_trouble = _headline(summary, is_watched)
    failed_check = check if (check := summary["last_check"]) and check["error"] else None
    kinds = dict.fromkeys(kind for moment in moments for kind in moment["findings"] if kind not in _NO_TROUBLE)
    return {
        "summary": summary,
        "name": _name(summary["project"]) or "Session",
        "file": file,
        "is_watched": is_watched,
        "client": title_of(summary["client"]),
        "headline": headline,
        "is_trouble": is_trouble,
        "troubles": list(map(kind_in_words, kinds)),
        "failed_check": failed_check,
        "style": "trouble" if is_trouble else "earlier" if kinds or failed_check else "",
        "changed": changed,
        "unchecked_code": [path for path in summary["unchecked"] if not is_document(path)],
        "unchecked_documents": list(filter(is_document, summary["unchecked"])),
        "chart": chart,
        "facets": timeline["facets"],
        "first_charted": points[0]["call"] if points else 0,
        "is_partial": len(points if is_scored else calls) < summary["calls"],
        "lowest": _lowest(moments, summary) if is_scored else None,
        "totals": {
            "Requests": len(turns),
            "Calls": summary["calls"],
            "Files changed": len(changed),
            "Checks run": sum(map(is_finished_check, calls)),
            **{
                title: sum(mark["response"] in responses and mark["delivered"] for mark in marks)
                for title, responses in _COUNTED.items()
            },
            "Would have been sent": len(marks) if file else 0,
            "Characters injected": 0 if file else summary["injected"],
        },
        "marks": marks,
        "episodes": episodes_of(loops, marks, calls, bool(file)),
        "unspoken": [
            {"kind": kind_in_words(loop["kind"]), "fate": fate_of(loop, bool(file)), "at": phase_times(loop)["observe"]}
            for loop in loops
            if all(mark["loop_id"] != loop["cycle"]["cycle_id"] for mark in marks)
        ],
        "turns": turns,
        "dreams": [dream for dream in timeline["dreams"] if dream["changes"]],
    }


def _headline(summary: Record, is_watched: bool) -> tuple[str, bool]:
    """Also whether it tells of trouble."""
    text = summary["headline"] if summary.get("live") else summary["headline"].removeprefix("needs you: ")
    if text.startswith(("a rule stopped", "rules stopped")):
        return text if is_watched else text.replace("stopped", "would have stopped"), False
    if text.endswith("unchecked"):
        return text + (", not counting documents" if any(map(is_document, summary["unchecked"])) else ""), False
    return text, bool(text)


def _points(moments: list[Record]) -> list[Record]:
    """The calls that are logged in full. IC can also fall between two, as at a complaint: the earlier shows that."""
    points: list[Record] = []
    latest: dict[str, Record] = {}
    for moment in moments:
        if moment["outcome"] and moment["facets"]:
            points.append(dict(moment))
            latest[moment["agent_id"]] = points[-1]
        elif point := latest.get(moment["agent_id"]):
            point["ic"] = min(point["ic"], moment["ic"])
    return points


def _lowest(moments: list[Record], summary: Record) -> Record | None:
    last = [] if summary["ic"] is None else [summary | {"agent_id": ""}]
    return min([*last, *moments], key=lambda each: each["ic"], default=None)


def _name(folder: str) -> str:
    return os.path.basename(folder.removesuffix("/.git")) or folder


def _as_text(value: object) -> object:
    return plain(value, lines=True) if type(value) is str else value  # A macro's markup is a subclass.


def _when(at: float | None, form: str = "%Y-%m-%d %H:%M") -> str:
    return time.strftime(form, time.localtime(at)) if at and at > DATED_AFTER else ""
