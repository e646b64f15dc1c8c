"""What one agent is working towards, and how its latest calls bear on that.

The goal is the terms of the user's prompts, and of the calls and results that followed. A call joins it only after
WINDOW more have been made, since otherwise the first stray call would vouch for all the rest. While the calls
stray, nothing joins. Straying words only lower a facet. They are drift once an edit elsewhere bears them out.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct, field

from context_graph.daemon.events.event import Call, Event, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.findings.drift import closeness, scopes
from context_graph.daemon.findings.drift.agenda import Agenda, stems_of
from context_graph.daemon.findings.drift.closeness import Step, heaviest
from context_graph.daemon.findings.drift.facets import EXPLAINED_BELOW, Novelty, measure_tasks
from context_graph.daemon.findings.drift.leads import follows_lead, no_leads, note_leads
from context_graph.daemon.findings.drift.lexicon import Lexicon, Notes, Table, shipped_table
from context_graph.daemon.findings.drift.marks import Marks
from context_graph.daemon.findings.drift.territory import Territory, part_of
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding, Measure
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.terms import Terms, terms_of

GRACE = 8  # So many calls after a prompt are taken on trust: they show what it meant.
SHORT_GRACE = 4  # And so many from one that brings the user's words in its result.
WINDOW = 12  # So many calls are judged together.
DRIFT_BELOW = 0.085  # Of closeness.
CLEAR_ABOVE = 0.2
SAFE_ABOVE, SAFE_CALLS = 0.4, 3  # So few calls cannot take a window from this closeness to drift.
RETURN_CALLS, RETURN_ABOVE = 3, 0.25  # So many calls this close to the goal end a drift at once.
LEAD_IN = 6  # So many calls before a straying window may already have been part of it.
WORDS_ALONE = 0.4  # The lowest that words take their facet. It is too little strain for a nudge or a crisis.
COMMIT_ABOVE = 0.4  # A commit ends a piece of the goal's work if the calls before it were this familiar.
NEXT_TASK_ALLOWANCE = 3.0  # A factor on closeness after a task is ticked off: the next one's subject may say little.

MIN_WEIGHT = 0.1  # Commoner terms are not kept.
PROMPT_WEIGHT = 8.0  # A name in a prompt counts as much as in so many calls.
TOPIC_WEIGHT = 2.0  # A lighter prompt, such as "yes, go on", names no new task.
FOCUS_SIZE, FOCUS_SLACK, FOCUS_DECAY = 120, 60, 0.9
MAX_PATHS, MAX_POINTERS, MAX_NOTES, TOPIC_TERMS = 12, 10, 3, 16
STEP_CHARS, PATH_CHARS, NOTES_CHARS = 1100, 120, 2000

_CONSULTING = (CallKind.QUESTION, CallKind.PLAN)
# These fetch a piece of work that somebody wrote down.
_TICKET = lazy(r"(?:gh|glab|jira) issue view |\S*_(?:get_?(?:jira_?)?issue|issue_read)\b", re.IGNORECASE)
_BACKLOG = lazy(r"(?:todo|tasks?|plan|backlog|roadmap)\.(?:md|txt|rst)", re.IGNORECASE)


class Goal(Struct):
    calls: int = 0
    grace: int = 0  # Calls still to be taken on trust.
    drifting: bool = False  # The words have strayed.
    near: float = 0.0  # The closeness of the window when it was last judged.
    topic: str = ""  # The most telling terms of the last prompt that named a task.
    pointers: list[str] = []  # Files that a prompt named and that have not been read since.
    scopes: list[str] = []  # The sorts of work that the task's prompts asked for, whatever their subject.
    seen: Marks = field(default_factory=Marks)
    focus: dict[str, float] = {}  # The symbols and files that this task keeps using, by weight.
    paths: dict[str, int] = {}  # The files that this task keeps working on, by number of calls.
    window: list[Step] = []
    agenda: Agenda = field(default_factory=Agenda)
    symbols: Novelty = field(default_factory=Novelty)
    files: Novelty = field(default_factory=Novelty)
    area: Novelty = field(default_factory=Novelty)
    notes: list[Notes] = []  # For the lexicon, one for each of the last tasks. Empty with no goal.
    leads: Marks = field(default_factory=no_leads)
    territory: Territory = field(default_factory=Territory)
    strayed_at: int = 0  # The call at which the words were last found to stray.
    departure: str = ""  # The fact that makes it drift.


class GoalMeasures(Struct, frozen=True):
    terms: Measure = Measure()
    symbols: Measure = Measure()
    files: Measure = Measure()
    area: Measure = Measure()
    tasks: Measure = Measure()
    drift: Finding | None = None


def follow(goal: Goal, event: Event, lexicon: Lexicon, table: Table | None = None) -> GoalMeasures:
    """Take in an event's prompt and call. Only a benchmark needs a table other than the shipped one."""
    if table is None:
        table = shipped_table()
    home = _terms_of_folder(event.project)
    if event.prompt:
        _take_prompt(goal, event, home, table)
    if event.call is None or not goal.notes:
        return GoalMeasures()
    _take_call(goal, event.call, home, table)
    near = _judge(goal, lexicon, table)
    _bear_out(goal, table)
    if _commits(event.call) and not goal.drifting and closeness.familiar(goal.window, goal.seen, table) > COMMIT_ABOVE:
        _start_afresh(goal, table)  # A piece of work is done, and the next may lie anywhere.
    return _bearing(goal, near, table)


