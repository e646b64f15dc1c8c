"""When to speak about a finding: a nudge, a dream's brief, one more nudge, and then the human.

An intervention counts only once a hook confirms that it printed it. Until then it is offered again.
"""

import hashlib

from context_graph.daemon.engine.context import Turn
from context_graph.daemon.engine.feedback import after, is_open
from context_graph.daemon.engine.receipts import confirm
from context_graph.daemon.engine.records import Arm, Intervention, Receipt, Response
from context_graph.daemon.engine.state import Trouble
from context_graph.daemon.findings.reading import Finding, Kind
from context_graph.daemon.loops import RECOVERY, Recovery
from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.messages.nudges import escalation, nudge

NUDGE_BELOW = 0.7
MAX_NUDGES = 2
RECEIPT_PATIENCE = 0.5  # Seconds. A hook has given up waiting for its reply by then.
MAX_INTERVENTIONS = 12


def respond(turn: Turn) -> None:
    trouble = turn.agent.trouble
    if trouble is None or not turn.may_speak or trouble.escalated or not (findings := turn.troubles):
        return
    if response := _choose(turn, trouble):
        _offer(turn, trouble, response, findings)


def on_receipt(turn: Turn) -> None:
    """For a log of the first release."""
    turn.effects = confirm(turn.session, Receipt(turn.session.id, turn.agent.id, turn.event.source))


def _choose(turn: Turn, trouble: Trouble) -> Response | None:
    agent, settings, clock = turn.agent, turn.settings, turn.session.clock
    if trouble.offered and clock - trouble.offered_clock < RECEIPT_PATIENCE:
        return None
    if trouble.overdue:
        return Response.ESCALATION
    agent.identity.monitor.cooldown = settings.cooldown_seconds
    low = agent.identity.ic < NUDGE_BELOW
    may_nudge = low and agent.identity.monitor.detect_crisis(clock).can_emit_event
    ignored = agent.calls - trouble.answered_call >= settings.answer_calls
    expired = turn.event.call is not None and clock - trouble.clock >= settings.loop_timeout_seconds

    if trouble.nudges >= MAX_NUDGES and ignored:
        return _time_out(turn, trouble)
    if trouble.decided_call is None and may_nudge:
        return _decide(turn, trouble, turn.troubles[0])
    if expired:
        return _time_out(turn, trouble)
    if trouble.decided_call is None or trouble.loop.arm is Arm.WITHHELD or not low:
        return None
    if unconfirmed := _intervention(turn, trouble.offered):
        return unconfirmed.response
    # A finding lingers for a few calls after the agent has changed course. Only new evidence says that it has not.
    if turn.troubles[0].evidence == trouble.evidence and not ignored:
        return None
    if trouble.brief:
        return Response.BRIEF
    retry = RECOVERY[trouble.loop.cycle.last_phase] is Recovery.RETRY
    return Response.NUDGE if retry and ignored and may_nudge else None


def _decide(turn: Turn, trouble: Trouble, finding: Finding) -> Response | None:
    loop, share = trouble.loop, turn.settings.withhold_share
    if share and loop.arm is Arm.NONE:
        # A hash is as good as a coin here, and comes up the same when the log is replayed.
        coin = int.from_bytes(hashlib.blake2b(loop.cycle.cycle_id.encode(), digest_size=4).digest()) / 2**32
        loop.arm = Arm.WITHHELD if coin < share else Arm.NUDGED
    trouble.decided_call = trouble.answered_call = turn.agent.calls
    trouble.clock = turn.session.clock
    withheld, at = loop.arm is Arm.WITHHELD, after(loop, turn.event.at)
    rationale = f"IC {turn.agent.identity.ic:.2f}. {finding.evidence}"
    loop.cycle = loop.cycle.decided("withhold" if withheld else "nudge", rationale, at)
    if withheld:
        loop.cycle = loop.cycle.abandoned(at)  # It cannot close, so it stays out of the closure rate.
    turn.effects.loops.append(loop)
    return None if withheld else Response.NUDGE


def _time_out(turn: Turn, trouble: Trouble) -> Response:
    trouble.overdue = True
    if is_open(trouble.loop):
        trouble.loop.cycle = trouble.loop.cycle.timed_out(after(trouble.loop, turn.event.at))
        turn.effects.loops.append(trouble.loop)
    return Response.ESCALATION


def _offer(turn: Turn, trouble: Trouble, response: Response, findings: list[Finding]) -> None:
    session, agent, effects = turn.session, turn.agent, turn.effects
    recalls = response is Response.BRIEF
    if response is Response.ESCALATION:
        text = effects.notice = escalation(findings[0], trouble.nudges, subagent=bool(agent.id))
    elif response is Response.BRIEF:
        text = effects.context = trouble.brief
    else:
        trouble.evidence = findings[0].evidence
        text, unaided = (
            nudge(findings, session.goal_of(agent), session.digest, graph, trouble.nudges > 0)
            for graph in (turn.repository.graph, Graph())
        )
        effects.context, recalls = text, text != unaided
        trouble.nudged_on = turn.event.call.tool_use_id if turn.event.call and not turn.event.batch else ""
        agent.identity.monitor.mark_event_emitted(session.clock)
    _send(turn, trouble, response, text, findings).recalls = recalls


def _send(turn: Turn, trouble: Trouble, response: Response, text: str, findings: list[Finding]) -> Intervention:
    session = turn.session
    # A second offer keeps the id, so that a slow receipt for the first still counts, once.
    earlier = _intervention(turn, trouble.offered)
    if earlier and earlier.response is response:
        session.interventions.remove(earlier)
    else:
        trouble.offered = f"{session.id}#{session.steps}"
    trouble.offered_clock = session.clock
    return _record(
        turn, trouble.offered, response, text, [finding.kind for finding in findings], trouble.loop.cycle.cycle_id
    )


def _record(turn: Turn, name: str, response: Response, text: str, kinds: list[Kind], loop_id: str) -> Intervention:
    session, agent, effects = turn.session, turn.agent, turn.effects
    effects.intervention = Intervention(
        id=name,
        response=response,
        text=text,
        at=turn.event.at,
        call=session.calls,
        ic=agent.identity.ic,
        findings=[kind.value for kind in kinds],
        loop_id=loop_id,
        agent_id=agent.id,
        recalls=False,
    )
    session.interventions = [*session.interventions[1 - MAX_INTERVENTIONS :], effects.intervention]
    return effects.intervention


def _intervention(turn: Turn, intervention_id: str) -> Intervention | None:
    return next((sent for sent in turn.session.interventions if sent.id == intervention_id), None)
