"""A slow check that is run again, with nothing changed, only to see other lines of its output."""

from typing import NamedTuple

from msgspec import Struct

from context_graph.daemon.bounded import note
from context_graph.daemon.calls.missing import folder_of
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.paths import is_inside
from context_graph.daemon.text.quoting import PREFIX, code

MAX_CHECKS = 8
SLOW = 10.0  # Seconds.
SLOW_GAP = 30.0  # The time between two events also holds the model's own.

_CHANGE_NOTHING = CHECKS | {Work.LOOK}


class Timed(Struct, array_like=True):
    filters: int  # A digest.
    seconds: float


class Reruns(Struct, omit_defaults=True):
    checks: dict[int, Timed] = {}  # By a digest of the agent and the check, since anything last changed.
    at: float = 0  # Of the latest prompt or call.


class Rerun(NamedTuple):
    check: str
    seconds: float  # Of the quicker run.


def take(reruns: Reruns, call: Call, agent_id: str, project: str, at: float) -> Rerun | None:
    gap, reruns.at = at - reruns.at if reruns.at else 0, at
    if _may_change(call):
        reruns.checks = {}
        return None
    if not (call.verifies and call.command and call.outcome in (Outcome.OK, Outcome.FAILED)):
        return None
    check, filters, shown = _parts(call, project)
    gap = gap if gap >= SLOW_GAP else 0
    seconds = float(call.seconds or call.waited or (gap if call.stated is None else min(gap, call.stated)))
    key = digest(f"{agent_id} {check}")
    before = reruns.checks.get(key)
    note(reruns.checks, key, Timed(filters, seconds), MAX_CHECKS)
    if not before or before.filters == filters or call.writes or min(seconds, before.seconds) < SLOW:
        return None
    return Rerun(shown, min(seconds, before.seconds))


def hint(rerun: Rerun, call: Call) -> str:
    """Only the client's own measure leaves out a wait for the user's permission."""
    quicker = _span(rerun.seconds)
    took = (
        f"This run took {_span(call.seconds)}" if call.seconds else f"The quicker of the two came back after {quicker}"
    )
    return (
        f"{PREFIX} {code(rerun.check, 110)} has now run twice with no edit in between, and only the filter on its"
        f" output differed. {took}. Output sent to a file (`> /tmp/check.log 2>&1`) is kept whole, and can be searched"
        " without another run."
    )


def _may_change(call: Call) -> bool:
    if call.kind is CallKind.DELEGATE or call.changes_workspace or any(map(is_inside, call.writes)):
        return True
    others = {*call.works} - _CHANGE_NOTHING - ({Work.RUN} if call.verifies else set())
    return bool(others) and call.outcome is not Outcome.REFUSED


def _parts(call: Call, project: str) -> tuple[str, int, str]:
    """What identifies the check, a digest of what is done with its output, and the check as it is shown."""
    check, filters, shown = [], [], []
    for program in read_line(call.command, "", project).programs:
        words = " ".join(word.text for word in program.words)
        if program.joint == "|":
            filters.append(words)
        elif program.work is not Work.LOOK:
            variables = [f"{each.name}={each.value.text}" for each in program.env]
            check.append(f"{folder_of(program, call, project)} {variables} {words}")
            shown.append(words)
    return "\n".join(check), digest("\n".join(filters)), " && ".join(shown)


def _span(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
