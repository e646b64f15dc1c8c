"""One step: an event goes in, the state changes, and effects come out. No clock, file or socket is touched."""

from collections.abc import Callable

from msgspec.structs import replace

from context_graph.daemon.bounded import note
from context_graph.daemon.engine import (
    complaints,
    denials,
    feedback,
    hints,
    interventions,
    opening,
    rule_updates,
    turn_end,
)
from context_graph.daemon.engine.context import Outside, StepContext
from context_graph.daemon.engine.records import DreamRequest, Effects, Intervention, Moment, Request
from context_graph.daemon.engine.rewinds import note_turns
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import MAIN, Agent, Session, World, is_off
from context_graph.daemon.events.event import Call, Event, Outcome
from context_graph.daemon.events.kinds import AFTER_CALLS, CallKind, Occasion
from context_graph.daemon.findings.facets import FINDING_FACETS
from context_graph.daemon.findings.watcher import observe
from context_graph.daemon.identity import classify_ic, classify_johari, format_context, is_ic_crisis, is_ic_warning
from context_graph.daemon.identity.triggers import HIGH_ENTROPY, dream_notice
from context_graph.daemon.memory.digest import absorb
from context_graph.daemon.memory.dreams import Phase, needs_dream
from context_graph.daemon.messages.briefs import MAX_BRIEF_CHARS
from context_graph.daemon.messages.composing import compose
from context_graph.daemon.messages.sections import Facts
from context_graph.daemon.prompts.kinds import PromptKind
from context_graph.daemon.secrets.known import MAX_KNOWN

HEALTHY = "All subsystems operational"

LONGEST_GAP = 60.0  # The most that one pause adds to a session's clock.
MENTAL_CHECK_ENTROPY = HIGH_ENTROPY
MAX_NAMES = 1000
FALLEN = 0.9  # A facet under this is the first sign of a finding that may follow.
MAX_SEEN, MAX_AGENTS, MAX_FINISHED, MAX_TREND, MAX_GOAL, MAX_SUMMARY = 256, 32, 200, 60, 600, 160


def step(
    world: World, request: Request, settings: Settings, health: str = HEALTHY, outside: Outside | None = None
) -> Effects:
    event = request.event
    session = world.session(event.session_id)
    if event.name not in HANDLERS or is_off(world, event.project, request.repository):
        return Effects()
    if event.name == Occasion.PROPOSAL and request.verdict is None:
        return Effects()
    if session is None and event.name not in OPENERS:
        return Effects()
    if session is None or opening.starts_afresh(session, event):
        session = opening.new_session(world, request, replacing=session)
    elif event.call and event.call.tool_use_id in session.seen:
        request = replace(request, event=replace(event, call=None))
    context = StepContext(world, settings, request, session, session.main, health, outside=outside or Outside())
    session.learned, session.listed_at = request.learned, float(request.listed_at)
    _keep_time(session, event)
    if event.secrets:
        session.secrets = [*session.secrets, *event.secrets][-MAX_KNOWN:]
    for name in event.names:
        note(session.names, name, None, MAX_NAMES)
    note_turns(context)
    context.agent = _agent(context)
    HANDLERS[event.name](context)
    if event.secrets and context.may_speak:
        rule_updates.tell_of_secrets(context)
    context.effects.moment = moment_of(session, context.agent, context.event, context.effects.intervention)
    if not request.is_scored:
        context.effects.moment.facets = []
    context.effects.moment.injected = len(context.effects.context)
    session.said.injected += len(context.effects.context)
    return context.effects


def on_prompt(context: StepContext) -> None:
    """The user's latest prompt wins: it clears a turn's findings. IC then recovers with the work that follows."""
    session, agent = context.session, context.agent
    if context.event.agent_id:  # Another agent wrote it.
        _take_own_goal(context)
        return
    if context.event.prompt:
        context.effects.loops += feedback.give_up(agent, context.event.at, context.settings)
        context.effects.loops += denials.settle(agent, context.event.at)
        _remember(context, "" if context.event.agent_id else rule_updates.on_prompt(context))
        heard = session.digest.heard
        session.ledger.hear(context.event.prompt, new_task=heard is PromptKind.TASK, again=heard is PromptKind.AGAIN)
        hints.hear(context)
        if context.request.is_scored:
            session.skips.hear(context.event.prompt, context.event.prompt_terms)
            complaints.hear(context)
            agent.reading = observe(agent.watch, context.event, context.project.lexicon)
            complaints.weigh(context, agent.reading)
        context.world.mark_latest(session)
    interventions.respond(context)
    complaints.respond(context)
    shown = f"{classify_ic(agent.identity.ic)} {classify_johari(agent.entropy, agent.coherence).quadrant}"
    if (
        context.may_speak
        and context.request.style != opening.PLAIN
        and (shown != session.said.shown or not context.request.on_change)
    ):
        session.said.shown = shown
        block = format_context(agent.identity, agent.entropy, agent.coherence, context.request.style)
        context.effects.context = f"{block}\n\n{context.effects.context}".rstrip()


