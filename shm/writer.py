"""Writing the segment. Only the daemon does, and it holds the home's lock, so there is one writer."""

import mmap
import os
import sys
import time
from collections import OrderedDict, defaultdict
from functools import lru_cache

from context_graph.shm import layout
from context_graph.shm.home import Home, UnsafeError
from context_graph.shm.layout import WORD
from context_graph.shm.named import open_segment, remove_segment

_slot_key = lru_cache(maxsize=256)(layout.key)


class Writer:
    def __init__(self, home: Home) -> None:
        self._name = home.name
        _remove_leftover(home.name)
        # O_EXCL, because O_CREAT alone would silently open a segment that another user made.
        fd = open_segment(home.name, os.O_RDWR | os.O_CREAT | os.O_EXCL)
        try:
            os.ftruncate(fd, layout.SIZE)
            self._inode = os.fstat(fd).st_ino
            if sys.platform == "linux":  # Or a full /dev/shm would end the daemon with SIGBUS at some later write.
                os.posix_fallocate(fd, 0, layout.SIZE)
            self._memory = mmap.mmap(fd, layout.SIZE)
        finally:
            os.close(fd)
        # One aligned store for each counter. struct.pack_into would zero it first.
        self._words = memoryview(self._memory).cast("Q")
        self._indexes: dict[int, OrderedDict[bytes, int]] = defaultdict(OrderedDict)
        self._slots: dict[int, tuple[bytes, bytes]] = {}  # The payload that each slot was given, and its cell then.
        self._memory[: len(layout.PREAMBLE)] = layout.PREAMBLE

    def beat(self, flags: int) -> None:
        self.write(layout.HEADER, b"%d %d %d" % (os.getpid(), time.monotonic_ns(), flags))

    def publish(self, name: str, state: str, r: float, ic: float, status: str) -> None:
        self.put(layout.SLOTS, name, f"{state} {r:.2f} {ic:.2f} {status}".encode())

    def erase(self, table: layout.Table, name: str) -> None:
        """Leave no byte of it, in either buffer."""
        if (index := self._indexes[table.offset].get(layout.key(name))) is not None:
            cell = table.cell(index)
            self._memory[cell.offset : cell.offset + cell.size] = bytes(cell.size)

    def put(self, table: layout.Table, name: str, payload: bytes) -> None:
        """Store under `name`. A full table gives up the cell that was written longest ago."""
        key = _slot_key(name) if table is layout.SLOTS else layout.key(name)
        indexes = self._indexes[table.offset]
        index = indexes.pop(key, None)
        if index is None:
            index = len(indexes) if len(indexes) < table.count else indexes.popitem(last=False)[1]
        indexes[key] = index
        cell, payload = table.cell(index), key + payload
        if table is not layout.SLOTS:
            self.write(cell, payload)
        elif self._slots.get(index) != (payload, self._memory[cell.offset : cell.offset + cell.size]):
            self.write(cell, payload)
            self._slots[index] = payload, self._memory[cell.offset : cell.offset + cell.size]
        self._words[table.offset // WORD + index] = int.from_bytes(key, "little")

    def write(self, cell: layout.Cell, payload: bytes) -> None:
        if len(payload) > cell.capacity:
            raise ValueError(f"{len(payload)} bytes do not fit in a cell of {cell.capacity}")
        sequence = self._words[cell.offset // WORD] + 1
        buffer = layout.checksum(sequence, payload) + len(payload).to_bytes(WORD, "little") + payload
        start = cell.buffer(sequence)
        self._memory[start : start + len(buffer)] = buffer
        self._words[cell.offset // WORD] = sequence

    def is_reachable(self) -> bool:
        """False once the name no longer leads here. logind removes segments at logout, and the mapping lives on."""
        try:
            status = _status(self._name)
        except (FileNotFoundError, PermissionError):
            return False
        ours = status.st_ino == self._inode and status.st_size >= layout.SIZE and not status.st_mode & 0o022
        return ours and self._memory[: len(layout.PREAMBLE)] == layout.PREAMBLE

    def close(self) -> None:
        self._words.release()
        self._memory.close()
        remove_segment(self._name)


def _status(name: str) -> os.stat_result:
    fd = open_segment(name, os.O_RDONLY)
    try:
        return os.fstat(fd)
    finally:
        os.close(fd)


def _remove_leftover(name: str) -> None:
    try:
        foreign = _status(name).st_uid != os.geteuid()
    except FileNotFoundError:
        return
    except PermissionError:
        foreign = True
    if foreign:
        raise UnsafeError(f"the shared-memory segment {name} belongs to another user; have it removed")
    remove_segment(name)
