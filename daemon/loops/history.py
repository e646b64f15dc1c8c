"""Cycles in bounded memory: the newest are kept whole, and older ones are folded into tallies.

Dropping old cycles would make a busy component's frequency read too low. A tally covers at most 1/32 of its own age,
so any window is cut to within about 3% of its length, and the number of tallies grows only with the logarithm of time.
The owner of a history does the locking.
"""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from .cycle import FeedbackLoopCycle, Outcome
from .metrics import Tally

_TALLIES_PER_AGE = 32
_SHORTEST_AGE = 0.1  # Seconds.


class Entry(NamedTuple):
    cycle: FeedbackLoopCycle
    weight: int  # How many loops this one stands for under sampling.


class CycleLog:
    def __init__(self, capacity: int) -> None:
        if capacity < 1:
            raise ValueError(f"capacity must be at least 1, not {capacity}")
        self.capacity = capacity
        self.open: dict[str, Entry] = {}
        self.ended: dict[str, Entry] = {}
        self._tallies: dict[tuple[int, int], Tally] = {}

    def __iter__(self) -> Iterator[Entry]:
        yield from self.ended.values()
        yield from self.open.values()

    def get(self, key: str) -> Entry | None:
        return self.open.get(key) or self.ended.get(key)

    def put(self, key: str, entry: Entry, now: datetime) -> None:
        is_open = entry.cycle.outcome is Outcome.OPEN
        home, other = (self.open, self.ended) if is_open else (self.ended, self.open)
        other.pop(key, None)
        home[key] = entry
        # The slack lets one sort pay for many insertions.
        if len(home) > self.capacity * 1.25:
            self._fold(home, now.timestamp())

    def tally(self, window: timedelta, now: datetime) -> Tally:
        """Count the cycles that ended, or last moved, within `window` of `now`."""
        total = Tally()
        for cycle, weight in self:
            if now - cycle.last_time <= window:
                total.add(cycle, weight)
        since = now.timestamp() - window.total_seconds()
        for old in self._tallies.values():
            if old.first >= since:
                total.absorb(old)
            elif old.last > since:
                total.absorb(old, (old.last - since) / (old.last - old.first))
        return total

    def _fold(self, entries: dict[str, Entry], now: float) -> None:
        tallies: dict[tuple[int, int], Tally] = {}
        for old in self._tallies.values():
            kept = tallies.setdefault(_slot(old.last, now), old)
            if kept is not old:
                kept.absorb(old, coarse=True)
        for key in sorted(entries, key=lambda key: entries[key].cycle.last_time)[: -self.capacity]:
            cycle, weight = entries.pop(key)
            slot = _slot(cycle.last_time.timestamp(), now)
            if slot not in tallies:
                tallies[slot] = Tally()
            tallies[slot].add(cycle, weight, coarse=True)
        self._tallies = tallies


def _slot(at: float, now: float) -> tuple[int, int]:
    """Slots are aligned powers of two wide, so that each fits inside one slot of any later age."""
    power = math.floor(math.log2(max(abs(now - at), _SHORTEST_AGE) / _TALLIES_PER_AGE))
    return power, math.floor(at / 2.0**power)