def on_tool(context: StepContext) -> None:
    """A batch with no new call is still a chance to deliver."""
    _take_own_goal(context)
    feedback.end_batch(context)
    message = context.agent.watch.message
    message.bounded |= not context.agent.calls and context.session.main.watch.message.bounded
    if not context.event.call:
        message.note(context.event)
    if call := context.event.call:
        _count(context.session, call)
        rule_updates.on_call(context, call)
        if call.outcome is not Outcome.REFUSED:
            context.effects.loops += denials.count_call(context.agent, call, context.event.at)
        # Asking us for the score is not work, and must not raise it.
        if call.failure or call.kind is not CallKind.OWN:
            _take_call(context, call)
    interventions.respond(context)
    complaints.respond(context)
    if call and not context.request.audited:
        hints.take(context, call)
        rule_updates.tell_of_added(context)
    context.effects.warning = context.effects.warning or warning_for(context.agent.identity.ic)


def on_subagent_start(context: StepContext) -> None:
    _take_own_goal(context)
    if context.may_speak:
        facts = Facts(
            context.session.digest,
            context.repository.graph,
            context.repository.standing,
            traps=hints.traps_to_tell(context),
        )
        context.effects.context = compose(facts, "subagent", MAX_BRIEF_CHARS)


def on_subagent_stop(context: StepContext) -> None:
    if context.agent.id != MAIN:
        _retire(context, context.agent)


def on_compaction(context: StepContext) -> None:
    _remember(context)
    context.session.hinting.told = []  # The model is about to forget them.
    context.session.request_dream(DreamRequest("compaction", f"Compaction ({context.event.source or 'auto'})"))


def on_end(context: StepContext) -> None:
    session = context.session
    for agent in list(session.agents.values()):
        _retire(context, agent)
    context.effects.loops += complaints.close(session, context.event.at, mended=False)
    session.ended = context.event.source or "other"
    session.request_dream(DreamRequest("session end", f"Session end ({session.ended})"))


def on_stop(context: StepContext) -> None:
    _remember(context)
    context.effects.loops += denials.settle(context.agent, context.event.at)
    complaints.on_stop(context)
    rule_updates.on_stop(context)
    turn_end.end_turn(context)


def _on_halt(context: StepContext) -> None:
    if not context.event.agent_id:
        context.session.halted = context.event.source or "unknown"


HANDLERS: dict[str, Callable[[StepContext], None]] = {
    Occasion.START: opening.on_start,
    Occasion.PROMPT: on_prompt,
    Occasion.PROPOSAL: denials.on_proposal,
    Occasion.CALL: on_tool,
    Occasion.FAILED_CALL: on_tool,
    Occasion.BATCH: on_tool,
    Occasion.SUBAGENT_START: on_subagent_start,
    Occasion.SUBAGENT_STOP: on_subagent_stop,
    Occasion.COMPACTION: on_compaction,
    Occasion.STOP: on_stop,
    Occasion.HALT: _on_halt,
    Occasion.END: on_end,
}
# Events that show an agent at work. Only they make a session or a subagent, or bring an ended session back.
OPENERS = {Occasion.START, Occasion.PROMPT, Occasion.PROPOSAL, Occasion.SUBAGENT_START, *AFTER_CALLS}


def warning_for(ic: float) -> str:
    return f"IC crisis ({ic:.2f})" if is_ic_crisis(ic) else f"IC warning: {ic:.2f}" if is_ic_warning(ic) else ""


def lacks_goal(session: Session | None, agent_id: str) -> bool:
    """Whether it is worth reading a subagent's prompt from its transcript, which may be written a little late."""
    if session is None or not agent_id:
        return bool(agent_id)
    agent = session.agents.get(agent_id)
    # One that is continued has had further instructions, which its first prompt does not hold.
    return agent_id not in session.finished and (agent is None or (not agent.goal and agent.calls < 3))


