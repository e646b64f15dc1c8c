"""What was said in a session: each stop, hint and nudge, with its cause and the calls around it."""

from itertools import islice
from typing import Any

from context_graph.daemon.cgctl.views.loop_outcomes import fate, phase_times
from context_graph.daemon.cgctl.views.output import count
from context_graph.daemon.cgctl.views.turns import is_request
from context_graph.daemon.events.kinds import Occasion

Record = dict[str, Any]

LEADING_CALLS, FOLLOWING_CALLS = 5, 3
_KINDS = {
    "rule": "a call against a rule",
    "trap": "a known trap",
    "recurring": "a failure that keeps coming back",
    "overlap": "another session changed the file",
    "old_failure": "a failure from before the edits",
    "slow_rerun": "a slow check rerun for other lines",
    "drift": "off the task",
    "repeat": "the same call with the same result",
    "cycle": "going round in circles",
    "revert": "undoing its own edits",
    "same_failure": "the same failure again",
    "unfounded_claim": "a claim that no check bears out",
    "not_rerun": "your failing command was not run again",
}


def kind_in_words(kind: str) -> str:
    return _KINDS.get(kind, kind.replace("_", " "))


def marks_of(moments: list[Record], replayed: bool) -> list[Record]:
    """The interventions in order. `own_call` is the call that one was about, if that was still to come."""
    marks: dict[str, Record] = {}
    request, claimed = None, set[int]()
    for place, moment in enumerate(moments):
        request = moment if is_request(moment) else request
        if not (sent := moment["intervention"]):
            continue
        mark = {"agent_id": "", "delivered": False} | sent | {"moment": moment, "request": request, "own_call": None}
        mark["delivered"] &= not replayed
        mark["is_about_call"] = bool(moment["outcome"]) or moment["event"] == Occasion.PROPOSAL
        mark["where"] = f"{'at' if moment['outcome'] else 'after'} call {sent['call']}"
        if moment["event"] == Occasion.PROPOSAL:
            was_stopped = mark["delivered"] and sent["response"] == "stop"
            mark["where"] = f"before call {sent['call'] + 1}"
            if own := _record_of(moments, place, was_stopped, claimed):
                claimed.add(own["call"])
                mark |= {"own_call": own, "call": own["call"], "where": f"at call {own['call']}"}
        elif not sent["call"]:
            mark["where"] = "before call 1"
        # One that found no hook waiting is offered again under its id. The last offer is the one that counts.
        marks[sent["id"]] = mark
    in_order = sorted(marks.values(), key=lambda mark: mark["call"])
    return [mark | {"number": number} for number, mark in enumerate(in_order, 1)]


def episodes_of(loops: list[Record], marks: list[Record], calls: list[Record], replayed: bool) -> list[Record]:
    """Each finding that something was said about, and each hint or notice that stands alone, in order."""
    by_id = {loop["cycle"]["cycle_id"]: loop for loop in loops}
    episodes = []
    for name in dict.fromkeys(mark["loop_id"] for mark in marks):
        own, loop = [mark for mark in marks if mark["loop_id"] == name], by_id.get(name)
        told_of = {mark["own_call"]["call"] for mark in own if mark["own_call"]}
        agents = [each for each in calls if each["agent_id"] == own[0]["agent_id"] and each["call"] not in told_of]
        episodes.append(
            {
                "kind": kind_in_words(loop["kind"] if loop else "".join(own[0]["findings"][:1])),
                "subagent": bool(own[0]["agent_id"]),
                "outcome": loop["cycle"]["outcome"] if loop and not replayed else "",
                "fate": fate_of(loop, replayed) if loop else "",
                "times": phase_times(loop) if loop else None,
                "marks": own,
                "before": [each for each in agents if each["call"] <= own[0]["call"]][-LEADING_CALLS:],
                "after": [each for each in agents if each["call"] > own[-1]["call"]][:FOLLOWING_CALLS],
            }
        )
    return episodes


def fate_of(loop: Record, replayed: bool) -> str:
    """The agent never saw a replay's nudges, so it neither answered nor ignored them."""
    if not replayed:
        return fate(loop)
    if loop["kind"] == "rule":
        return "not stopped at the time"
    if loop.get("recovered"):
        return f"cleared by itself after {count(loop['calls'], 'call')}" if loop.get("calls") else "cleared by itself"
    return "not seen to clear"


def _record_of(moments: list[Record], place: int, was_stopped: bool, claimed: set[int]) -> Record | None:
    """A proposed call is counted when it is reported, which is by the end of its batch. Not every stopped one is."""
    proposal = moments[place]
    paths = proposal["summary"].removeprefix("an edit of").removeprefix("a read of")
    for moment in islice(moments, place + 1, None):
        if moment["agent_id"] != proposal["agent_id"] or (moment["outcome"] and moment["call"] in claimed):
            continue
        if not moment["outcome"] and moment["event"] in (Occasion.BATCH, Occasion.STOP, Occasion.PROMPT):
            break
        is_same = moment["summary"] == proposal["summary"] or (
            paths != proposal["summary"] and moment["summary"].endswith(paths)
        )
        if moment["outcome"] and is_same:
            return None if was_stopped and moment["outcome"] not in ("refused", "rejected") else moment
    return None
