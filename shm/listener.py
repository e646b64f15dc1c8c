"""The daemon's end of the bell: a FIFO always, and the POSIX queue where there is one to be had."""

import os
import select
from contextlib import suppress

from context_graph.shm.home import Home
from context_graph.shm.named import posix_ipc, remove_queue

# Small messages, because a user's queues share one small allowance of kernel memory.
QUEUE_MESSAGES, QUEUE_MESSAGE_SIZE = 10, 64
_FAULTS = (OSError, posix_ipc.Error) if posix_ipc else (OSError,)


class Listener:
    def __init__(self, home: Home) -> None:
        self._home = home
        with suppress(FileNotFoundError):
            os.unlink(home.fifo)
        os.mkfifo(home.fifo, 0o600)
        # Open for writing too, or the FIFO would read as ended whenever no hook has it open.
        self._fifo = os.open(home.fifo, os.O_RDWR | os.O_NONBLOCK)
        self._queue = None
        remove_queue(home.name)
        if posix_ipc and home.platform != "darwin":
            with suppress(*_FAULTS):
                self._queue = posix_ipc.MessageQueue(
                    home.name, posix_ipc.O_CREX, 0o600, QUEUE_MESSAGES, QUEUE_MESSAGE_SIZE
                )
                self._queue.block = False
        self._poll = select.poll()
        for descriptor in self.descriptors:
            self._poll.register(descriptor, select.POLLIN)

    @property
    def kind(self) -> str:
        return "queue" if self._queue else "fifo"

    @property
    def descriptors(self) -> list[int]:
        return [self._fifo, self._queue.mqd] if self._queue else [self._fifo]

    def is_rung(self) -> bool:
        return bool(self._poll.poll(0))

    def silence(self, descriptor: int) -> None:
        if self._queue and descriptor != self._fifo:
            with suppress(BlockingIOError, posix_ipc.BusyError):
                self._queue.receive()
        else:
            with suppress(BlockingIOError):
                os.read(self._fifo, 4096)

    def is_reachable(self) -> bool:
        try:
            if self._queue:
                named = posix_ipc.MessageQueue(self._home.name)
                same = os.path.sameopenfile(named.mqd, self._queue.mqd)
                named.close()
                if not same:
                    return False
            return os.path.samestat(os.stat(self._home.fifo), os.fstat(self._fifo))
        except _FAULTS:
            return False

    def close(self) -> None:
        os.close(self._fifo)
        with suppress(FileNotFoundError):
            os.unlink(self._home.fifo)
        if self._queue:
            self._queue.close()
            remove_queue(self._home.name)