def _keep_time(session: Session, event: Event) -> None:
    session.clock += min(max(event.at - session.last_at, 0), LONGEST_GAP)
    session.last_at = event.at
    session.steps += 1
    session.transcript_path = event.transcript_path or session.transcript_path
    if event.call or event.prompt or event.name == Occasion.STOP:
        session.responded_at = event.at
    if event.name in OPENERS:
        session.ended, session.client = "", event.client
        session.halted = session.halted if event.agent_id else ""


def _agent(context: StepContext) -> Agent:
    agents, agent_id = context.session.agents, context.event.agent_id
    if agent_id == MAIN or (agent_id not in agents and context.event.name not in OPENERS):
        return context.session.main
    # Moving it to the end keeps the subagent that has been quiet longest in front.
    agents[agent_id] = agents.pop(agent_id) if agent_id in agents else Agent(agent_id)
    if len(agents) > MAX_AGENTS:
        _retire(context, next(agent for agent in agents.values() if agent.id != MAIN))
    return agents[agent_id]


def _retire(context: StepContext, agent: Agent) -> None:
    context.effects.loops += feedback.give_up(agent, context.event.at, context.settings) + denials.settle(
        agent, context.event.at
    )
    if agent.id != MAIN:
        del context.session.agents[agent.id]
        context.session.finished = [*context.session.finished[1 - MAX_FINISHED :], agent.id]


def _take_own_goal(context: StepContext) -> None:
    if context.event.prompt and context.agent.id != MAIN:
        context.agent.goal = context.event.prompt[:MAX_GOAL]
        hints.hear(context)
        if context.request.is_scored:
            observe(context.agent.watch, replace(context.event, call=None), context.project.lexicon)


def _count(session: Session, call: Call) -> None:
    session.calls += 1
    if call.tool_use_id:
        session.seen[call.tool_use_id] = None
        if len(session.seen) > MAX_SEEN:
            del session.seen[next(iter(session.seen))]


def _remember(context: StepContext, request: str = "") -> None:
    if not context.request.audited:
        absorb(context.session.digest, context.event, request)


def _take_call(context: StepContext, call: Call) -> None:
    session, event = context.session, context.event
    if event.prompt:
        event = replace(event, prompt="")
    context.agent.calls += 1
    context.world.mark_latest(session)
    unchecked = session.ledger.unchecked if call.writes or call.command else []
    session.ledger.take(call, event.at, event.project)
    if context.request.audited:
        return
    traces = len(session.digest.traces)
    absorb(session.digest, event, unchecked=unchecked)
    if context.request.is_scored:
        _score(context, event, call)
        feedback.follow(context)
    if len(session.digest.traces) > traces and needs_dream(session.digest):
        session.request_dream(DreamRequest("full", "The digest is full", Phase.NREM))


def _score(context: StepContext, event: Event, call: Call) -> None:
    session, agent = context.session, context.agent
    session.skips.take(call)
    complaints.take(context, call)
    entropy_before = agent.entropy
    reading = agent.reading = observe(agent.watch, event, context.project.lexicon)
    agent.identity.step(vector := reading.vector, reading.strain, reading.accuracy)
    complaints.weigh(context, reading)
    fallen = min(map(vector.__getitem__, FINDING_FACETS)) < FALLEN
    agent.fell_at = (agent.fell_at or event.at) if fallen else None
    ic = agent.identity.ic
    if agent.id == MAIN:
        session.trend = [*session.trend[1 - MAX_TREND :], round(ic, 3)]

    if agent.identity.monitor.detect_crisis(session.clock).entering_critical and context.request.auto_dream:
        session.request_dream(DreamRequest("crisis", f"IC crisis: {ic:.2f}", agent_id=agent.id))
        context.effects.warning = dream_notice(ic)
    if entropy_before <= MENTAL_CHECK_ENTROPY < reading.entropy:
        session.request_dream(DreamRequest("mental check", f"Entropy {reading.entropy:.2f}", Phase.NREM, agent.id))


def moment_of(session: Session, agent: Agent, event: Event, intervention: Intervention | None = None) -> Moment:
    identity = agent.identity
    return Moment(
        at=event.at,
        session_id=session.id,
        event=event.name,
        agent_id=agent.id,
        call=session.calls,
        summary=(event.call.summary if event.call else event.prompt or event.source)[:MAX_SUMMARY],
        outcome=event.call.outcome.value if event.call else "",
        ic=identity.ic,
        r=identity.r,
        status=identity.status.value,
        facets=identity.vector if event.call else [],
        findings=agent.kinds_and_stops if event.name == Occasion.PROPOSAL else agent.kinds,
        intervention=intervention,
        check=bool(event.call and event.call.verifies),
    )
