"""A live stream of cycles: any thread pushes, and one asyncio task reads with `async for`."""

import asyncio
import contextlib
import threading
from collections import deque
from typing import Self

from .cycle import FeedbackLoopCycle


class LoopStream:
    """A slow reader never holds up a component: it loses the oldest cycles, and `dropped` counts them."""

    def __init__(self, backlog: int) -> None:
        if backlog < 1:
            raise ValueError(f"backlog must be at least 1, not {backlog}")
        self.dropped = 0
        self._cycles: deque[FeedbackLoopCycle] = deque(maxlen=backlog)
        self._closed = False
        self._lock = threading.Lock()
        self._readers: dict[asyncio.Event, asyncio.AbstractEventLoop] = {}

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> FeedbackLoopCycle:
        while True:
            with self._lock:
                if self._cycles:
                    return self._cycles.popleft()
                if self._closed:
                    raise StopAsyncIteration
                ready = asyncio.Event()
                self._readers[ready] = asyncio.get_running_loop()
            try:
                await ready.wait()
            finally:
                with self._lock:
                    self._readers.pop(ready, None)

    def push(self, cycle: FeedbackLoopCycle) -> None:
        with self._lock:
            if not self._closed:
                self.dropped += len(self._cycles) == self._cycles.maxlen
                self._cycles.append(cycle)
                self._wake_readers()

    def close(self) -> None:
        """End the stream, once what it already holds has been read."""
        with self._lock:
            self._closed = True
            self._wake_readers()

    async def aclose(self) -> None:
        self.close()

    def _wake_readers(self) -> None:
        for ready, loop in self._readers.items():
            with contextlib.suppress(RuntimeError):  # The reader's event loop has been closed.
                loop.call_soon_threadsafe(ready.set)
        self._readers.clear()
