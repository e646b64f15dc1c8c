"""What a brief can tell. A section is one entry of SECTIONS, in the order in which they are told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from context_graph.daemon.calls.commands import Use
from context_graph.daemon.lazy import lazy
from context_graph.daemon.ledger.reproduction import is_launch
from context_graph.daemon.memory.digest import Digest, Runs, files_in_flight, worth
from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.memory.recall import proven_commands, recall_failure
from context_graph.daemon.memory.remedies import is_safe, may_repeat
from context_graph.daemon.memory.setbacks import Setback, last_setback
from context_graph.daemon.messages import requests
from context_graph.daemon.messages.handoff import Handoff
from context_graph.daemon.rules.english.typed import normal
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.paths import is_inside
from context_graph.daemon.text.quoting import code, plain, quote

RECENT = 10  # Calls.
STALE = 40  # Calls, after which the work has moved on from a failure.
MAX_FILES_CHARS = 260
LINES = "\n- "
ALL = 1000

_WARNING = lazy(r"(?i)\W*(?:\w+ )?\w*warn(?:ing)?\b")


@dataclass
class Facts:
    """All that a brief is made from."""

    digest: Digest
    graph: Graph
    pins: Sequence[str] = ()
    stale: Sequence[str] = ()
    traps: Sequence[str] = ()
    beside: Sequence[Digest] = ()  # Of the other sessions that are running in the project.
    handoff: Handoff | None = None

    @cached_property
    def failure(self) -> Setback | None:
        """The last failure, if it still stands and still matters."""
        setback = last_setback(self.digest.setbacks)
        if setback is None or setback.cleared or setback.minor or _WARNING.match(setback.failure.line):
            return None
        runs = self.digest.commands.get(setback.key)
        is_check = runs is not None and runs.use is Use.CHECK
        if self.digest.step - setback.step > (STALE if is_check else RECENT) or (runs and runs.use < Use.RUN):
            return None
        return setback if setback.step >= self.digest.conversation.committed_at else None


@dataclass(frozen=True)
class Section:
    title: str
    offer: Callable[[Facts], list[str]]  # Its items, the one that would be missed most first.
    quotas: tuple[int, ...]  # How many of them it may hold after each round. The last holds for the later rounds.
    joint: str = " "
    order: Callable[[Facts], list[str]] | None = None  # The items as they are told, if that differs.
    only: tuple[str, ...] = ()  # The triggers that it is for, if not all that tell of a session.
    also: tuple[str, ...] = ()  # The triggers that tell of no session, at which it is told all the same.
    counts_rules: bool = False  # What does not fit is owned up to.


def dead_ends(digest: Digest) -> list[Runs]:
    """The commands that have failed every time, the latest first."""
    return [
        runs for runs in reversed(digest.commands.values()) if runs.error and not runs.works and runs.use > Use.LOOK
    ]


def _pins(facts: Facts) -> list[str]:
    return list({normal(plain(pin)): plain(pin) for pin in facts.pins if pin.strip()}.values())


def _rules(facts: Facts) -> list[str]:
    pinned = set(map(normal, _pins(facts)))
    given = dict.fromkeys(map(plain, facts.digest.rules))
    return [rule for rule in given if normal(rule) not in pinned]


def _edited(facts: Facts) -> list[str]:
    """The client's own summary names most files, so a few will do. Scratch files elsewhere come last."""
    paths, room = [], MAX_FILES_CHARS
    for path in sorted(map(plain, files_in_flight(facts.digest)), key=lambda path: path.startswith("/")):
        if len(path) <= room:
            paths.append(path)
            room -= len(path) + 2
    return paths


def _working(facts: Facts, own: bool = False) -> list[str]:
    """A session is reminded of all that it ran itself. Any other reader gets only what is known to be safe."""
    commands = sorted(facts.digest.commands.values(), key=worth, reverse=True)
    return [
        code(runs.text) + (" (failed last time)" if runs.error else "")
        for runs in commands
        if runs.works and _is_worth_repeating(runs) and (own or is_safe(runs.text))
    ]


def _is_worth_repeating(runs: Runs) -> bool:
    """A check, or what starts the project's code or its services. With `||`, a line passes whatever happens."""
    if runs.use is not Use.RUN:
        return runs.use is Use.CHECK
    programs = read_line(runs.text).programs
    launches = any(each.work is Work.RUN and each.words and is_launch(each.words[0].text) for each in programs)
    return all(each.joint != "||" for each in programs) and (launches or is_safe(runs.text))


def _started(facts: Facts) -> list[str]:
    unfinished = (runs for runs in reversed(facts.digest.commands.values()) if not (runs.works or runs.error))
    return [code(runs.text) for runs in unfinished if runs.use >= Use.RUN]


