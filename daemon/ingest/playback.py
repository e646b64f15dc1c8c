"""Playing recorded payloads through the engine, as the daemon would under a default install."""

from collections.abc import Iterator, Sequence
from typing import Any

from context_graph.daemon.calls.record import summary_of
from context_graph.daemon.clients.known import client_named
from context_graph.daemon.engine.context import Outside
from context_graph.daemon.engine.dreaming import run_dream
from context_graph.daemon.engine.guard import Case, judge
from context_graph.daemon.engine.receipts import confirm
from context_graph.daemon.engine.records import Dream, Effects, Loop, Moment, Receipt, Request
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import MemoryWorld, Session
from context_graph.daemon.engine.step import moment_of, step
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.ingest.ingest import RECENT, Arrival, Ingest
from context_graph.daemon.rules.guard_state import note_stop
from context_graph.daemon.rules.rule import Rule, with_reminders
from context_graph.daemon.rules.verdict import Ruling, Verdict
from context_graph.daemon.secrets.redactor import Redactor

DEFAULT_GAP = 5.0
WINDING_UP = 10.0  # A session that hands its plan to a new one writes its last records as that one starts.
MAX_ANNOUNCED = 64
LAST_SECOND = 253_402_300_000  # The end of the year 9999, where dates end.


def time_of(payload: dict[str, Any], before: float) -> float:
    """A payload's `ts_ms`, else five seconds after the event before."""
    stamp = payload.get("ts_ms")
    if isinstance(stamp, int | float) and 0 <= stamp < LAST_SECOND * 1000:
        return stamp / 1000
    return min(before + DEFAULT_GAP, LAST_SECOND)


class Playback:
    def __init__(self, settings: Settings | None = None, redact: Redactor | None = None) -> None:
        self.world = MemoryWorld()
        self.settings = settings or Settings()
        self.loops: dict[str, Loop] = {}
        self.dreams: list[Dream] = []
        self.files: set[str] = set()  # Those that were played along with another.
        self.written: Sequence[Rule] = ()  # The rules of the project's files.
        self.pins: Sequence[str] = ()
        self.audited = False  # As in `Request`.
        self.verdict: Verdict | None = None  # The guard's, on the event that was played last.
        self._announced: dict[tuple[str, str, Proposal], Verdict | None] = {}
        self.redact = redact or Redactor()
        self._at = 0.0
        self._over: dict[str, float] = {}  # The sessions of the recordings played so far, and when each was last heard.
        self._ingest = Ingest()
        self._outside = Outside(lambda _: list(self.written), lambda _: with_reminders(self.written), self._live_in)

    def afresh(self) -> "Playback":
        fresh = Playback(self.settings, self.redact)
        fresh.written, fresh.pins = self.written, self.pins
        return fresh

    def end_recording(self) -> None:
        """A recording holds all of its sessions, whether or not it says that they ended."""
        self._over = {name: session.last_at for name, session in self.world.sessions.items()}

    def let_go(self) -> None:
        """Of the sessions so far, which a long run of files has no room for. Their repositories stay."""
        old, self.world = self.world, MemoryWorld()
        self.world.repositories = old.repositories
        self.loops, self.dreams, self._ingest = {}, [], Ingest()

    def standing(self, event: Event) -> Moment:
        """The numbers as they stand, for an event that the engine ignores."""
        session = self.world.session(event.session_id) or Session(event.session_id)
        return moment_of(session, session.agents.get(event.agent_id, session.main), event)

    def play(self, payload: dict[str, Any]) -> Iterator[tuple[Event, Effects]]:
        """Each event of the payload with its effects. Interventions are delivered, and dreams run at once."""
        self._at = time_of(payload, self._at)
        arrival = Arrival(client_named(payload.get("client", "")), payload, self._at, attended=True)
        arrival.late = arrival.audited = self.audited
        for request in self._ingest.requests(self.world, arrival, self.redact):
            if self.pins:
                self.world.repository(request.repository or request.event.project).pins = list(self.pins)
            self.verdict = self._judge(request, arrival)
            yield request.event, self._step(request)

    def _judge(self, request: Request, arrival: Arrival) -> Verdict | None:
        """A call is judged once: when it is proposed, or else when it is reported."""
        event, client = request.event, arrival.client
        if not event.call and event.name != Occasion.PROPOSAL:
            return None
        payload = client.entry(arrival.payload, event.call.tool_use_id) if event.call else arrival.payload
        if not (proposal := client.proposal(payload, event.project)):
            return None
        call = (event.session_id, event.agent_id, proposal)
        if event.call and call in self._announced:
            return self._announced.pop(call)
        session = self.world.session(event.session_id) or Session(event.session_id, event.project, request.repository)
        verdict = judge(self.world, session, Case(proposal, event.agent_id, self.written), self.settings)
        if not event.call:
            self._announced = {**dict(list(self._announced.items())[-MAX_ANNOUNCED:]), call: verdict}
            if verdict and verdict.is_told:
                request.verdict, event.source = verdict, summary_of(proposal, self.redact)
        elif verdict and verdict.ruling is Ruling.STOPPED:
            note_stop(session.guard, verdict.call)  # It ran all the same, so there is no loop to follow.
        return verdict

    def take(self, event: Event) -> Effects:
        return self._step(Request(event))

    def _live_in(self, project: str, now: float) -> list[str]:
        running = (each for each in self.world.sessions.values() if each.project == project and not each.ended)
        return [each.id for each in sorted(running, key=lambda each: -each.last_at) if self._is_live(each, now)]

    def _is_live(self, session: Session, now: float) -> bool:
        is_over = self._over.get(session.id) == session.last_at
        return session.started <= now < session.last_at + (-WINDING_UP if is_over else RECENT)

    def _step(self, request: Request) -> Effects:
        event, effects = request.event, step(self.world, request, self.settings, outside=self._outside)
        session = self.world.session(event.session_id)
        if session and (sent := effects.intervention):
            confirm(session, Receipt(session.id, sent.agent_id, sent.id))
        self.loops.update((loop.cycle.cycle_id, loop) for loop in effects.loops)
        while session and session.dreaming.due:
            self.dreams.append(run_dream(self.world, session, session.dreaming.due.pop(0), event.at))
        return effects
