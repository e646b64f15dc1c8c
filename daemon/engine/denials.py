"""A stop as a finding with a feedback loop. It closes when the record shows that the agent kept the rule."""

from msgspec.structs import replace

from context_graph.daemon.engine import feedback, interventions
from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.guard import notice_for, reason_for
from context_graph.daemon.engine.records import Decision, Loop, Response
from context_graph.daemon.engine.state import Agent, Stop
from context_graph.daemon.events.event import Call
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding
from context_graph.daemon.loops import Outcome
from context_graph.daemon.rules.guard_state import note_stop
from context_graph.daemon.rules.verdict import Ruling, Verdict
from context_graph.daemon.shell.work import Work

MAX_STOPS = 8
ANSWER_CALLS = 5


def on_proposal(context: StepContext) -> None:
    verdict, effects, name = context.request.verdict, context.effects, f"{context.session.id}#{context.session.steps}"
    if verdict is None:
        return
    effects.notice = notice_for(verdict)
    stop = next((stop for stop in context.agent.stops if stop.call == verdict.call), None)
    if verdict.ruling is Ruling.REPEATED:
        broken = {rule.key for rule in verdict.rules}
        for each in context.agent.stops:
            if each is stop or not broken.isdisjoint(each.keys):
                _overrule(context, each.loop)
        loop_id = stop.loop.cycle.cycle_id if stop else name
        interventions.record(context, name, Response.NOTICE, effects.notice, [Kind.RULE], loop_id)
        return
    note_stop(context.session.guard, verdict.call)
    if stop is None or not feedback.is_open(stop.loop):
        stop = _open(context, verdict)
    effects.context, effects.decision = reason_for(verdict), Decision.STOP_CALL
    interventions.record(context, name, Response.STOP, effects.context, [Kind.RULE], stop.loop.cycle.cycle_id)


def count_call(agent: Agent, call: Call, at: float) -> list[Loop]:
    waiting = [stop.loop for stop in agent.stops if feedback.is_open(stop.loop)]
    for loop in waiting:
        loop.calls += 1
    if Work.UNKNOWN in call.works or Work.RUN in call.works:  # It may have done the same thing out of our sight.
        for loop in waiting:
            loop.cycle = loop.cycle.abandoned(feedback.after(loop, at))
        return waiting
    return [_close(loop, at) for loop in waiting if loop.calls >= ANSWER_CALLS]


def settle(agent: Agent, at: float) -> list[Loop]:
    """The agent has stopped working, for now."""
    return [_close(stop.loop, at) for stop in agent.stops if feedback.is_open(stop.loop)]


def _open(context: StepContext, verdict: Verdict) -> Stop:
    agent, at = context.agent, context.event.at
    loop = feedback.new_loop(context, Finding(Kind.RULE, ""), at)
    sources = ", ".join(rule.source for rule in verdict.rules) or "It would switch the guard off"
    loop.cycle = loop.cycle.decided("stop", f"{sources}: {context.event.source}", feedback.after(loop, at))
    others = [stop for stop in agent.stops if stop.call != verdict.call]
    context.effects.loops += [_close(old.loop, at) for old in others[: 1 - MAX_STOPS] if feedback.is_open(old.loop)]
    context.effects.loops.append(loop)
    agent.stops = [*others[1 - MAX_STOPS :], Stop(loop, verdict.call, [rule.key for rule in verdict.rules])]
    return agent.stops[-1]


def _close(loop: Loop, at: float) -> Loop:
    end, loop.recovered = feedback.after(loop, at), bool(loop.nudges)
    loop.cycle = loop.cycle.adapted("kept the rule", end) if loop.nudges else loop.cycle.abandoned(end)
    return loop


def _overrule(context: StepContext, loop: Loop) -> None:
    """To repeat the call is the agent's right, so the loop is void and has not timed out."""
    if feedback.is_open(loop):
        loop.cycle = loop.cycle.abandoned(feedback.after(loop, context.event.at))
    else:
        loop.cycle = replace(loop.cycle, adapt_time=None, adaptation=None, outcome=Outcome.ABANDONED)
    loop.recovered = False
    context.effects.loops.append(loop)
