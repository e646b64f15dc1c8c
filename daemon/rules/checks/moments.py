"""The moments before which a rule can demand something, and the edits that are then in question."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from context_graph.daemon.calls.facts import Act, Gate, Run
from context_graph.daemon.rules.checks import wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope, within
from context_graph.daemon.rules.checks.keys import pattern_in
from context_graph.daemon.rules.globs import fits
from context_graph.daemon.rules.patterns import Pattern, matches
from context_graph.daemon.text.paths import is_code, is_inside

FINISH = "finish"


class Timed(Protocol):
    @property
    def gates(self) -> tuple[Gate, ...]: ...

    @property
    def ahead_of(self) -> tuple[Pattern, ...]: ...

    @property
    def at_finish(self) -> bool: ...

    @property
    def globs(self) -> tuple[str, ...]: ...

    @property
    def excepted(self) -> tuple[str, ...]: ...


class Moment(NamedTuple):
    since: int  # Edits up to this step were in question at an earlier one.
    edits: dict[str, int]  # The files that the rule covers, with the step of each one's last edit.
    earlier: list[Run]  # What the same call runs first.
    is_command: bool = False  # The rule names the command itself.


def moments_in(before: list[str], source: str) -> tuple[tuple[Gate, ...], tuple[Pattern, ...], bool]:
    """The gates, the commands, and whether the end of a turn is among them."""
    gates = tuple(Gate(each) for each in before if each in list(Gate))
    return gates, tuple(pattern_in(each, source) for each in before if each not in (*Gate, FINISH)), FINISH in before


def moments(check: Timed, inquiry: Inquiry, scope: Scope) -> Iterator[Moment]:
    ledger, runs = inquiry.ledger, inquiry.facts.runs
    if inquiry.finishing and check.at_finish:
        yield Moment(ledger.prompted, _edits(check, inquiry, scope, ledger.prompted), [])
    for at, run in enumerate(runs):
        if run.folder is None or not is_inside(run.folder):
            continue
        if run.gate and run.gate in check.gates:
            since = ledger.gates.get(run.gate, 0)
            yield Moment(since, _edits(check, inquiry, scope, since, _staged(inquiry, run)), runs[:at])
        elif any(matches(each, form, run.branch) for each in check.ahead_of for form in (run.form, *run.wrapped)):
            yield Moment(0, _edits(check, inquiry, scope, 0), runs[:at], is_command=True)


def changes(inquiry: Inquiry) -> Iterator[tuple[str, int, bool]]:
    """Each file that has changed or that this call changes, when, and whether the agent wrote code into it."""
    yield from ((path, edit.last, bool(edit.typed)) for path, edit in inquiry.ledger.edits.items())
    for touch in inquiry.facts.touches:
        if touch.act in (Act.EDIT, Act.CREATE) and is_inside(touch.path):
            yield touch.path, inquiry.ledger.step + 1, touch.by_hand and is_code(touch.path)


def in_words(check: Timed) -> str:
    commands = [wording.commands(check.ahead_of)] if check.ahead_of else []
    when = wording.either([*(f"a {gate}" for gate in check.gates), *commands, *["the end of a turn"] * check.at_finish])
    if check.globs:
        return f"{when} after a change to {wording.files(check.globs, check.excepted)}"
    return when if check.ahead_of else f"{when} after a change to code"


def _staged(inquiry: Inquiry, run: Run) -> list[str] | None:
    """What a commit holds, if its own line names the files."""
    if run.gate is not Gate.COMMIT or "--all" in run.form.flags:
        return None
    paths = [touch.path for touch in inquiry.facts.touches if touch.act is Act.STAGE]
    return None if not paths or any(path == "." or "*" in path or "$" in path for path in paths) else paths


def _edits(check: Timed, inquiry: Inquiry, scope: Scope, since: int, only: list[str] | None = None) -> dict[str, int]:
    edits = {}
    for whole, step, is_typed in changes(inquiry):
        path = within(scope, whole) if step > since else None
        if path is None or fits(path, check.excepted) or not (fits(path, check.globs) if check.globs else is_typed):
            continue
        if only is None or any(f"{whole}/".startswith(f"{each}/") for each in only):
            edits[whole] = step
    return edits
