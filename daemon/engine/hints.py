"""Hints, each given once: facts that save work, a trap's remedy, a reminder, an edit that crosses another session's."""

from msgspec.structs import replace

from context_graph.daemon.audit import notes
from context_graph.daemon.audit.causes import Blame, cause_of
from context_graph.daemon.bounded import note
from context_graph.daemon.calls.facts import facts_of
from context_graph.daemon.engine import interventions
from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.guard import checked_rules, in_full, rules_in_force
from context_graph.daemon.engine.records import Response
from context_graph.daemon.engine.state import Repository, Session
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.memory import absences, old_failures, reruns, traps
from context_graph.daemon.memory.traps import Trap
from context_graph.daemon.rules.breaches import breaches, due_reminders
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.ids import short_id
from context_graph.daemon.text.paths import is_inside
from context_graph.daemon.text.quoting import PREFIX, clip, plain, quote

MAX_TOLD, MAX_FILES, MAX_WRITTEN = 64, 60, 5_000
MAX_REMINDERS, MAX_REMINDED = 3, 500
MAX_TOLD_FIRST = 4  # Lines of a brief.


def hear(context: StepContext) -> None:
    old_failures.hear(context.session.hinting.baseline, context.event)
    context.session.hinting.reruns = reruns.Reruns(at=context.event.at)


def take(context: StepContext, call: Call) -> None:
    _follow_facts(context, call)
    if call.failure or call.missing:
        _follow_recurrence(context, call)
    if call.command or context.session.hinting.stumbles or call.failure:
        _follow_traps(context, call)
    if not context.request.learned:
        _follow_files(context, call)
        if call.outcome in (Outcome.OK, Outcome.FAILED, Outcome.PENDING) and (call.command or call.writes):
            _remind(context, call)


def traps_to_tell(context: StepContext) -> list[str]:
    repository, session, now = context.repository, context.session, context.event.at
    for absence in absences.worth_telling(repository.absences, now):
        if context.outside.is_present(session.project, absence.missing):
            repository.absences.remove(absence)
            context.effects.shared = True
    unmuted = replace(
        repository,
        traps=[] if context.is_muted(Kind.TRAP) else repository.traps,
        absences=[] if context.is_muted(Kind.MISSING) else repository.absences,
    )
    return recurring_traps(unmuted, session, context.outside.written(session) if unmuted.traps else [], now)


def recurring_traps(repository: Repository, session: Session, written: list[Rule], now: float) -> list[str]:
    """What is worth knowing before the first call, the commonest first. Each line stands by itself."""
    rules = rules_in_force(repository, session, written)
    lawful = [trap for trap in traps.recurring(repository.traps, now) if _is_lawful(trap, rules, session.project)]
    lines = [(len(trap.sessions), trap.at, traps.in_a_line(trap)) for trap in lawful]
    for absence in absences.worth_telling(repository.absences, now):
        if not any(absence.missing.what in trap.line for trap in lawful):  # A trap also says what works.
            lines.append((len(absence.sessions), absence.at, absences.in_a_line(absence)))
    return [line for _, _, line in sorted(lines, reverse=True)[:MAX_TOLD_FIRST]]


def others_at_work(context: StepContext) -> list[Session]:
    """The live sessions of this project that have a task, the latest first."""
    session = context.session
    names = [
        name
        for name in context.outside.live(session.project, context.event.at)
        if name not in (session.id, session.outer)
    ]
    others = filter(None, map(context.world.session, names[:3]))
    return [other for other in others if other.digest.request or other.calls]


def _follow_facts(context: StepContext, call: Call) -> None:
    session, repository, event = context.session, context.repository, context.event
    old, changed = old_failures.take(repository.old_failures, session.hinting.baseline, call, event)
    if old:
        subject = f"{context.agent.id} {Kind.OLD_FAILURE} {old[0].scope.kinds}"
        _tell(context, Kind.OLD_FAILURE, subject, old_failures.hint(old, call, event))
    if rerun := reruns.take(session.hinting.reruns, call, context.agent.id, session.project, event.at):
        _tell(
            context, Kind.SLOW_RERUN, f"{context.agent.id} {Kind.SLOW_RERUN}", reruns.hint(rerun, call), recalls=False
        )
    if call.missing or repository.absences:
        changed |= absences.take(repository.absences, call, session.id, session.project, event.at)
    context.effects.shared |= changed


def _follow_recurrence(context: StepContext, call: Call) -> None:
    """Only the user can remove the cause."""
    session, effects, kept = context.session, context.effects, context.repository.audit
    if not (cause := cause_of(call, session.project, session.ledger.edits)):
        return
    if cause.blame is Blame.CODE:  # Nearly every red test is work in hand, and is counted only once it outlives that.
        first = next((old.session_id for old in context.repository.old_failures if old.fault.line == cause.line), "")
        if first in ("", session.id):
            return
        notes.meet(kept, cause, first)
    effects.shared |= notes.meet(kept, cause, session.id)
    if (
        context.may_speak
        and not context.is_muted(Kind.RECURRING)
        and (text := notes.tell(kept, cause, context.event.at))
    ):
        effects.shared = True
        _tell_user(context, Kind.RECURRING, text)


