"""What hooks have already told the user. It is in shared memory, because what they tell is that the disk is no use.

The segment is a table of digests. Two that fall on one cell only cause something to be told again.
"""

import mmap
import posix

from context_graph.shm.home import Home, hash_of
from context_graph.shm.named import open_segment, remove_segment

CELLS, WIDTH = 2048, 8


def name_of(home: Home) -> str:
    return home.name.replace("-graph-", "-told-")


def is_news(home: Home, matter: str) -> bool:
    """True the first time for each matter, and whenever it cannot be known."""
    number = hash_of(matter.encode("utf-8", "replace"))
    cell, mark = number % CELLS * WIDTH, number.to_bytes(WIDTH, "big")
    try:
        fd = open_segment(name_of(home), posix.O_RDWR | posix.O_CREAT)
        try:
            if (status := posix.fstat(fd)).st_uid != posix.geteuid():
                return True
            if not status.st_size:
                posix.ftruncate(fd, CELLS * WIDTH)
            if hasattr(posix, "posix_fallocate"):  # Or a full /dev/shm would end the hook with SIGBUS.
                posix.posix_fallocate(fd, 0, CELLS * WIDTH)
            with mmap.mmap(fd, CELLS * WIDTH) as table:
                news = table[cell : cell + WIDTH] != mark
                table[cell : cell + WIDTH] = mark
                return news
        finally:
            posix.close(fd)
    except (OSError, ValueError):
        return True


def clear(home: Home) -> None:
    remove_segment(name_of(home))
