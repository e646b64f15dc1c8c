"""A hook's word that it printed an intervention. It is no event: it moves no clock and takes no step."""

from context_graph.daemon.engine.records import Effects, Receipt, Response
from context_graph.daemon.engine.state import Session


def confirm(session: Session, receipt: Receipt) -> Effects:
    """The same receipt again changes nothing."""
    sent = next((each for each in session.said.interventions if each.id == receipt.intervention_id), None)
    if sent is None or sent.delivered:
        return Effects()
    for each in session.said.interventions:
        each.delivered |= each.id == sent.id  # What came in one reply has one id.
    effects = Effects(confirmed=sent.response)
    session.said.nudges += sent.response is Response.NUDGE
    agent = session.agents.get(receipt.agent_id, session.main)
    session.said.hints += sent.response is Response.HINT
    session.said.stops += sent.response is Response.STOP
    for stop in agent.stops if sent.response is Response.STOP else ():
        if stop.loop.cycle.cycle_id == sent.loop_id:
            stop.loop.nudges += 1
            effects.loops.append(stop.loop)
    trouble, complaint = agent.trouble, session.complaint
    if complaint and complaint.trouble.loop.cycle.cycle_id == sent.loop_id:
        trouble, complaint.due = complaint.trouble, ""
    if trouble is None or trouble.loop.cycle.cycle_id != sent.loop_id:
        return effects
    trouble.offered = ""
    if sent.response is Response.ESCALATION:
        trouble.escalated = True
    elif sent.response is Response.BRIEF:
        trouble.brief, trouble.briefed = "", True
    else:
        trouble.nudges += 1
        trouble.loop.nudges += 1
        trouble.answered_call = agent.calls
        effects.loops.append(trouble.loop)
    return effects
