"""The daemon's two times, in one object so that a test can move them."""

import time


class Clock:
    def wall(self) -> float:
        """For records. It can step either way."""
        return time.time()

    def steady(self) -> float:
        """For timers. It stands still while the machine sleeps."""
        return time.monotonic()

    def patience(self, seconds: float) -> float | None:
        """The timeout for a wait that may take this long. A clock that stands still has none."""
        return seconds
