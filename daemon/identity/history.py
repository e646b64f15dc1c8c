"""The latest purpose vectors, in a float32 ring that grows only as it is used."""

from array import array
from collections.abc import Sequence

from context_graph.daemon.identity.vectors import KURAMOTO_N

MAX_HISTORY_LEN = 1000


class VectorRing:
    __slots__ = ("_oldest", "_values")

    def __init__(self) -> None:
        self._values = array("f")
        self._oldest = 0  # Where the oldest vector starts. It moves once the ring is full.

    def __len__(self) -> int:
        return len(self._values) // KURAMOTO_N

    def append(self, vector: Sequence[float]) -> None:
        row = array("f", vector)
        if len(self) < MAX_HISTORY_LEN:
            self._values.extend(row)
        else:
            self._values[self._oldest : self._oldest + KURAMOTO_N] = row
            self._oldest = (self._oldest + KURAMOTO_N) % len(self._values)

    def last(self, count: int) -> list[list[float]]:
        """Up to `count` of the newest vectors, oldest first."""
        ordered = self._values[self._oldest :] + self._values[: self._oldest]
        start = max(0, len(self) - count) * KURAMOTO_N
        return [ordered[at : at + KURAMOTO_N].tolist() for at in range(start, len(ordered), KURAMOTO_N)]
