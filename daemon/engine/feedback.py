"""The life of a feedback loop: it opens on a finding, and closes only on delivery and a change of behaviour."""

from datetime import UTC, datetime

from msgspec.structs import replace

from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.records import Loop
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import Agent, Trouble
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding
from context_graph.daemon.loops import FeedbackLoopCycle, Outcome

# A finding that is back within this many calls was not really answered, so its nudges still count.
RELAPSE_CALLS = 8


def follow(context: StepContext) -> None:
    """Open or close the agent's loop by the findings that its latest call left."""
    agent, troubles = context.agent, context.troubles
    if agent.trouble and not any(_is_same(agent.trouble, finding) for finding in troubles):
        if any(_is_same(agent.trouble, finding) for finding in agent.findings if finding.is_trouble):
            context.effects.loops += give_up(agent, context.event.at, context.settings)  # Muted, not cleared.
        else:
            _clear(context, agent.trouble)
    if troubles and not agent.trouble:
        _open(context, troubles[0])


def end_batch(context: StepContext) -> None:
    """The model reads a nudge only when all the calls of its message are done, so none of those was an answer."""
    agent = context.agent
    trouble = agent.trouble or agent.last_trouble
    if trouble is None or trouble.nudged_on not in context.event.batch:
        return
    trouble.nudged_on, trouble.answered_call, loop = "", agent.calls, trouble.loop
    trouble.evidence = next((finding.evidence for finding in context.troubles), "")
    if loop.cycle.outcome is Outcome.CLOSED and loop.nudges == 1:
        loop.cycle = replace(loop.cycle, adapt_time=None, adaptation=None, outcome=Outcome.ABANDONED)
        context.effects.loops.append(loop)


def give_up(agent: Agent, at: float, settings: Settings) -> list[Loop]:
    """Stop waiting for the agent, because the user has taken over or the agent has gone."""
    loops = lapse(agent, at, settings)
    agent.trouble = agent.last_trouble = None
    return loops


def lapse(agent: Agent, at: float, settings: Settings) -> list[Loop]:
    """End an open loop. It has timed out if the agent had its chance to answer a nudge, and is otherwise void."""
    trouble = agent.trouble
    if trouble is None:
        return []
    loop = trouble.loop
    count_calls(agent, trouble)
    if is_open(loop):
        had_chance = loop.nudges > 1 or agent.calls - trouble.answered_call >= settings.answer_calls
        ignored = loop.nudges and had_chance and not loop.wrong
        loop.cycle = (loop.cycle.timed_out if ignored else loop.cycle.abandoned)(after(loop, at))
        agent.trouble = None
    return [loop]


def is_open(loop: Loop) -> bool:
    return loop.cycle.end_time is None


def after(loop: Loop, at: float) -> datetime:
    """`at`, or the loop's last phase if the clock has stepped back since."""
    cycle = loop.cycle
    return max(time for time in (_time(at), cycle.observe_time, cycle.recognize_time, cycle.decide_time) if time)


def new_loop(context: StepContext, finding: Finding, began: float, suffix: str = "") -> Loop:
    session, component = context.session, context.session.component(context.agent)
    cycle = FeedbackLoopCycle.begin(f"{component}#{session.steps}{suffix}", component, "purpose", _time(began))
    return Loop(cycle.recognized(finding.kind.value, _time(context.event.at)), session.id, finding.kind.value)


def _open(context: StepContext, finding: Finding) -> None:
    session, agent, at = context.session, context.agent, context.event.at
    loop = new_loop(context, finding, min(agent.fell_at or at, at))
    agent.trouble = Trouble(loop, session.clock)
    last = agent.last_trouble
    if last and _is_same(last, finding) and agent.calls - last.cleared_call <= RELAPSE_CALLS:
        agent.trouble.nudges, agent.trouble.briefed, agent.trouble.escalated = last.nudges, last.briefed, last.escalated
        loop.arm = last.loop.arm
    context.effects.loops.append(loop)


def _clear(context: StepContext, trouble: Trouble) -> None:
    agent, loop = context.agent, trouble.loop
    count_calls(agent, trouble)
    loop.recovered = True
    if is_open(loop):
        at = after(loop, context.event.at)
        loop.cycle = loop.cycle.adapted(f"cleared {loop.kind}", at) if loop.nudges else loop.cycle.abandoned(at)
    trouble.cleared_call = agent.calls
    agent.trouble, agent.last_trouble = None, trouble
    context.effects.loops.append(loop)


def count_calls(agent: Agent, trouble: Trouble) -> None:
    if trouble.decided_call is not None:
        trouble.loop.calls = agent.calls - trouble.decided_call


def _is_same(trouble: Trouble, finding: Finding) -> bool:
    """One rut can show as a repeat and then as a cycle. Drift is another matter, as is a complaint."""
    return finding.kind is not Kind.STILL_BROKEN and (trouble.loop.kind == Kind.DRIFT) == (finding.kind is Kind.DRIFT)


def _time(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)
