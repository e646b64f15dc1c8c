"""The process around the daemon: one for each home, woken by the bell, beating once a second, stopped by a signal."""

import asyncio
import fcntl
import gc
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler

from context_graph.daemon.service.control import ControlServer
from context_graph.daemon.service.daemon import Daemon
from context_graph.shm import VERSION
from context_graph.shm.home import Home, ensure_private
from context_graph.shm.listener import Listener

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
SLICE_SECONDS = 0.02  # Of work, before sockets and timers get their turn.
LOG_BYTES, LOG_FILES = 1 << 20, 2


class AlreadyRunningError(Exception):
    pass


def run(home: Home) -> None:
    os.umask(0o077)
    for folder in (home.state, home.spool):
        ensure_private(folder)
        os.chmod(folder, 0o700)
    with exclusive(home):
        _start_logging(home)
        try:
            asyncio.run(Process(home).serve())
        except Exception as error:
            log.critical("Stopped by a fault: %s", error)
            raise


@contextmanager
def exclusive(home: Home) -> Iterator[None]:
    """The home's lock. The kernel gives it up however its holder ends."""
    with open(home.lock, "a+") as lock:
        for attempt in range(5, -1, -1):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not attempt:
                    lock.seek(0)
                    raise AlreadyRunningError(f"a daemon is already running here (pid {lock.read().strip()})") from None
                time.sleep(0.02)  # `cgctl` takes it for an instant, to see whether it is free.
        with suppress(OSError):  # A full disk.
            os.ftruncate(lock.fileno(), 0)
            os.write(lock.fileno(), b"%d\n" % os.getpid())
        yield


class Process:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._pumping = False
        self._housekeeping: asyncio.Task[None] | None = None

    async def serve(self) -> None:
        self._loop = asyncio.get_running_loop()
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            self._loop.add_signal_handler(number, stopping.set)
        self._lock = os.stat(self._home.lock)
        self._daemon = daemon = Daemon(self._home)
        logging.getLogger().setLevel(daemon.core.config.log_level.upper())
        server = ControlServer(daemon, self._wake)
        try:
            self._listen()
            await server.start()
            gc.collect()
            gc.freeze()  # What is loaded stays loaded, so the collector need not walk it between events.
            log.info("Context Graph %s is running, pid %d.", VERSION, os.getpid())
            _notify("READY=1")
            while not stopping.is_set():
                await self._beat(server)
                with suppress(TimeoutError):
                    async with asyncio.timeout(BEAT_SECONDS):
                        await stopping.wait()
        finally:
            _notify("STOPPING=1")
            server.close()
            async with daemon.maintenance:
                daemon.core.busy = True
                self._stop_listening()
                daemon.close()
            log.info("Stopped.")

    async def _beat(self, server: ControlServer) -> None:
        daemon, core = self._daemon, self._daemon.core
        _notify("WATCHDOG=1")
        if not self._holds_the_lock():
            log.warning("The state folder was removed.")
            core.fault = "the state folder was removed"
            signal.raise_signal(signal.SIGTERM)
            return
        if core.usable and not core.board.is_reachable():
            log.warning("The segment was removed or changed. Making it again.")
            core.board.renew()
            with daemon.guarded():
                core.republish()
        with suppress(OSError):  # Tried again on the next beat.
            if not daemon.bell or not self._listener.is_reachable():
                self._stop_listening()
                self._listen()
            if not os.path.exists(self._home.socket):
                await server.start()
        try:
            daemon.tick()
        except Exception:  # One session's timer would otherwise end every daemon that loads it.
            log.exception("A timer failed.")
        self._wake()

    def _holds_the_lock(self) -> bool:
        """Not if the state folder was removed, though another daemon may have made it again."""
        try:
            return os.path.samestat(os.stat(self._home.lock), self._lock)
        except OSError:
            return False

    def _wake(self, descriptor: int | None = None) -> None:
        if descriptor is not None:
            self._listener.silence(descriptor)
        if not self._pumping:
            self._pump()

    def _pump(self) -> None:
        self._pumping = False
        until = time.monotonic() + SLICE_SECONDS
        while self._daemon.work():
            if time.monotonic() > until:
                self._pumping = True
                self._loop.call_soon(self._pump)
                break
        if (self._housekeeping is None or self._housekeeping.done()) and self._daemon.wants_housekeeping():
            self._housekeeping = self._loop.create_task(self._daemon.keep_house())

    def _listen(self) -> None:
        self._listener = Listener(self._home)
        self._daemon.bell = self._listener.kind
        for descriptor in self._listener.descriptors:
            self._loop.add_reader(descriptor, self._wake, descriptor)

    def _stop_listening(self) -> None:
        if self._daemon.bell:
            self._daemon.bell = ""
            for descriptor in self._listener.descriptors:
                self._loop.remove_reader(descriptor)
            self._listener.close()


def _start_logging(home: Home) -> None:
    handlers: list[logging.Handler] = [RotatingFileHandler(home.log, "a", LOG_BYTES, LOG_FILES, "utf-8")]
    if sys.stderr.isatty() or "JOURNAL_STREAM" in os.environ:
        handlers.append(logging.StreamHandler())
    logging.raiseExceptions = False  # A full disk.
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)


def _notify(message: str) -> None:
    """Tell systemd, if it started us."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