def _dead_ends(facts: Facts) -> list[str]:
    return [
        f"{code(runs.text)}: {quote(runs.error, 80)}" + (f"; {code(runs.instead)} worked" if runs.instead else "")
        for runs in dead_ends(facts.digest)
        if runs.instead or (runs.use >= Use.RUN and facts.digest.step - runs.step <= STALE)
        if not runs.instead or may_repeat(runs.instead)
        if not (facts.failure and runs is facts.digest.commands.get(facts.failure.key))
        if not _WARNING.match(runs.error)
        if not any(trap.startswith(code(runs.text)) for trap in facts.traps)
    ]


def _failure(facts: Facts) -> list[str]:
    digest, setback = facts.digest, facts.failure
    if setback is None:
        return []
    age = digest.step - setback.step
    command = code(setback.command, 200 if setback.key in digest.commands else 70)
    told = f"{command} gave {quote(setback.failure.line, 160)}"
    if age > RECENT:
        told = f"{age} calls ago, {told}"
    if setback.times > 1:
        told += f" {setback.times} times"
    if setback.tried:
        told += f", also after edits to {_paths(setback.tried)}"
    rerun = any(runs.step > setback.step and runs.use >= Use.RUN for runs in digest.commands.values())
    if setback.edits and age <= RECENT and not rerun:
        told += f". Edited since, without a rerun: {_paths(setback.edits)}"
    return [f"{told}.", *filter(None, [recall_failure(facts.graph, digest, setback.failure)])]


def _paths(paths: list[str]) -> str:
    named = [plain(path) for path in reversed(paths[-2:])]
    return ", ".join(named) + (" and others" if len(paths) > len(named) else "")


def _read(facts: Facts) -> list[str]:
    return [plain(path) for path in reversed(facts.digest.read)]


def _proven(facts: Facts) -> list[str]:
    """Below a failure they would read as the way past it, and one may simply leave the failing test out."""
    proven = [] if facts.failure else proven_commands(facts.graph)
    return [code(key) for key in proven if key not in facts.digest.commands]


def _beside(facts: Facts) -> list[str]:
    told = []
    for digest in facts.beside:
        asked, edited = digest.goal or digest.request, [*filter(is_inside, digest.edited)]
        said = [asked and f"it was asked {quote(asked, 160)}", f"it has edited {_paths(edited)}" if edited else ""]
        told.append("; ".join(filter(None, said)))
    return [*filter(None, told)]


def _requests(facts: Facts, beside_goal: bool) -> list[str]:
    return requests.most_telling(facts.digest) if bool(facts.digest.goal) is beside_goal else []


_EVERYONE = ("startup", "clear", "subagent")
_CONTINUED = ("compact", "resume", "fork", "crisis")
SECTIONS = (
    Section("", lambda facts: facts.handoff.lines if facts.handoff else [], (ALL,), "\n", also=("startup",)),
    Section("Current goal, in the user's words:", lambda facts: requests.goal(facts.digest), (1,)),
    Section(
        "The user then said:",
        lambda facts: _requests(facts, beside_goal=True),
        (1, 3, 5, 6, 8),
        "; ",
        order=lambda facts: requests.in_order(facts.digest),
    ),
    Section(
        "The user's latest requests, oldest first:",
        lambda facts: _requests(facts, beside_goal=False),
        (2, 4, 6, 7, 8),
        LINES,
        order=lambda facts: requests.in_order(facts.digest),
    ),
    Section("Plan:", lambda facts: requests.plan(facts.digest), (0, 0, 1)),
    Section("Rules the user pinned for this project:", _pins, (ALL,), LINES, also=_EVERYONE, counts_rules=True),
    Section(
        "Standing rules, in the user's words:",
        lambda facts: _rules(facts)[::-1],
        (ALL,),
        LINES,
        order=_rules,
        also=("subagent",),
        counts_rules=True,
    ),
    Section("Another session is live in this project:", _beside, (1, 1, 2), LINES, also=("startup",)),
    Section("Met by earlier sessions here:", lambda facts: list(facts.traps), (1, 2, 4), LINES, also=_EVERYONE),
    Section("Stale since then:", lambda facts: [plain(line) for line in facts.stale], (3,), LINES, also=("startup",)),
    Section("The agent last said:", lambda facts: requests.last_words(facts.digest), (0, 0, 0, 1)),
    Section(
        "Open tasks on the agent's list:", lambda facts: requests.open_tasks(facts.digest), (0, 1, 3, 5, 12), LINES
    ),
    Section("Commands that work:", lambda facts: _working(facts, own=True), (1, 2, 4, 7, 14), ", ", only=_CONTINUED),
    Section("Commands that work:", _working, (1, 2, 4, 7, 14), ", ", only=("manual",)),
    Section("Files edited, latest first:", _edited, (1, 2, 3, 5, 8), ", "),
    Section("Commands that have only failed:", _dead_ends, (0, 0, 1, 2, 3), LINES),
    Section("Last failure:", _failure, (1, 2)),
    Section("Started, with no result seen:", _started, (0, 0, 0, 1, 2), ", "),
    Section("Files read:", _read, (0, 0, 0, 0, 3), ", "),
    Section("Commands that worked in other sessions:", _proven, (0, 0, 0, 0, 4), ", "),
)
