"""Hints, each given once: the remedy for a known trap, and an edit that crosses another live session's."""

from typing import TypeVar

from context_graph.daemon.engine import interventions
from context_graph.daemon.engine.context import Turn
from context_graph.daemon.engine.guard import rules_in_force
from context_graph.daemon.engine.records import Response
from context_graph.daemon.engine.state import Repository, Session
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.findings.reading import Kind
from context_graph.daemon.memory import traps
from context_graph.daemon.memory.traps import Trap
from context_graph.daemon.rules.breaches import breaches
from context_graph.daemon.rules.facts import is_inside
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.quoting import PREFIX, clip, plain, quote

MAX_TOLD, MAX_FILES, MAX_WRITTEN = 64, 60, 5_000
K = TypeVar("K")
V = TypeVar("V")


def take(turn: Turn, call: Call) -> None:
    _follow_traps(turn, call)
    if not turn.request.learned:
        _follow_files(turn, call)


def traps_to_tell(turn: Turn) -> list[str]:
    if turn.is_muted(Kind.TRAP) or not turn.repository.traps:
        return []
    return recurring_traps(turn.repository, turn.session, turn.outside.written(turn.session), turn.event.at)


def recurring_traps(repository: Repository, session: Session, written: list[Rule], now: float) -> list[str]:
    rules = rules_in_force(repository, session, written)
    lawful = [trap for trap in traps.recurring(repository.traps, now) if _is_lawful(trap, rules, session.project)]
    return [traps.in_a_line(trap) for trap in lawful[: traps.MAX_TOLD_FIRST]]


def others_at_work(turn: Turn) -> list[Session]:
    """The live sessions of this project that have a task, the latest first."""
    session = turn.session
    names = [
        name for name in turn.outside.live(session.project, turn.event.at) if name not in (session.id, session.outer)
    ]
    others = filter(None, map(turn.world.session, names[:3]))
    return [other for other in others if other.digest.goal or other.calls]


def _follow_traps(turn: Turn, call: Call) -> None:
    session, known, project = turn.session, turn.repository.traps, turn.session.project
    for trap in traps.outdated(known, session.stumbles, call, project):
        known.remove(trap)
        turn.effects.shared = True
    if met := traps.known(known, call, project):
        turn.effects.shared = True
        traps.meet(met, session.id, turn.event.at)
        if _is_lawful(met, _rules(turn), project):
            _tell(turn, Kind.TRAP, f"{turn.agent.id} {met.key}", traps.hint(met, session.id))
    for lesson in traps.follow(session.stumbles, call, turn.agent.id, project):
        if _is_lawful(lesson, _rules(turn), project):
            traps.learn(known, lesson, session.id, turn.event.at)
            _mark(session, f"{turn.agent.id} {lesson.key}")
            turn.effects.shared = True


def _rules(turn: Turn) -> list[Rule]:
    return rules_in_force(turn.repository, turn.session, turn.outside.written(turn.session))


def _is_lawful(trap: Trap, rules: list[Rule], project: str) -> bool:
    commands = [trap.variant.works] if trap.variant else [step.text for step in trap.steps if not step.path]
    edits = tuple(Rewrite(step.path, after=step.text.replace("+ ", "")) for step in trap.steps if step.path)
    return not breaches(rules, Proposal(CallKind.SHELL, project, project, "\n".join(commands), rewrites=edits))


def _follow_files(turn: Turn, call: Call) -> None:
    session, writers, at = turn.session, turn.outside.writers, turn.event.at
    # A client may itself reject the edit of a file that has changed, without saying who changed it.
    rejected = [call.summary.partition(" ")[2]] * (call.kind is CallKind.EDIT and call.outcome is Outcome.REJECTED)
    writes = [path for path in call.writes if is_inside(path) and (call.changes or not call.runs)]
    for path in (*writes, *rejected):
        name = writers.get((session.project, path), session.id)
        if name not in (session.id, session.outer) and name in turn.outside.live(session.project, at):
            other = turn.world.session(name)
            if (
                other
                and other.outer != session.id
                and other.wrote.get(path, 0) > session.looked.get(path, session.started)
            ):
                _tell_of_overlap(turn, path, other)
    _note(session.looked, dict.fromkeys(filter(is_inside, (*call.reads, *writes)), at), MAX_FILES)
    _note(session.wrote, dict.fromkeys(writes, at), MAX_FILES)
    _note(writers, {(session.project, path): session.id for path in writes}, MAX_WRITTEN)


def _note(table: dict[K, V], news: dict[K, V], most: int) -> None:
    for key, value in news.items():
        table.pop(key, None)
        table[key] = value
    while len(table) > most:
        del table[next(iter(table))]


def _tell_of_overlap(turn: Turn, path: str, other: Session) -> None:
    since = "read it" if path in turn.session.looked else "began"
    seen = f"Another live session ({plain(other.id[:8])}) has changed {clip(plain(path), 160)} since this one {since}."
    task = f" Its task: {quote(other.digest.goal, 160)}" if other.digest.goal else ""
    if _tell(turn, Kind.OVERLAP, path, f"{PREFIX} {seen}{task}"):
        turn.effects.notice = f"{turn.effects.notice}\n{PREFIX} {seen}".strip()


def _tell(turn: Turn, kind: Kind, subject: str, text: str) -> bool:
    session, effects = turn.session, turn.effects
    if not turn.may_speak or turn.is_muted(kind) or not _mark(session, subject):
        return False
    effects.context = f"{effects.context}\n\n{text}".strip()
    if effects.intervention is None:
        name = f"{session.id}#{session.steps}"
        interventions._record(turn, name, Response.HINT, text, [kind], name).recalls = True
    return True


def _mark(session: Session, subject: str) -> bool:
    """Whether it is news."""
    if is_news := (mark := digest(subject)) not in session.told:
        session.told = [*session.told[1 - MAX_TOLD :], mark]
    return is_news
