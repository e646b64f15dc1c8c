"""The reply to an audit."""

from typing import Annotated, TypedDict


class Line(TypedDict):
    source: Annotated[str, "The instruction file and the line's number."]
    text: str


class Finding(TypedDict):
    id: Annotated[str, "For `cgctl audit --dismiss`."]
    kind: Annotated[str, "failure, instruction, rule, rerun or flood."]
    text: str
    sessions: int
    calls: Annotated[int, "Or, for an instruction, the times that it was typed."]
    minutes: Annotated[float, "Zero where the client gave no times."]
    characters: Annotated[int, "Of output, for a flood."]
    last_seen: float
    sessions_before: Annotated[int, "All sessions from its first sighting to its last."]
    sessions_since: Annotated[int, "Those begun since, none of which had it."]
    lines: Annotated[list[Line], "Those that ask for it."]
    evidence: Annotated[list[str], "References for get_turns or `cgctl recall --around`, the latest first."]
    fix: str


class Rules(TypedDict):
    all: int
    remembered: Annotated[int, "Those that have no check."]
    fix: str


class Audit(TypedDict):
    sessions: int
    calls: int
    findings: Annotated[list[Finding], "The costliest first."]
    mended: Annotated[list[Finding], "Those that have stopped occurring."]
    dismissed: Annotated[list[str], "The ids of findings that the user does not want to hear of."]
    rules: Rules
