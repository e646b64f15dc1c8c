"""How a session starts: from nothing, from itself, or from the project's last one."""

import copy
from dataclasses import replace
from itertools import islice

from context_graph.daemon.engine import hints
from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.records import Request
from context_graph.daemon.engine.state import Session, World, holds_secret
from context_graph.daemon.events.event import Event, Standing
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.findings.drift.lexicon import Lexicon, learn
from context_graph.daemon.findings.facets import FACETS, WORKSPACE
from context_graph.daemon.findings.reading import Measure, Reading
from context_graph.daemon.findings.watcher import observe
from context_graph.daemon.findings.workspace import workspace_measure
from context_graph.daemon.identity import Identity, format_summary
from context_graph.daemon.identity.manager import ic_between
from context_graph.daemon.memory.digest import Digest, absorb
from context_graph.daemon.memory.dreams import Phase, dream
from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.messages.briefs import MAX_BRIEF_CHARS, staleness
from context_graph.daemon.messages.composing import compose
from context_graph.daemon.messages.handoff import Handoff
from context_graph.daemon.messages.sections import Facts

PLAIN = "plain"  # The style in which the model gets briefs and nudges, and no block of numbers.
CONTINUING = ("resume", "compact")
# The strain of a workspace in which nothing is as it was left: enough to show in r, and short of a finding's.
STALE_STRAIN = 0.6
_SESSIONS_BACK = 10


def source_of(event: Event) -> str:
    return event.source if event.source in (*CONTINUING, "clear", "fork") else "startup"


def starts_afresh(session: Session, event: Event) -> bool:
    """An id that is used again, or resumed in another project, overwrites the session that had it."""
    if event.name != Occasion.START or event.source == "compact":
        return False
    return event.source != "resume" or event.project != session.project


def new_session(world: World, request: Request, replacing: Session | None) -> Session:
    event = request.event
    session = Session(event.session_id, event.project, request.repository or event.project, event.at, event.at)
    session.outer = request.outer
    if replacing:
        session.steps = session.dreaming.step = replacing.steps
    follows = event.name == Occasion.START and source_of(event) not in CONTINUING
    if follows and (request.is_scored or event.source == "fork") and (previous := predecessor(world, request)):
        session.previous_session_id = previous.id
        if event.source == "fork":
            _inherit(session, previous)
    world.add(session)
    return session


def predecessor(world: World, request: Request) -> Session | None:
    """The session whose state this SessionStart restores."""
    event = request.event
    if source_of(event) in CONTINUING:
        session = world.session(event.session_id)
        return None if session is None or starts_afresh(session, event) else session
    if event.source == "clear":
        return None
    other = world.latest(event.project) if request.parent is None else world.session(request.parent)
    return other if other and other.project == event.project else None


def on_start(context: StepContext) -> None:
    session, event, source = context.session, context.event, source_of(context.event)
    previous = session if source in CONTINUING else None
    if session.previous_session_id and not previous:
        previous = context.world.session(session.previous_session_id)
    digest = previous.digest if previous else Digest()
    stale = staleness(digest.workspace, event.workspace) if event.workspace else []
    if previous and source != "compact":
        _bridge(context, previous)
    session.said.shown = ""
    if context.may_speak:
        summary = "" if context.request.style == PLAIN else format_summary(context.agent.identity, context.health)
        facts = Facts(
            digest, context.repository.graph, context.repository.standing, stale, traps=hints.traps_to_tell(context)
        )
        others = hints.others_at_work(context) if source in ("startup", "resume") else []
        if previous and source == "startup":
            facts.handoff = _handoff(context, previous, others)
            matter = facts.handoff and facts.handoff.digest is digest and facts.handoff.cares_about_changes
            facts.stale = stale if matter else []
        handed = facts.handoff and facts.handoff.digest
        facts.beside = [other.digest for other in others if other.digest is not handed]
        text = compose(facts, source, MAX_BRIEF_CHARS - len(summary) - 2)
        context.effects.context = f"{summary}\n\n{text}".strip()
    if event.workspace and source == "startup":
        # They are the last session's files, and must leave no trace in this one.
        event.workspace.files = {}
    absorb(session.digest, event)
    observe(context.agent.watch, event, context.project.lexicon)


def handoff_from(world: World, session: Session, now: float, standing: Standing | None) -> Handoff:
    rules = [text for text in session.digest.rules if not holds_secret(world, session.secrets, text)]
    return Handoff(session.digest, session.ledger, rules, now - session.last_at, standing)


def _handoff(context: StepContext, previous: Session, live: list[Session]) -> Handoff | None:
    """A question that was asked since does not hide what git shows to be unfinished."""
    now, standing = context.event.at, context.event.workspace.standing if context.event.workspace else None
    if not previous.ledger.edits and standing and standing.count:
        recent = islice(context.world.active(context.session.project), _SESSIONS_BACK)
        worked = next((each for each in recent if each.ledger.edits), None)
        if (
            worked
            and worked not in live
            and (earlier := handoff_from(context.world, worked, now, standing)).has_uncommitted
        ):
            return replace(earlier, is_last=False)
    handoff = replace(handoff_from(context.world, previous, now, standing), is_live=previous in live)
    return None if handoff.is_live and handoff.is_finished else handoff


def _bridge(context: StepContext, previous: Session) -> None:
    """IC across sessions: the saved vector against the present one, in which the workspace is as found now."""
    agent, saved = context.agent, previous.main.identity.snapshot(previous.id, 0)
    before = previous.main.reading if previous is context.session else None
    found = (
        workspace_measure(previous.digest.workspace, context.event.workspace) if context.event.workspace else Measure()
    )
    if before is None:
        # A new session starts in step, so trouble at the end of the last one shows in the cosine alone.
        agent.identity = Identity()
        agent.identity.step(saved.purpose_vector, 0, 1)
        before = Reading([Measure() for _ in FACETS], [], strain=0, accuracy=1, entropy=0, coherence=1)
    before.measures[WORKSPACE] = found
    before.strain = max(before.strain, STALE_STRAIN * (1 - found.value))
    agent.reading = before
    agent.identity.step(before.vector, before.strain, before.accuracy)
    context.session.cross_session_ic = ic_between(agent.identity.snapshot(context.session.id, 0), saved)


def _inherit(session: Session, parent: Session) -> None:
    session.digest = copy.deepcopy(parent.digest)
    session.main.watch = copy.deepcopy(parent.main.watch)
    session.main.watch.lasting = None  # Its loop is the parent's.
    session.ledger, session.attempts = copy.deepcopy((parent.ledger, parent.attempts))
    session.hinting.baseline = copy.deepcopy(parent.hinting.baseline)
    session.seen, session.own_rules = dict(parent.seen), copy.deepcopy(parent.own_rules)
    # The parent's own dreams will consolidate what it has not yet, so the copy's share is thrown away.
    dream(session.digest, Graph(), Phase.NREM, session.started, session.id)
    learn(Lexicon(), session.main.watch.goal)
