"""Each agent as a component of the loop monitor. The engine decides its loops, and this mirrors them."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from context_graph.daemon.engine.records import Loop
from context_graph.daemon.engine.state import Agent, Session
from context_graph.daemon.loops import ConsciousnessMonitor, DefaultLoopDetector, LifecycleState
from context_graph.daemon.service.clock import Clock

# An agent sets its own pace, so this only says how far back its health looks: ten of these.
INTERVAL = timedelta(minutes=3)
QUIET_SECONDS = 25
SETTLING_CALLS = 3
LOOPS_AN_AGENT = 50
LOOPS_IN_ALL = 3000  # Older ones are kept as counts.


class Components:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._monitor = ConsciousnessMonitor(clock=self._now, capacity=LOOPS_IN_ALL)
        self._agents: dict[str, dict[str, DefaultLoopDetector]] = {}
        self._awake: dict[DefaultLoopDetector, float] = {}  # When each last looked, the earliest first.

    @property
    def monitor(self) -> ConsciousnessMonitor:
        """An agent that has gone quiet is waiting for its user, a build or a subagent. That is no fault."""
        since = self._clock.wall() - QUIET_SECONDS
        for detector in list(takewhile(lambda each: self._awake[each] < since, self._awake)):
            del self._awake[detector]
            detector.mark_idle()
        return self._monitor

    def follow(self, session: Session, agent_id: str, looked: bool) -> None:
        """Bring a session's components into line with its agents. `looked` says that one has just been scored."""
        known = self._agents.setdefault(session.id, {})
        for gone in [name for name in known if name not in session.agents or session.ended]:
            self._terminate(known.pop(gone))
        agent = session.agents.get(agent_id)
        if session.ended or agent is None:
            if not known:
                del self._agents[session.id]
            return
        if agent_id not in known:
            known[agent_id] = self._monitor.add(self._conceive(session.component(agent)))
        detector, state = known[agent_id], _lifecycle(session, agent)
        if detector.state is not state:
            detector.transition_to(state)
        self._awake.pop(detector, None)
        if looked:
            detector.heartbeat()
            self._awake[detector] = self._clock.wall()
        else:
            detector.mark_idle()

    def record(self, loops: Iterable[Loop]) -> None:
        for loop in loops:
            self._monitor.record(loop.cycle)

    def mark_comatose(self, session_id: str, reason: str) -> None:
        for detector in self._agents.get(session_id, {}).values():
            self._awake.pop(detector, None)
            detector.mark_comatose(reason)

    def _conceive(self, name: str) -> DefaultLoopDetector:
        return DefaultLoopDetector(
            name,
            expected_interval=INTERVAL,
            state=LifecycleState.CONCEPTION,
            owner_times_out=True,
            capacity=LOOPS_AN_AGENT,
            clock=self._now,
        )

    def _terminate(self, detector: DefaultLoopDetector) -> None:
        self._awake.pop(detector, None)
        detector.transition_to(LifecycleState.TERMINATED)
        self._monitor.remove(detector.component)

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._clock.wall(), UTC)


def _lifecycle(session: Session, agent: Agent) -> LifecycleState:
    if agent.calls:
        return LifecycleState.ACTIVE if agent.calls > SETTLING_CALLS else LifecycleState.SPECIALIZING
    return (
        LifecycleState.CONFIGURING
        if agent.goal or (not agent.id and session.digest.request)
        else LifecycleState.CONCEPTION
    )
