"""The daemon's two times, in one object so that a test can move them."""

import time


class Clock:
    def wall(self) -> float:
        """For records. It can step either way."""
        return time.time()

    def steady(self) -> float:
        """For timers. It stands still while the machine sleeps."""
        return time.monotonic()
