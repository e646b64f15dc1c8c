"""When to speak about a finding: a nudge, a dream's brief, one more nudge, and then the human.

An intervention counts only once a hook confirms that it printed it. Until then it is offered again.
"""

import hashlib

from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.feedback import after, is_open
from context_graph.daemon.engine.records import Arm, Intervention, Response
from context_graph.daemon.engine.state import Trouble
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding
from context_graph.daemon.loops import RECOVERY, Recovery
from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.messages.nudges import escalation, nudge

NUDGE_BELOW = 0.7
MAX_NUDGES = 2
RECEIPT_PATIENCE = 0.5  # Seconds. A hook has given up waiting for its reply by then.
MAX_INTERVENTIONS = 12


def respond(context: StepContext) -> None:
    trouble = context.agent.trouble
    if trouble is None or not context.may_speak or trouble.escalated or not (findings := context.troubles):
        return
    if response := _choose(context, trouble):
        _offer(context, trouble, response, findings)


def _choose(context: StepContext, trouble: Trouble) -> Response | None:
    agent, settings, clock = context.agent, context.settings, context.session.clock
    if trouble.offered and clock - trouble.offered_clock < RECEIPT_PATIENCE:
        return None
    if trouble.overdue:
        return Response.ESCALATION
    agent.identity.monitor.cooldown = settings.cooldown_seconds
    low = agent.identity.ic < NUDGE_BELOW
    may_nudge = low and agent.identity.monitor.detect_crisis(clock).can_emit_event
    ignored = agent.calls - trouble.answered_call >= settings.answer_calls
    expired = context.event.call is not None and clock - trouble.clock >= settings.loop_timeout_seconds

    if trouble.nudges >= MAX_NUDGES and ignored:
        return _time_out(context, trouble)
    if trouble.decided_call is None and may_nudge:
        return decide(context, trouble, context.troubles[0])
    if expired:
        return _time_out(context, trouble)
    if trouble.decided_call is None or trouble.loop.arm is Arm.WITHHELD or not low:
        return None
    if unconfirmed := _intervention(context, trouble.offered):
        return unconfirmed.response
    # A finding lingers for a few calls after the agent has changed course. Only new evidence says that it has not.
    if context.troubles[0].evidence == trouble.evidence and not ignored:
        return None
    if trouble.brief:
        return Response.BRIEF
    retry = RECOVERY[trouble.loop.cycle.last_phase] is Recovery.RETRY
    return Response.NUDGE if retry and ignored and may_nudge else None


def decide(context: StepContext, trouble: Trouble, finding: Finding) -> Response | None:
    loop, share = trouble.loop, context.settings.withhold_share
    if share and loop.arm is Arm.NONE:
        # A hash is as good as a coin here, and comes up the same when the log is replayed.
        coin = int.from_bytes(hashlib.blake2b(loop.cycle.cycle_id.encode(), digest_size=4).digest()) / 2**32
        loop.arm = Arm.WITHHELD if coin < share else Arm.NUDGED
    trouble.decided_call = trouble.answered_call = context.agent.calls
    trouble.clock = context.session.clock
    withheld, at = loop.arm is Arm.WITHHELD, after(loop, context.event.at)
    rationale = f"IC {context.agent.identity.ic:.2f}. {finding.evidence}"
    loop.cycle = loop.cycle.decided("withhold" if withheld else "nudge", rationale, at)
    if withheld:
        loop.cycle = loop.cycle.abandoned(at)  # It cannot close, so it stays out of the closure rate.
    context.effects.loops.append(loop)
    return None if withheld else Response.NUDGE


def _time_out(context: StepContext, trouble: Trouble) -> Response:
    trouble.overdue = True
    if is_open(trouble.loop):
        trouble.loop.cycle = trouble.loop.cycle.timed_out(after(trouble.loop, context.event.at))
        context.effects.loops.append(trouble.loop)
    return Response.ESCALATION


def _offer(context: StepContext, trouble: Trouble, response: Response, findings: list[Finding]) -> None:
    session, agent, effects = context.session, context.agent, context.effects
    recalls = response is Response.BRIEF
    if response is Response.ESCALATION:
        text = escalation(findings[0], trouble.nudges, subagent=bool(agent.id))
        effects.notice = f"{effects.notice}\n{text}".strip()
    elif response is Response.BRIEF:
        text = effects.context = trouble.brief
    else:
        trouble.evidence = findings[0].evidence
        goal = agent.goal if agent.id else session.digest.goal or session.digest.request
        text, unaided = (
            nudge(findings, goal, session.digest, graph, trouble.nudges > 0)
            for graph in (context.repository.graph, Graph())
        )
        effects.context, recalls = text, text != unaided
        trouble.nudged_on = context.event.call.tool_use_id if context.event.call and not context.event.batch else ""
        agent.identity.monitor.mark_event_emitted(session.clock)
    send(context, trouble, response, text, findings).recalls = recalls


def send(
    context: StepContext, trouble: Trouble, response: Response, text: str, findings: list[Finding]
) -> Intervention:
    session = context.session
    # A second offer keeps the id, so that a slow receipt for the first still counts, once.
    earlier = _intervention(context, trouble.offered)
    if earlier and earlier.response is response:
        session.said.interventions.remove(earlier)
    else:
        trouble.offered = f"{session.id}#{session.steps}"
    trouble.offered_clock = session.clock
    return record(
        context, trouble.offered, response, text, [finding.kind for finding in findings], trouble.loop.cycle.cycle_id
    )


def record(
    context: StepContext, name: str, response: Response, text: str, kinds: list[Kind], loop_id: str
) -> Intervention:
    session, agent, effects = context.session, context.agent, context.effects
    effects.intervention = Intervention(
        id=name,
        response=response,
        text=text,
        at=context.event.at,
        call=session.calls,
        ic=agent.identity.ic,
        findings=[kind.value for kind in kinds],
        loop_id=loop_id,
        agent_id=agent.id,
        recalls=False,
    )
    session.said.interventions = [*session.said.interventions[1 - MAX_INTERVENTIONS :], effects.intervention]
    return effects.intervention


def _intervention(context: StepContext, intervention_id: str) -> Intervention | None:
    return next((sent for sent in context.session.said.interventions if sent.id == intervention_id), None)
