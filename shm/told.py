"""What hooks have already told the user. It is in shared memory, because what they tell is that the disk is no use.

The segment is a table of digests. Two that fall on one cell only cause something to be told again.
"""

import mmap
import posix

import posix_ipc

from context_graph.shm.home import Home, hash_of

CELLS, WIDTH = 2048, 8


def name_of(home: Home) -> str:
    return home.name.replace("-graph-", "-told-")


def is_news(home: Home, matter: str) -> bool:
    """True the first time for each matter, and whenever it cannot be known."""
    number = hash_of(matter.encode("utf-8", "replace"))
    cell, mark = number % CELLS * WIDTH, number.to_bytes(WIDTH, "big")
    try:
        segment = posix_ipc.SharedMemory(name_of(home), posix_ipc.O_CREAT, mode=0o600)
        try:
            if posix.fstat(segment.fd).st_uid != posix.geteuid():
                return True
            if not segment.size:
                posix.ftruncate(segment.fd, CELLS * WIDTH)
            if hasattr(posix, "posix_fallocate"):  # Or a full /dev/shm would end the hook with SIGBUS.
                posix.posix_fallocate(segment.fd, 0, CELLS * WIDTH)
            with mmap.mmap(segment.fd, CELLS * WIDTH) as table:
                news = table[cell : cell + WIDTH] != mark
                table[cell : cell + WIDTH] = mark
                return news
        finally:
            segment.close_fd()
    except (OSError, ValueError, posix_ipc.Error):
        return True


def clear(home: Home) -> None:
    try:
        posix_ipc.unlink_shared_memory(name_of(home))
    except posix_ipc.Error:
        pass
