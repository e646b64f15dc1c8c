"""Reading the segment. A reader takes no lock, writes nothing, and never waits for the writer."""

import posix
import time

from context_graph.shm import layout
from context_graph.shm.home import Home, setting
from context_graph.shm.layout import WORD

UNKNOWN_BRIEF = "[C:? r=? IC=?]"
ATTEMPTS = 50


class UnavailableError(Exception):
    """There is no segment to trust. The message says why."""


class DownError(UnavailableError):
    """No daemon will answer until somebody acts."""


class Reader:
    def __init__(self, home: Home) -> None:
        self._mapping = None
        self._fd = _open(home)
        try:
            _check(posix.fstat(self._fd))
            if home.platform == "darwin":
                import mmap

                self._mapping = mmap.mmap(self._fd, layout.SIZE, access=mmap.ACCESS_READ)
            preamble = self._copy(0, len(layout.PREAMBLE))
            if not preamble.startswith(layout.MAGIC):
                raise UnavailableError("the segment is not ready, or is not Context Graph's")
            if preamble != layout.PREAMBLE:
                raise DownError("the daemon is of another release than the hooks")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._mapping is not None:
            self._mapping.close()
        posix.close(self._fd)

    def flags(self) -> int:
        """The header's flags, if the daemon that wrote them still runs."""
        try:
            pid, beat, flags = map(int, (self.read(layout.HEADER) or b"").split())
        except ValueError:
            raise UnavailableError("the segment's header is unreadable") from None
        # A killed or stopped daemon leaves a heartbeat that looks fresh for a moment, so ask the kernel too.
        if not _runs(pid):
            raise DownError("the daemon is not running")
        if abs(time.monotonic_ns() - beat) > layout.STALE_NS:
            raise DownError("the daemon is not responding")
        return flags

    def find(self, table: layout.Table, name: str) -> bytes | None:
        key = layout.key(name)
        directory = self._copy(table.offset, table.count * WORD)
        position = directory.find(key)
        while position > 0 and position % WORD:
            position = directory.find(key, position + 1)
        if position < 0:
            return None
        # The cell may have gone to another key since the directory was copied, so it repeats its key.
        payload = self.read(table.cell(position // WORD))
        return payload[WORD:] if payload and payload.startswith(key) else None

    def read(self, cell: layout.Cell) -> bytes | None:
        for _ in range(ATTEMPTS):
            sequence = int.from_bytes(self._copy(cell.offset, WORD), "little")
            if not sequence:
                return None
            # A writer that died half-way was filling the other buffer, so this one is still whole.
            start = cell.buffer(sequence)
            head = self._copy(start, layout.BUFFER_HEAD)
            length = min(int.from_bytes(head[WORD:], "little"), cell.capacity)
            payload = self._copy(start + layout.BUFFER_HEAD, length)
            if head[:WORD] == layout.checksum(sequence, payload):
                return payload
            # A live writer has lapped us, and the next try sees its newer value.
        return None

    def brief(self, session_id: str = "") -> str:
        """The brief line of a session or, with no id, of the latest session of the project we are in."""
        slot = self.find(layout.SLOTS, session_id) if session_id else self._project_slot()
        try:
            state, r, ic, _status = (slot or b"").decode().split()
            return f"[C:{state} r={float(r):.2f} IC={float(ic):.2f}]"
        except ValueError:
            return UNKNOWN_BRIEF

    def _project_slot(self) -> bytes | None:
        folder = setting(b"CLAUDE_PROJECT_DIR").rstrip("/") or posix.getcwd()
        while folder:
            slot = self.find(layout.SLOTS, folder)
            if slot or posix.access(f"{folder}/.git", posix.F_OK):
                return slot
            folder = folder.rpartition("/")[0]
        return None

    def _copy(self, offset: int, size: int) -> bytes:
        if self._mapping is not None:
            return self._mapping[offset : offset + size]
        return posix.pread(self._fd, size, offset)


def look(home: Home, session_id: str = "") -> tuple[str, int, bytes]:
    """The brief line, the header's flags and the session's note. Without a working daemon the line says unknown."""
    try:
        reader = Reader(home)
        try:
            flags = reader.flags()
            if not flags & layout.TAKING:
                return UNKNOWN_BRIEF, flags, b""
            return reader.brief(session_id), flags, reader.find(layout.SLOTS, session_id + layout.NOTE) or b""
        finally:
            reader.close()
    except (UnavailableError, OSError):
        return UNKNOWN_BRIEF, 0, b""


def format_brief(session_id: str = "", home: Home | None = None) -> str:
    """`[C:CON r=0.85 IC=0.92]`, or `[C:? r=? IC=?]`."""
    return look(home or Home(), session_id)[0]


def _open(home: Home) -> int:
    try:
        if home.platform == "darwin":
            import _posixshmem

            return int(_posixshmem.shm_open(home.name, posix.O_RDONLY, 0))
        # On Linux the segment is a file in memory, and reading it as one saves loading two modules.
        return posix.open(f"/dev/shm{home.name}", posix.O_RDONLY | posix.O_NOFOLLOW | posix.O_NONBLOCK)
    except FileNotFoundError:
        raise DownError("the daemon is not running") from None
    except OSError as error:
        raise DownError(f"the segment cannot be opened: {error.strerror}") from None


def _check(status: posix.stat_result) -> None:
    if status.st_uid != posix.geteuid():
        raise DownError("the segment belongs to another user")
    if status.st_mode & 0o022:
        raise DownError("other users can write to the segment")
    if status.st_size < layout.SIZE:
        raise UnavailableError("the segment is not ready, or is of another release")


def _runs(pid: int) -> bool:
    try:
        fd = posix.open(f"/proc/{pid}/stat", posix.O_RDONLY)
        try:
            return posix.read(fd, 128).rpartition(b") ")[2][:1] not in b"TZX"
        finally:
            posix.close(fd)
    except OSError:
        pass
    # No such process, or no /proc.
    try:
        posix.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return pid > 0
