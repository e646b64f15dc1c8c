"""The little that checks must know of a session: what was edited, what has run since, and on which branch."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from context_graph.daemon.calls.facts import Run, facts_of, is_inside
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.rules.english.before import names_of
from context_graph.daemon.rules.rule import Act, Gate

MAX_EDITS, MAX_NAMES, MAX_PATH_CHARS = 30, 60, 200

_PROSE = (".md", ".mdx", ".txt", ".rst", ".gitignore")  # No check is owed for these.


class Trail(Struct, omit_defaults=True):
    """Times are counts of calls."""

    step: int = 0
    edits: dict[str, int] = {}  # Each path's first edit since the last commit.
    ran: dict[str, int] = {}  # By the names that `names_of` gives.
    gates: dict[Gate, int] = {}
    branch: str = ""  # As the agent's own commands left it, in this turn.


def follow(trail: Trail, call: Call, project: str) -> None:
    """It reads only the redacted record, so a replayed log gives the same trail."""
    if call.outcome in (Outcome.REFUSED, Outcome.REJECTED):
        return
    trail.step += 1
    facts = facts_of(Proposal(call.kind, project, project, call.command), trail.branch)
    typed = any(touch.by_hand and touch.act in (Act.EDIT, Act.CREATE) for touch in facts.touches)
    if typed or (call.kind is CallKind.EDIT and call.outcome is Outcome.OK):
        for path in call.writes:
            if is_code(path) and trail.edits.get(path, 0) <= trail.gates.get(Gate.COMMIT, 0):
                _note(trail.edits, path, trail.step, MAX_EDITS)
    for run in facts.runs:
        for name in tasks_of(run):
            _note(trail.ran, name, trail.step, MAX_NAMES)
        if run.gate and call.outcome is Outcome.OK:
            trail.gates[run.gate] = trail.step
    if facts.branch != trail.branch:
        trail.branch = facts.branch if call.outcome is Outcome.OK else ""


def is_code(path: str) -> bool:
    return is_inside(path) and len(path) <= MAX_PATH_CHARS and not path.endswith(_PROSE)


def tasks_of(run: Run) -> list[str]:
    return [] if run.looks else sorted(name for names in names_of(run.words) for name in names)


def is_owed(trail: Trail, gate: Gate, words: Iterable[str], covers: Callable[[str], bool]) -> bool:
    """Whether there are edits since the gate was last passed, and none of the tasks has run since they began."""
    passed = trail.gates.get(gate, 0)
    edits = [step for path, step in trail.edits.items() if step > passed and covers(path)]
    return bool(edits) and all(trail.ran.get(word, 0) < min(edits) for word in words)


def _note(table: dict[str, int], key: str, step: int, most: int) -> None:
    table.pop(key, None)
    table[key] = step
    if len(table) > most:
        del table[next(iter(table))]