@lru_cache(maxsize=64)
def _terms_of_folder(project: str) -> frozenset[str]:
    """These are in every absolute path, and would make any two calls look related."""
    return frozenset(terms_of(project).all)


def _telling(terms: list[str], home: frozenset[str], table: Table) -> list[str]:
    return [term for term in terms if table.get(term, 1.0) >= MIN_WEIGHT and term not in home]


def _take_prompt(goal: Goal, event: Event, home: frozenset[str], table: Table) -> None:
    _start_afresh(goal, table)
    terms = event.prompt_terms
    weights = {term: table.get(term, 1.0) for term in _telling(terms.names + terms.words, home, table)}
    if not goal.notes or sum(weights.values()) >= TOPIC_WEIGHT:
        text = event.prompt.lower()
        ranks = {term: weight * text.count(term.lower()) for term, weight in weights.items()}
        goal.topic = " ".join(heaviest(ranks)[:TOPIC_TERMS])
        goal.paths, goal.scopes = {}, []
        goal.agenda.set_aside()
        goal.notes = [*goal.notes, Notes()][-MAX_NOTES:]
    goal.scopes = sorted({*goal.scopes, *scopes.scopes_in(event.prompt)})
    goal.seen.add(weights)
    _focus_on(goal, _telling(terms.names, home, table), PROMPT_WEIGHT, table)
    goal.pointers = [*terms.files, *goal.pointers][:MAX_POINTERS]
    goal.agenda.note_prompt(event.prompt)


def _start_afresh(goal: Goal, table: Table, grace: int = GRACE) -> None:
    """Accept all that was done so far, and let the next calls show what the work is now."""
    for step in goal.window:
        _absorb(goal, step, table)
    goal.window, goal.grace, goal.drifting, goal.departure = [], grace, False, ""
    goal.territory.accept()
    goal.symbols, goal.files, goal.area = Novelty(), Novelty(), Novelty()
    scale = 1 / max([1.0, *goal.focus.values()])
    goal.focus = {name: weight * scale for name, weight in goal.focus.items()}


