"""Reading the spool, in the order in which hooks wrote to it. This is the daemon's side."""

import os
import re
import time
from dataclasses import dataclass
from itertools import accumulate

from context_graph.shm import spool
from context_graph.shm.home import Home

TICKET = r"[0-9a-f]{8}-[0-9a-f]{16}-[0-9a-f]{8}-[0-9a-f]{10}-[0-9a-f]{9}"
DRAFT_PATIENCE = 60
NANOSECOND_DIGITS = 19


class MalformedError(Exception):
    pass


class NewerError(Exception):
    """Hooks of a later release wrote this entry. It stays in the spool for a daemon that can read it."""


@dataclass(slots=True)
class Entry:
    ticket: str
    fields: dict[str, str]
    payload: bytes

    @property
    def at(self) -> float:
        return int(self.fields["wall"]) / 1e9


class Inbox:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._boot = spool.boot()
        self._is_ticket = re.compile(TICKET).fullmatch

    def tickets(self) -> list[str]:
        began = time.monotonic_ns()
        names = [name for name in self._names() if self._is_ticket(name)]
        if not names:
            return []
        if len(names) == 1 and _written(names[0]) <= began:
            return names
        ended = time.monotonic_ns()
        current: list[str] = []
        earlier: dict[str, list[str]] = {}
        for name in sorted(names):
            if name[:8] != self._boot or _written(name) > ended:
                earlier.setdefault(name[:8], []).append(name)
            # A listing can show an entry that was made while it ran and miss the one before. Leave both for the next.
            elif _written(name) <= began:
                current.append(name)
        boots = sorted(earlier.values(), key=lambda tickets: -spool.age_and_size(tickets[0], 0)[0])
        return [ticket for tickets in boots for ticket in tickets] + current

    def written_between(self, most: float, least: float) -> list[str]:
        """The entries of this boot whose age, in seconds, lies between the two."""
        now = time.monotonic_ns()
        first, last = (f"{self._boot}-{max(now - int(age * 1e9), 0):016x}" for age in (most, least))
        return sorted(name for name in self._names() if first <= name <= last and self._is_ticket(name))

    def read(self, ticket: str) -> Entry:
        descriptor = os.open(f"{self._home.spool}/{ticket}", os.O_RDONLY)
        try:
            data = os.read(descriptor, os.fstat(descriptor).st_size)
        finally:
            os.close(descriptor)
        first = data[:256].partition(b"\n")[0]
        version = first.removeprefix(spool.MAGIC)
        if version == first or not version.isdigit() or len(version) > 9:
            raise MalformedError("it does not start with a spool header")
        if int(version) > spool.SPOOL_VERSION:
            raise NewerError(f"spool version {int(version)}")
        end = data.find(b"\0\0", len(first))
        header, ended, payload = data[len(first) + 1 : max(end, 0)], end >= 0, data[end + 2 :]
        fields = dict([field.partition("=")[::2] for field in header.decode("utf-8", "replace").split("\0")])
        if not (ended and _is_time(fields.get("wall", "")) and _is_time(fields.get("deadline", "0"))):
            raise MalformedError("its header is cut short or damaged")
        return Entry(ticket, fields, payload)

    def is_awaited(self, entry: Entry) -> bool:
        """Whether the hook that wrote this is still waiting for a reply."""
        deadline = int(entry.fields.get("deadline", 0))
        return entry.ticket[:8] == self._boot and _written(entry.ticket) <= time.monotonic_ns() < deadline

    def remove(self, ticket: str) -> None:
        try:
            os.unlink(f"{self._home.spool}/{ticket}")
        except FileNotFoundError:
            pass

    def drop_excess(self, tickets: list[str]) -> list[str]:
        """Drop those that come after the spool's limits are reached, and return them."""
        sizes = accumulate(spool.age_and_size(ticket, 0)[1] for ticket in tickets[: spool.MAX_ENTRIES])
        excess = tickets[sum(size <= spool.MAX_BYTES for size in sizes) :]
        for ticket in excess:
            self._drop(ticket)
        return excess

    def sweep(self, now: float) -> None:
        """Remove expired entries, which count as dropped, and the drafts of hooks that were killed."""
        for name in self._names():
            if self._is_ticket(name.removeprefix(".")):
                age, _ = spool.age_and_size(name, now)
                if age > (DRAFT_PATIENCE if name.startswith(".") else spool.MAX_AGE):
                    self._drop(name)

    def _drop(self, name: str) -> None:
        self.remove(name)
        spool.count_drop(self._home)

    def _names(self) -> list[str]:
        try:
            with os.scandir(self._home.spool) as entries:
                return [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
        except FileNotFoundError:
            return []


def _is_time(text: str) -> bool:
    return text.isdecimal() and len(text) <= NANOSECOND_DIGITS


def _written(ticket: str) -> int:
    return int(ticket[9:25], 16)
