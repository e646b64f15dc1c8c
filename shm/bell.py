"""Waking the daemon. The message only names a spool entry, so a lost one costs time and no data."""

import posix

from context_graph.shm.home import Home


def ring(home: Home, ticket: str) -> None:
    if home.platform == "darwin" or not _post(home, ticket):
        try:
            fd = posix.open(home.fifo, posix.O_WRONLY | posix.O_NONBLOCK)
            try:
                posix.write(fd, b"\n")
            finally:
                posix.close(fd)
        except OSError:  # Nobody listens, or it has been rung enough already.
            pass


def _post(home: Home, ticket: str) -> bool:
    try:
        import posix_ipc
    except ImportError:
        return False
    try:
        queue = posix_ipc.MessageQueue(home.name, read=False)
        try:
            queue.send(ticket, 0)
        finally:
            queue.close()
    except (posix_ipc.Error, OSError, ValueError):
        return False
    return True
