"""What one session spent that may have been spared. It is made from the session's events alone."""

from enum import StrEnum

from msgspec import Struct, field

from context_graph.daemon.audit.causes import Blame, cause_of, culprit, essence, key_of
from context_graph.daemon.audit.instructions import instructions_in
from context_graph.daemon.bounded import note
from context_graph.daemon.events.event import Call, Event, Missing, Outcome, Sought
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.lazy import lazy
from context_graph.daemon.memory import reruns
from context_graph.daemon.memory.remedies import may_repeat
from context_graph.daemon.memory.reruns import Reruns
from context_graph.daemon.memory.traps import Stumble, Trap, follow
from context_graph.daemon.rules.source import Origin
from context_graph.daemon.rules.verdict import Ruling, Verdict
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.quoting import clip

MAX_OF_A_KIND, MAX_EDITED, LINE_CHARS = 24, 20, 160
FLOOD = 3000  # Characters. From a check that passed or a commit, that is far more than anyone needs.

_VERBOSE = lazy(r" (?:-v+|--verbose|--reporter[= ]verbose)(?!\S)")


class Waste(StrEnum):
    FAILURE = "failure"
    INSTRUCTION = "instruction"
    RULE = "rule"
    RERUN = "rerun"
    FLOOD = "flood"


class Item(Struct, omit_defaults=True, gc=False):
    kind: Waste
    what: str  # A command, a call, a sentence or a rule.
    at: float  # When it was last seen,
    step: int  # and at which of the session's events it was first.
    times: int = 0
    seconds: float = 0
    characters: int = 0
    line: str = ""  # The error, or the call that broke the rule.
    blame: Blame = Blame.OTHER
    missing: Missing | None = None
    instead: str = ""  # The form of the command that then worked,
    first: str = ""  # or what was run before the same one did.
    runs: bool = False  # Only a session that runs a program can meet it.
    source: str = ""  # Where the rule stands.
    beside: str = ""  # As in `Said`.


class Bill(Struct, omit_defaults=True):
    session_id: str
    started: float = 0
    step: int = 0  # The last event that it has taken.
    calls: int = 0
    items: dict[str, Item] = {}
    reruns: Reruns = field(default_factory=Reruns)
    stumbles: list[Stumble] = []
    ran: bool = False  # It ran a program, beyond looking at files and writing them.
    edited: dict[str, None] = {}  # The names of the latest files.


def take(bill: Bill, event: Event, step: int, verdict: Verdict | None = None) -> None:
    bill.started, bill.step = bill.started or event.at, step
    if event.name == Occasion.PROMPT and event.prompt and not event.agent_id:
        bill.reruns = Reruns(at=event.at)
        for said in instructions_in(event):
            _count(bill, said.key, Item(Waste.INSTRUCTION, said.text, event.at, step, beside=said.beside))
    # A call that was reported has run. One that is only proposed runs if it is a repeat.
    ran = event.call and event.call.outcome not in (Outcome.REFUSED, Outcome.REJECTED)
    if (
        verdict
        and not verdict.disarms
        and (verdict.is_told if ran else not event.call and verdict.ruling is Ruling.REPEATED)
    ):
        did = event.call.summary if event.call else event.source
        for rule in (rule for rule in verdict.rules if rule.origin is not Origin.PROMPT):
            _count(bill, rule.key, Item(Waste.RULE, rule.quoted, event.at, step, line=did, source=rule.source))
    if event.call:
        _take_call(bill, event.call, event)


def _take_call(bill: Bill, call: Call, event: Event) -> None:
    bill.calls += 1
    for path in call.writes:
        note(bill.edited, path.rpartition("/")[2], None, MAX_EDITED)
    bill.ran |= call.runs
    for lesson in follow(bill.stumbles, call, event.agent_id, event.project):
        _take_remedy(bill, lesson)
    if cause := cause_of(call, event.project, bill.edited):
        item = Item(Waste.FAILURE, cause.what, event.at, bill.step, line=clip(cause.line, LINE_CHARS))
        item.blame, item.missing, item.runs = cause.blame, cause.missing, call.runs
        _count(bill, cause.key, item).seconds += call.seconds
    if rerun := reruns.take(bill.reruns, call, event.agent_id, event.project, event.at):
        what = culprit(call, "", event.project)
        _count(bill, key_of(Waste.RERUN, what), Item(Waste.RERUN, what, event.at, bill.step)).seconds += rerun.seconds
    if _floods(call):
        what = "git commit" if Work.COMMIT in call.works and not call.verifies else culprit(call, "", event.project)
        _count(bill, key_of(Waste.FLOOD, what), Item(Waste.FLOOD, what, event.at, bill.step)).characters += call.printed


def _floods(call: Call) -> bool:
    """Output that the agent asked for, by an option or in the same line, is no fault of the repository's."""
    if call.printed < FLOOD or call.outcome is not Outcome.OK or not (call.verifies or Work.COMMIT in call.works):
        return False
    shows = (each for each in read_line(call.command).programs if each.work is Work.LOOK and not each.captured)
    return not (
        _VERBOSE.search(call.command) or any(each.joint != "|" and each.name not in ("cd", "echo") for each in shows)
    )


def _take_remedy(bill: Bill, lesson: Trap) -> None:
    line, variant = essence(lesson.line), lesson.variant
    for item in (each for each in bill.items.values() if each.kind is Waste.FAILURE and essence(each.line) == line):
        is_another = item.missing and item.missing.sought is not Sought.PROGRAM  # A script of another name, that is.
        if variant and not (variant.quoted or is_another) and may_repeat(variant.works):
            item.what, item.instead = variant.failed, variant.works
        elif lesson.steps and not any(step.path for step in lesson.steps):
            item.first = " && ".join(step.text for step in lesson.steps)


def _count(bill: Bill, key: str, new: Item) -> Item:
    if key not in bill.items and sum(each.kind is new.kind for each in bill.items.values()) < MAX_OF_A_KIND:
        bill.items[key] = new
    item = bill.items.get(key, new)
    item.times, item.at = item.times + 1, new.at
    return item
