"""Playing recorded payloads through the engine, as the daemon would under a default install."""

from collections.abc import Iterator
from typing import Any

from context_graph.daemon.clients._known import client_named
from context_graph.daemon.commands._secret_arguments import Redactor
from context_graph.daemon.engine._receipts import confirm
from context_graph.daemon.engine.dreaming import run_dream
from context_graph.daemon.engine.records import Dream, Effects, Loop, Moment, Receipt, Request
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import MemoryWorld, Session
from context_graph.daemon.engine.step import moment_of, step
from context_graph.daemon.events._event import Event
from context_graph.daemon.service._ingest import Arrival, Ingest

DEFAULT_GAP = 5.0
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
        self._redact = redact or Redactor()
        self._at = 0.0
        self._ingest = Ingest()

    def afresh(self) -> "Playback":
        return Playback(self.settings, self._redact)

    def standing(self, event: Event) -> Moment:
        """The numbers as they stand, for an event that the engine ignores."""
        session = self.world.session(event.session_id) or Session(event.session_id)
        return moment_of(session, session.agents.get(event.agent_id, session.main), event)

    def play(self, payload: dict[str, Any]) -> Iterator[tuple[Event, Effects]]:
        """Each event of the payload with its effects. Interventions are delivered, and dreams run at once."""
        self._at = time_of(payload, self._at)
        arrival = Arrival(client_named(payload.get("client", "")), payload, self._at, attended=True)
        for request in self._ingest.requests(self.world, arrival, self._redact):
            yield request.event, self._step(request)

    def take(self, event: Event) -> Effects:
        return self._step(Request(event))

    def _step(self, request: Request) -> Effects:
        event, effects = request.event, step(self.world, request, self.settings)
        session = self.world.session(event.session_id)
        if session and (sent := effects.intervention):
            confirm(session, Receipt(session.id, sent.agent_id, sent.id))
        self.loops.update((loop.cycle.cycle_id, loop) for loop in effects.loops)
        while session and session.dreams_due:
            self.dreams.append(run_dream(self.world, session, session.dreams_due.pop(0), event.at))
        return effects
