"""Where everything lies in the segment.

A cell is a seqlock with two buffers: a sequence number, then the buffer for even numbers and the one for odd.
A buffer is a checksum, a length and a payload. A table is a directory of 8-byte keys, then a cell for each.
Integers are unsigned, 64-bit and little-endian. Sequence 0 means empty, and a payload starts with its key again.

The header holds `PID HEARTBEAT FLAGS` in decimal. A slot, under a session id or a project, holds `STATE R IC STATUS`.
A reply, under its ticket, holds exit code, receipt, stderr and stdout, with a null byte between them.
"""

from context_graph.shm.home import hash_of

MAGIC = b"CGRAPH\0\0"
SEGMENT_VERSION = 1
PREAMBLE = MAGIC + SEGMENT_VERSION.to_bytes(8, "little")

WORD = 8
BUFFER_HEAD = 2 * WORD

# The daemon beats once a second. Values older than this are unknown.
STALE_NS = 3_000_000_000

TAKING = 1  # The daemon is taking events from the spool.
BRIEF_TO_MODEL = 2
GUARDING = 4  # It judges calls, even if it takes no events.

# A session's second slot is under its id and this. It holds one of two marks, and then the status line's plain words.
NOTE = "/note"
GUARDED, FREE = b"!", b"-"


class Cell:
    def __init__(self, offset: int, capacity: int) -> None:
        self.offset = offset
        self.capacity = capacity
        self.size = WORD + 2 * (BUFFER_HEAD + capacity)

    def buffer(self, sequence: int) -> int:
        return self.offset + WORD + sequence % 2 * (BUFFER_HEAD + self.capacity)


class Table:
    def __init__(self, offset: int, count: int, capacity: int) -> None:
        self.offset = offset
        self.count = count
        self.capacity = capacity
        self.stride = Cell(0, capacity).size
        self.end = offset + count * (WORD + self.stride)

    def cell(self, index: int) -> Cell:
        return Cell(self.offset + self.count * WORD + index * self.stride, self.capacity)


HEADER = Cell(len(PREAMBLE), 64)
SLOTS = Table(256, 1024, 256)
REPLIES = Table(SLOTS.end, 128, 16384)
SIZE = REPLIES.end


def checksum(sequence: int, payload: bytes) -> bytes:
    """Python has no memory fences, so a reader trusts this and not the order of the writer's stores."""
    return hash_of(sequence.to_bytes(WORD, "little") + payload).to_bytes(WORD, "little")


def key(name: str) -> bytes:
    """The directory key of a session id, a folder or a ticket. The top bit tells it from an empty entry."""
    return (hash_of(name.encode("utf-8", "surrogateescape")) | 1 << 63).to_bytes(WORD, "little")
