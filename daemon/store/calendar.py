"""The time by which things may be deleted. A clock can be wrong, so a leap counts only once it has lasted."""

from msgspec import Struct

DAY = 86400
SLACK = 3600  # A leap this small is believed at once.


class Calendar(Struct):
    sure: float  # It is at least this late.
    tried: float  # And this late, if the clock was right when its trial began.
    tried_for: float = 0  # Seconds for which the daemon has run since then.

    def advance(self, running: float, wall: float) -> None:
        self.sure, self.tried = min(self.sure + running, wall), min(self.tried + running, wall)
        self.tried_for += running
        if self.tried_for >= DAY:
            self.sure, self.tried, self.tried_for = self.tried, wall, 0

    def believed(self, wall: float) -> float:
        return min(wall, self.sure + SLACK)
