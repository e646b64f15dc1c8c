"""A set of terms in a fixed number of bytes, which forgets old ones as new ones arrive.

A term's checksum picks a slot and a one-byte mark. A later term may take the slot over, and one unknown term in
255 or fewer passes for a known one. A real set of a long session's terms would take megabytes.
"""

from collections.abc import Iterable
from zlib import crc32

from msgspec import Struct, field

SLOTS = 32_749  # A prime, so that slot and mark are independent.


class Marks(Struct):
    slots: bytearray = field(default_factory=lambda: bytearray(1))  # Until the first term, since many never get one.
    size: int = SLOTS

    def add(self, terms: Iterable[str]) -> None:
        self._mark(map(str.encode, terms))

    def add_joined(self, terms: str) -> None:
        """The same for terms that are joined by spaces, and quicker."""
        self._mark(terms.encode().split())

    def _mark(self, terms: Iterable[bytes]) -> None:
        if len(self.slots) == 1:
            self.slots = bytearray(self.size)
        slots, size = self.slots, len(self.slots)
        for checksum in map(crc32, terms):
            slots[checksum % size] = checksum >> 24 or 1

    def missing(self, terms: Iterable[str]) -> list[str]:
        slots, size = self.slots, len(self.slots)
        return [term for term in terms if slots[(checksum := crc32(term.encode())) % size] != (checksum >> 24 or 1)]
