"""The times that a wrong wall clock must not upset: when things may be deleted, and the order of sessions."""

from context_graph.daemon.engine.records import Request
from context_graph.daemon.service.clock import Clock
from context_graph.daemon.store import Store, schema
from context_graph.daemon.store.calendar import Calendar

_INSTANT = 0.001  # The finest step in the index of times.


class Dates:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._calendar, self._counted_to = Calendar(0, 0), clock.steady()
        self._newest = 0.0

    def load(self, store: Store) -> None:
        self._newest = next((each.listed_at for each in store.summaries() if not each.learned), 0.0)
        wall = self._clock.wall()
        self._calendar = store.read_or_report(schema.CALENDAR) or Calendar(min(self._newest or wall, wall), wall)

    def save(self, store: Store) -> None:
        """Only beside other changes, so that an idle daemon leaves the disk alone."""
        if store.database.has_staged or store.is_unsynced:
            self.believed()
            store.write(schema.CALENDAR, self._calendar)

    def believed(self) -> float:
        """The time, for whatever deletes by age."""
        wall, steady = self._clock.wall(), self._clock.steady()
        self._calendar.advance(steady - self._counted_to, wall)
        self._counted_to = steady
        return self._calendar.believed(wall)

    def put_in_order(self, request: Request) -> None:
        """The session that was heard last is the latest, whatever the clock says."""
        if not request.listed_at and request.event.at < self._newest:
            request.listed_at = self._newest + _INSTANT
        self._newest = max(self._newest, request.listed_at, request.event.at)