def _follow_traps(context: StepContext, call: Call) -> None:
    session, known, project = context.session, context.repository.traps, context.session.project
    for trap in traps.outdated(known, session.hinting.stumbles, call, project):
        known.remove(trap)
        context.effects.shared = True
    if met := traps.known(known, call, project):
        context.effects.shared = True
        traps.meet(met, session.id, context.event.at)
        if not traps.is_obvious(met) and _is_lawful(met, _rules(context), project):
            _tell(context, Kind.TRAP, f"{context.agent.id} {met.key}", traps.hint(met, session.id))
    for lesson in traps.follow(session.hinting.stumbles, call, context.agent.id, project):
        if _is_lawful(lesson, _rules(context), project):
            lesson.at_once &= _mark(session, f"{context.agent.id} {lesson.key}")  # It is easy for one who was told.
            traps.learn(known, lesson, session.id, context.event.at)
            context.effects.shared = True


def _rules(context: StepContext) -> list[Rule]:
    return rules_in_force(context.repository, context.session, context.outside.written(context.session))


def _is_lawful(trap: Trap, rules: list[Rule], project: str) -> bool:
    commands = [trap.variant.works] if trap.variant else [step.text for step in trap.steps if not step.path]
    edits = tuple(Rewrite(step.path, after=step.text.replace("+ ", "")) for step in trap.steps if step.path)
    return not breaches(rules, Proposal(CallKind.SHELL, project, project, "\n".join(commands), rewrites=edits))


def _follow_files(context: StepContext, call: Call) -> None:
    session, writers, at = context.session, context.outside.writers, context.event.at
    # A client may itself reject the edit of a file that has changed, without saying who changed it.
    rejected = (
        [call.summary.partition(" ")[2]] if call.kind is CallKind.EDIT and call.outcome is Outcome.REJECTED else []
    )
    writes = [path for path in call.writes if is_inside(path) and (call.changes or not call.runs)]
    for path in (*writes, *rejected):
        name = writers.get((session.project, path), session.id)
        if name not in (session.id, session.outer) and name in context.outside.live(session.project, at):
            other = context.world.session(name)
            if (
                other
                and other.outer != session.id
                and at >= other.hinting.wrote.get(path, 0) > session.hinting.looked.get(path, session.started)
            ):
                _tell_of_overlap(context, path, other)
    for path in filter(is_inside, (*call.reads, *writes)):
        note(session.hinting.looked, path, at, MAX_FILES)
    for path in writes:
        note(session.hinting.wrote, path, at, MAX_FILES)
        note(writers, (session.project, path), session.id, MAX_WRITTEN)


def _remind(context: StepContext, call: Call) -> None:
    session = context.session
    if not ((written := context.outside.reminders(session)) or session.own_rules.added):
        return
    rules = checked_rules(context.world, session, written)
    rewrites = tuple(map(Rewrite, call.writes)) if not call.command else ()
    facts = facts_of(Proposal(call.kind, session.project, session.project, call.command, rewrites=rewrites))
    reminded = session.own_rules.reminded
    due = [rule for rule in due_reminders(rules, facts) if f"{rule.key}{context.agent.id}" not in reminded]
    if due := due[:MAX_REMINDERS]:
        text = "\n".join([f"{PREFIX} A rule of the user's bears on this.", *map(in_full, due)])
        if _tell(context, Kind.REMINDER, f"{text}{context.agent.id}", text, recalls=False):
            reminded[:] = [*reminded, *(f"{rule.key}{context.agent.id}" for rule in due)][-MAX_REMINDED:]


def _tell_of_overlap(context: StepContext, path: str, other: Session) -> None:
    """Only the user can keep two sessions apart. The client already has the agent read a changed file again."""
    session = context.session
    if not context.may_speak or context.is_muted(Kind.OVERLAP) or not _mark(session, path):
        return
    since = "read it" if path in session.hinting.looked else "began"
    name = plain(short_id(other.id))
    seen = f"Another live session ({name}) has changed {clip(plain(path), 160)} since this one {since}."
    task = f" Its task: {quote(other.digest.goal, 160)}" if other.digest.goal else ""
    _tell_user(context, Kind.OVERLAP, f"{PREFIX} {seen}{task}")


def _tell_user(context: StepContext, kind: Kind, text: str) -> None:
    effects, name = context.effects, f"{context.session.id}#{context.session.steps}"
    effects.notice = f"{effects.notice}\n{text}".strip()
    if effects.intervention is None:
        interventions.record(context, name, Response.NOTICE, text, [kind], name)


def _tell(context: StepContext, kind: Kind, subject: str, text: str, recalls: bool = True) -> bool:
    session, effects = context.session, context.effects
    if not context.may_speak or context.is_muted(kind) or not _mark(session, subject):
        return False
    effects.context = f"{effects.context}\n\n{text}".strip()
    if effects.intervention is None:
        name = f"{session.id}#{session.steps}"
        interventions.record(context, name, Response.HINT, text, [kind], name).recalls = recalls
    return True


def _mark(session: Session, subject: str) -> bool:
    """Whether it is news."""
    if is_news := (mark := digest(subject)) not in session.hinting.told:
        session.hinting.told = [*session.hinting.told[1 - MAX_TOLD :], mark]
    return is_news
