"""Running a dream that a step asked for. The caller picks the moment, so that no hook waits for one."""

from context_graph.daemon.engine.records import Dream, DreamRequest
from context_graph.daemon.engine.state import MAIN, Session, World
from context_graph.daemon.findings.drift.lexicon import learn
from context_graph.daemon.memory.dreams import Phase, dream
from context_graph.daemon.messages.briefs import brief


def run_dream(
    world: World, session: Session, request: DreamRequest, now: float, believed: float | None = None
) -> Dream:
    """Links fade by the time that is `believed`, if that is another."""
    repository = world.repository(session.repository)
    agent = session.agents.get(request.agent_id, session.main)
    troubles = [finding for finding in agent.findings if finding.is_trouble]
    failure = next((finding.failure for finding in troubles if finding.failure), None)
    result = dream(
        session.digest, repository.graph, request.phase, now if believed is None else believed, session.id, failure
    )
    if request.phase is not Phase.REM:
        learn(world.project(session.project).lexicon, session.main.watch.goal)
        session.dreaming.step = session.steps
    session.dreaming.count += 1

    # The digest is the main agent's. It would hand a subagent a goal that is not its own.
    if (
        request.trigger == "crisis"
        and agent.id == request.agent_id == MAIN
        and agent.trouble
        and not agent.trouble.briefed
    ):
        agent.trouble.brief = brief(session.digest, repository.graph, "crisis", repository.standing)
    return Dream(
        session_id=session.id,
        at=now,
        trigger=request.trigger,
        rationale=request.rationale,
        phase=request.phase,
        changes=result.changes,
        recalled=result.recalled,
        findings=[finding.kind.value for finding in troubles],
    )