def _take_call(goal: Goal, call: Call, home: frozenset[str], table: Table) -> None:
    goal.calls += 1
    given, result = call.input_terms, call.result_terms
    asked = _telling(given.names + given.words, home, table)
    names = _telling([*dict.fromkeys(given.names + result.names)], home, table)
    paths = call.writes + call.reads
    path = paths[0][-PATH_CHARS:] if paths else ""
    wrote = bool(call.writes) and not call.runs  # Saving a program's output is no edit.
    step = Step(_joined(asked), _joined(names), _joined(result.words), path, call.failure is not None, wrote)
    step.part = part_of(paths[0]) if paths else 0
    step.edited = bool(call.writes) and (Work.EDIT in call.works if call.runs else call.outcome is Outcome.OK)
    goal.agenda.note_call(call, asked, goal.calls, old=goal.calls - len(goal.window) - 1)
    pointed = _reads_pointer(goal, call)
    if pointed or (call.reads and not goal.drifting and _BACKLOG.fullmatch(path.rpartition("/")[2])):
        goal.agenda.note_backlog(result.words)
    if pointed or _TICKET.match(call.summary) or call.kind in _CONSULTING or call.outcome is Outcome.REFUSED:
        _start_afresh(goal, table, max(goal.grace, SHORT_GRACE))
    if call.tasks:
        step.asked = ""  # A plan is not yet work: its terms must stay unused until a call takes them up.
        step.heard = _joined(asked)
    trusted = goal.grace > 0 or (not goal.drifting and follows_lead(goal.leads, call, table))
    if trusted or _is_on_course(goal, call, asked):
        note_leads(goal.leads, call)
    goal.territory.enter(paths, 0 if trusted else goal.calls)
    if not goal.grace:
        _note_novelty(goal, given, paths)
    if trusted:
        goal.grace = max(0, goal.grace - 1)
        _absorb(goal, step, table)
        return
    goal.window.append(step)
    if len(goal.window) > WINDOW:
        oldest = goal.window.pop(0)
        if not goal.drifting:
            _absorb(goal, oldest, table)


def _is_on_course(goal: Goal, call: Call, asked: list[str]) -> bool:
    """Whether the call asks only for what the goal knows, and either names a part of it or meets an error."""
    named = any(name in goal.focus for name in call.input_terms.names)
    return (named or call.failure is not None) and not goal.seen.missing(asked)


def _commits(call: Call) -> bool:
    return call.outcome is Outcome.OK and Work.COMMIT in call.works


def _joined(terms: list[str]) -> str:
    text = " ".join(terms)
    return text if len(text) <= STEP_CHARS else text[: text.rfind(" ", 0, STEP_CHARS)]


def _reads_pointer(goal: Goal, call: Call) -> bool:
    """Whether this is the first reading of a document that a prompt named, which may hold the task itself."""
    read = {path.rpartition("/")[2] for path in call.reads}
    found = [name for name in goal.pointers if name in read]
    goal.pointers = [name for name in goal.pointers if name not in read]
    return any(name.endswith((".md", ".txt", ".rst")) for name in found)


def _note_novelty(goal: Goal, given: Terms, paths: list[str]) -> None:
    goal.symbols.note(given.symbols, goal.seen.missing(given.symbols))
    goal.files.note(given.files, goal.seen.missing(given.files))
    folders = [_folder_of(path[-PATH_CHARS:]) for path in paths[:1]]
    goal.area.note(folders, goal.seen.missing(folders))


def _folder_of(path: str) -> str:
    return f"{path.rpartition('/')[0] or '.'}/"


def _absorb(goal: Goal, step: Step, table: Table) -> None:
    asked, names = step.asked.split(), step.names.split()
    goal.seen.add_joined(f"{step.asked} {step.names} {step.heard}")
    goal.agenda.used.add(stems_of(asked))
    _focus_on(goal, names, 1.0, table)
    if step.path:
        goal.seen.add([_folder_of(step.path)])
        if step.path not in goal.paths and len(goal.paths) >= MAX_PATHS:
            del goal.paths[min(goal.paths, key=goal.paths.__getitem__)]
        goal.paths[step.path] = goal.paths.get(step.path, 0) + 1


