"""Each of the user's requests, with the files that were changed and the checks that ran before the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from context_graph.daemon.events.kinds import Occasion

Moment = dict[str, Any]


@dataclass
class Turn:
    prompt: Moment
    calls: int = 0
    checks: int = 0
    last_check: Moment | None = None
    started_check: bool = False  # One went on in the background.
    changed: dict[str, bool] = field(default_factory=dict)  # For each file, whether a check ran afterwards.

    @property
    def changed_since_check(self) -> list[str]:
        return [path for path, checked in self.changed.items() if not checked]


def is_request(moment: Moment) -> bool:
    return moment["event"] == Occasion.PROMPT and bool(moment["summary"]) and not moment["agent_id"]


def is_finished_check(moment: Moment) -> bool:
    return bool(moment["check"]) and moment["outcome"] in ("ok", "failed")


def turns_of(moments: list[Moment], edits: Mapping[int, list[str]]) -> list[Turn]:
    turns: list[Turn] = []
    for moment in moments:
        if is_request(moment):
            turns.append(Turn(moment))
        elif turns and moment["outcome"]:
            turn = turns[-1]
            turn.calls += 1
            turn.changed |= dict.fromkeys(edits.get(moment["call"], ()), False)
            turn.started_check |= moment["check"] and moment["outcome"] == "pending"
            if is_finished_check(moment):
                turn.checks, turn.last_check, turn.changed = turn.checks + 1, moment, dict.fromkeys(turn.changed, True)
    return turns
