"""A session as the fronts show it. `cgctl`, the MCP server and the hooks all draw on these."""

from typing import Any

from msgspec import Struct

from context_graph.daemon.engine.headline import headline
from context_graph.daemon.engine.state import MAIN, Agent, Session
from context_graph.daemon.findings.facets import FACETS
from context_graph.daemon.findings.reading import Measure
from context_graph.daemon.identity import classify_ic, classify_johari, classify_sync, is_ic_crisis
from context_graph.daemon.ledger.ledger import Run
from context_graph.daemon.text.quoting import clip

GOAL_LENGTH, REQUEST_LENGTH, MAX_REQUESTS = 300, 160, 3


class AgentSummary(Struct):
    agent_id: str
    ic: float
    status: str
    calls: int
    findings: list[str]


class CheckSummary(Struct):
    command: str
    at: float
    error: str  # Empty if it passed.


class Summary(Struct):
    """What is known of a session without loading it."""

    session_id: str
    project: str = ""
    repository: str = ""
    ic: float = 1.0
    r: float = 1.0
    status: str = "Healthy"
    state: str = "Conscious"
    calls: int = 0
    goal: str = ""  # Empty unless it is sure.
    requests: list[str] = []
    findings: list[str] = []
    escalated: bool = False  # A finding has outlived the nudges, and needs the human.
    muted: list[str] = []
    nudges: int = 0
    dreams: int = 0
    started: float = 0
    last_at: float = 0
    responded_at: float = 0
    ended: str = ""
    previous_session_id: str | None = None
    cross_session_ic: float = 1.0
    subagents: list[AgentSummary] = []
    trend: list[float] = []
    events: int = 0
    undreamt: bool = False
    client_pid: int = 0
    transcript_path: str = ""
    learned: bool = False
    listed_at: float = 0  # Sessions are in this order. It is `last_at`, unless the clock has stepped back.
    unchecked: list[str] = []  # The files edited since a check last passed, the latest first.
    last_passed: CheckSummary | None = None
    last_check: CheckSummary | None = None
    client: str = ""
    headline: str = ""
    stops: int = 0
    hints: int = 0
    injected: int = 0

    def __post_init__(self) -> None:
        self.listed_at = max(self.listed_at, self.last_at)


def summarise(session: Session) -> Summary:
    identity, agents = session.main.identity, session.agents.values()
    return Summary(
        session_id=session.id,
        project=session.project,
        repository=session.repository,
        ic=identity.ic,
        r=identity.r,
        status=identity.status.value,
        state=identity.state.value,
        calls=session.calls,
        goal=session.digest.goal[:GOAL_LENGTH],
        requests=latest_requests(session),
        findings=session.main.kinds_and_stops,
        escalated=any(agent.trouble and (agent.trouble.overdue or agent.trouble.escalated) for agent in agents),
        muted=session.muted,
        nudges=session.said.nudges,
        dreams=session.dreaming.count,
        started=session.started,
        last_at=session.last_at,
        responded_at=session.responded_at,
        ended=session.ended,
        previous_session_id=session.previous_session_id,
        cross_session_ic=session.cross_session_ic,
        subagents=[
            AgentSummary(agent.id, agent.identity.ic, agent.identity.status.value, agent.calls, agent.kinds_and_stops)
            for agent in agents
            if agent.id != MAIN
        ],
        trend=session.trend,
        events=session.steps,
        undreamt=session.steps > session.dreaming.step,
        client_pid=session.client_pid,
        transcript_path=session.transcript_path,
        learned=session.learned,
        unchecked=session.ledger.unchecked[::-1],
        last_passed=_check(session.ledger.last_passed),
        last_check=_check(session.ledger.last_check),
        listed_at=session.listed_at,
        client=session.client,
        headline=headline(session),
        stops=session.said.stops,
        hints=session.said.hints,
        injected=session.said.injected,
    )


def latest_requests(session: Session) -> list[str]:
    return [clip(prompt.text, REQUEST_LENGTH) for prompt in session.digest.conversation.requests[-MAX_REQUESTS:]]


def _check(run: Run | None) -> CheckSummary | None:
    return CheckSummary(run.command, run.at, run.error) if run else None


def explain(session: Session, agent: Agent) -> dict[str, Any]:
    """Every number of one agent, with the evidence behind it."""
    identity, johari = agent.identity, classify_johari(agent.entropy, agent.coherence)
    measures = agent.reading.measures if agent.reading else [Measure()] * len(FACETS)
    return {
        "agent_id": agent.id,
        "goal": session.goal_of(agent),
        "requests": [] if agent.id else latest_requests(session),
        "calls": agent.calls,
        "ic": identity.ic,
        "status": identity.status.value,
        "classification": classify_ic(identity.ic),
        "is_crisis": is_ic_crisis(identity.ic),
        "r": identity.r,
        "synchronization": classify_sync(identity.r),
        "phases": identity.phases,
        "coupling": identity.coupling,
        "strain": agent.reading.strain if agent.reading else 0.0,
        "state": identity.state.value,
        "consciousness": identity.consciousness,
        "reflection": identity.reflection,
        "differentiation": identity.differentiation,
        "entropy": agent.entropy,
        "coherence": agent.coherence,
        "quadrant": str(johari.quadrant),
        "guidance": johari.guidance,
        "purpose_vector": identity.vector,
        "facets": [
            {"name": facet.name, "value": measure.value, "explanation": facet.explanation, "evidence": measure.evidence}
            for facet, measure in zip(FACETS, measures, strict=True)
        ],
        "findings": [{"kind": finding.kind.value, "evidence": finding.evidence} for finding in agent.findings],
        "loop": agent.trouble.loop if agent.trouble else None,
    }


def facet_legend() -> list[dict[str, str]]:
    return [{"name": facet.name, "explanation": facet.explanation} for facet in FACETS]