def _focus_on(goal: Goal, names: Iterable[str], times: float, table: Table) -> None:
    focus, notes = goal.focus, goal.notes[-1]
    for name in names:
        if name in focus and len(notes.terms) < NOTES_CHARS and f" {name} " not in notes.terms:
            notes.terms += f"{name} "
        focus[name] = focus.get(name, 0.0) + times * table.get(name, 1.0)
    if len(focus) > FOCUS_SIZE + FOCUS_SLACK:
        goal.focus = {name: focus[name] * FOCUS_DECAY for name in heaviest(focus)[:FOCUS_SIZE]}


def _judge(goal: Goal, lexicon: Lexicon, table: Table) -> float:
    """Decide whether the words stray, and give the closeness of the calls that were judged."""
    if goal.drifting:
        latest = goal.window[-RETURN_CALLS:]
        if (near := closeness.closeness(latest, goal.seen, goal.focus, table, lexicon)) > RETURN_ABOVE:
            goal.window, goal.drifting = [], False  # The detour does not join the goal.
            return near
    if len(goal.window) < WINDOW:
        goal.near = 0.0
        return 1.0
    if goal.near > SAFE_ABOVE and goal.calls % SAFE_CALLS:
        return goal.near
    near = goal.near = closeness.closeness(goal.window, goal.seen, goal.focus, table, lexicon)
    if near < 2 * CLEAR_ABOVE:  # Higher up it would change nothing.
        near *= closeness.allowance(goal.window, goal.seen, goal.calls - WINDOW, table)
        if goal.agenda.finished and goal.calls - goal.agenda.finished <= WINDOW + SHORT_GRACE:
            near *= NEXT_TASK_ALLOWANCE
    if goal.drifting:
        goal.drifting = near < CLEAR_ABOVE
    elif near < DRIFT_BELOW:
        planned = goal.agenda.explains(closeness.asked_in(goal.window), goal.calls - WINDOW, table)
        if planned or scopes.covered(goal.window, goal.scopes):
            _start_afresh(goal, table)
            return 1.0
        goal.drifting, goal.strayed_at = True, goal.calls
    return near


def _bear_out(goal: Goal, table: Table) -> None:
    """Look for the fact behind straying words. If another window shows none, the work has merely moved on."""
    if not goal.drifting:
        goal.departure = ""
        return
    since = max(0, goal.strayed_at - WINDOW - LEAD_IN)
    goal.departure = goal.territory.departure(goal.window, since, goal.paths) or goal.departure
    if not goal.departure and goal.calls - goal.strayed_at >= WINDOW:
        _start_afresh(goal, table, grace=0)


def _main_terms(goal: Goal) -> list[str]:
    """The prompt's terms. Its rare words may be mere turns of phrase, so those that the work took up come first."""
    topic = goal.topic.split()
    unused = goal.agenda.used.missing(stems := stems_of(topic))
    taken = [term for term, stem in zip(topic, stems, strict=True) if stem not in unused]
    return taken + topic


def _bearing(goal: Goal, near: float, table: Table) -> GoalMeasures:
    # An S-curve that is 0.8 at twice the closeness at which words stray.
    value = 1.0 if near >= 1 else 1 - 4 / (4 + (near / DRIFT_BELOW) ** 4)
    value = WORDS_ALONE if goal.drifting else max(value, WORDS_ALONE)
    evidence = ""
    if value < EXPLAINED_BELOW and goal.window:
        evidence = closeness.describe(goal.window, goal.seen, _main_terms(goal), goal.paths, table)
    return GoalMeasures(
        terms=Measure(value, evidence),
        symbols=goal.symbols.measure("symbols"),
        files=goal.files.measure("files"),
        area=goal.area.measure("folders"),
        tasks=measure_tasks(goal.agenda, goal.calls),
        drift=Finding(Kind.DRIFT, goal.departure) if goal.departure else None,
    )
