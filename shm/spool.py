"""Writing to the spool, where a hook leaves its stdin, unparsed, for the daemon.

An entry appears by rename, so it is whole or absent. Its name is the ticket under which the reply comes:
boot, monotonic time, pid, wall time and size. Entries sort by the first two, which no change of the clock upsets,
and the last two let a hook enforce the limits from a listing alone.
"""

import posix
import time

from context_graph.shm import VERSION
from context_graph.shm.home import Home, ensure_private

SPOOL_VERSION = 1
MAGIC = b"context-graph spool "

MAX_PAYLOAD = 32 << 20
MAX_ENTRIES = 20_000
MAX_BYTES = 256 << 20
MAX_AGE = 7 * 86400
EXPIRIES_A_CALL = 200


class RefusedError(Exception):
    """A limit stands in the way. The message names it."""


def write(home: Home, fields: dict[str, str], payload: bytes, attended: bool = True) -> str:
    """Spool one entry and return its ticket. With no daemon attending, the hook keeps the spool within its limits."""
    if len(payload) > MAX_PAYLOAD:
        raise RefusedError(f"the payload is over the limit of {MAX_PAYLOAD >> 20} MB")
    ensure_private(home.state)
    ensure_private(home.spool)
    if not attended:
        _make_room(home, len(payload))
    wall = time.time_ns()
    header = "".join(f"{name}={value}\0" for name, value in {"release": VERSION, "wall": wall, **fields}.items())
    data = MAGIC + f"{SPOOL_VERSION}\n{header}\0".encode("utf-8", "surrogateescape") + payload
    ticket = f"{boot()}-{time.monotonic_ns():016x}-{posix.getpid():08x}-{wall // 10**9:010x}-{len(data):09x}"
    draft = f"{home.spool}/.{ticket}"
    fd = posix.open(draft, posix.O_WRONLY | posix.O_CREAT | posix.O_EXCL, 0o600)
    try:
        write_all(fd, data)
        posix.rename(draft, f"{home.spool}/{ticket}")
    except OSError:
        posix.unlink(draft)
        raise
    finally:
        posix.close(fd)
    return ticket


def write_all(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[posix.write(fd, rest) :]


def boot() -> str:
    try:
        fd = posix.open("/proc/sys/kernel/random/boot_id", posix.O_RDONLY)
    except OSError:
        return "00000000"
    try:
        return posix.read(fd, 8).decode()
    finally:
        posix.close(fd)


def age_and_size(ticket: str, now: float) -> tuple[float, int]:
    return now - int(ticket[-20:-10], 16), int(ticket[-9:], 16)


def count_drop(home: Home) -> None:
    count(home, home.dropped)


def count(home: Home, file: str) -> None:
    """The size of the file is the count, because a file can grow by a hole even on a full disk."""
    try:
        ensure_private(home.state)
        fd = posix.open(file, posix.O_WRONLY | posix.O_CREAT | posix.O_APPEND, 0o600)
        try:
            posix.write(fd, b"\0")
        except OSError:
            posix.ftruncate(fd, posix.fstat(fd).st_size + 1)
        finally:
            posix.close(fd)
    except Exception:  # Nowhere to count it.
        pass


def _make_room(home: Home, needed: int) -> None:
    now, entries, expired = time.time(), 0, 0
    for name in posix.listdir(home.spool):
        try:
            age, size = age_and_size(name, now)
            if age > MAX_AGE and expired < EXPIRIES_A_CALL:
                expired += 1
                posix.unlink(f"{home.spool}/{name}")
                count_drop(home)
            else:
                entries, needed = entries + 1, needed + size
        except (ValueError, FileNotFoundError):  # Not ours, or another hook expired it first.
            continue
    if entries >= MAX_ENTRIES or needed > MAX_BYTES:
        limit = f"{MAX_ENTRIES:,} events or {MAX_BYTES >> 20} MB"
        raise RefusedError(f"the spool is full ({limit}) because the daemon is not taking events; run `cgctl doctor`")
