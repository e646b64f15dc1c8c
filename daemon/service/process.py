"""The process around the daemon: one for each home, woken by the bell, beating once a second, stopped by a signal."""

import asyncio
import fcntl
import gc
import itertools
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from context_graph.daemon.service import allocator
from context_graph.daemon.service.control import ControlServer
from context_graph.daemon.service.daemon import Daemon
from context_graph.daemon.service.file_watch import FileWatch
from context_graph.daemon.service.notices import report_removal
from context_graph.shm import VERSION, told
from context_graph.shm.home import Home, ensure_private
from context_graph.shm.listener import Listener
from context_graph.shm.space import is_lack_of_space

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
SLICE_SECONDS = 0.02  # Of work, before sockets and timers get their turn.
_ALIVE_SECONDS = 5
_GIVE_BACK_BYTES = 2 << 20  # Written to the store, between two times that free memory is given back.
SWITCH_SECONDS = 0.0005  # While another thread works, an event waits this long after each of its system calls.
GC_ALLOCATIONS = 10_000  # Between two collections. An event makes hardly any cycle.
LOG_BYTES, LOG_FILES = 1 << 20, 2


class AlreadyRunningError(Exception):
    pass


def run(home: Home) -> None:
    os.umask(0o077)
    allocator.configure()
    store_removed = False
    while True:
        _prepare(home)
        with exclusive(home):
            _start_logging(home)
            process = Process(home, store_removed)
            try:
                asyncio.run(process.serve())
            except Exception as error:
                log.critical("Stopped by a fault: %s", error)
                raise
        if not process.displaced:
            return
        store_removed = process.store_removed
        del process
        gc.unfreeze()
        time.sleep(BEAT_SECONDS)  # For whoever is removing the folder to finish.
        # With a lock there, the folder is another daemon's. With nothing above it, the whole home is meant to go.
        if os.path.lexists(home.lock) or not os.path.isdir(os.path.dirname(home.state)):
            return


def _prepare(home: Home) -> None:
    """Make the folders and files that even a daemon with no store needs, waiting for room if it must."""
    for attempt in itertools.count():
        try:
            for folder in (home.state, home.spool):
                ensure_private(folder)
                os.chmod(folder, 0o700)
            for file in (home.lock, home.log):
                os.close(os.open(file, os.O_WRONLY | os.O_CREAT, 0o600))
            return
        except OSError as error:
            if not is_lack_of_space(error):
                raise
            if not attempt:
                print(f"Waiting for disk space: {error}", file=sys.stderr, flush=True)
        time.sleep(BEAT_SECONDS)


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
    def __init__(self, home: Home, store_removed: bool = False) -> None:
        self._home = home
        self.displaced = False  # It stopped because its folder was removed.
        self.store_removed = store_removed
        self._marked = float("-inf")
        self._written = 0  # By the store, when memory was last given back.
        self._pumping = False
        self._watched: object = None
        self._housekeeping: asyncio.Task[None] | None = None

    async def serve(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._stopping = stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            self._loop.add_signal_handler(number, stopping.set)
        self._lock = os.stat(self._home.lock)
        self._daemon = daemon = Daemon(self._home)
        logging.getLogger().setLevel(daemon.core.config.log_level.upper())
        server = ControlServer(daemon, self._wake)
        self._files = FileWatch(lambda: self._loop.call_soon_threadsafe(self._reread))
        try:
            if self.store_removed:
                with daemon.guarded():
                    report_removal(daemon.core)
            try:
                self._listen()
                await server.start()
            except OSError as error:
                if not is_lack_of_space(error):  # If it is, each beat tries again.
                    raise
            if daemon.core.store.shortage and not _logs_to_stderr():
                with suppress(OSError):  # The log is on the same disk.
                    print(f"Waiting for disk space: {daemon.core.fault}", file=sys.stderr, flush=True)
            gc.collect()
            gc.freeze()  # What is loaded stays loaded, so the collector need not walk it between events.
            sys.setswitchinterval(SWITCH_SECONDS)
            gc.set_threshold(GC_ALLOCATIONS)
            log.info("Context Graph %s is running, pid %d.", VERSION, os.getpid())
            told.clear(self._home)
            _notify("READY=1")
            while not stopping.is_set():
                await self._beat(server)
                with suppress(TimeoutError):
                    async with asyncio.timeout(BEAT_SECONDS):
                        await stopping.wait()
        finally:
            if not self.displaced:
                _notify("STOPPING=1")
                self._mark_alive()
                told.clear(self._home)
            server.close()
            self._files.close()
            async with daemon.maintenance:
                daemon.check_store()
                self.store_removed = daemon.removed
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
            self.displaced = True
            self._stopping.set()
            return
        if time.monotonic() - self._marked >= _ALIVE_SECONDS:
            self._mark_alive()
        if abs(core.store.written - self._written) > _GIVE_BACK_BYTES:
            self._written = core.store.written
            allocator.give_back()
        if core.usable and not core.publisher.is_reachable():
            log.warning("The segment was removed or changed. Making it again.")
            core.publisher.renew()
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
        self._watch_files()
        self._wake()
        if (self._housekeeping is None or self._housekeeping.done()) and (job := daemon.upkeep()):
            self._housekeeping = self._loop.create_task(job())

    def _reread(self) -> None:
        if not self._stopping.is_set():
            with self._daemon.guarded():
                self._daemon.core.refresh_config()
            self._daemon.core.rule_cache.refresh()
            self._wake()
            self._watch_files(again=True)

    def _watch_files(self, again: bool = False) -> None:
        rule_cache = self._daemon.core.rule_cache
        if again or self._watched != (rule_cache, rule_cache.edition):
            self._watched = rule_cache, rule_cache.edition
            self._files.follow({self._home.config, *rule_cache.paths()})

    def _mark_alive(self) -> None:
        self._marked = time.monotonic()
        with suppress(OSError):
            Path(self._home.alive).touch()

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

    def _listen(self) -> None:
        self._listener = Listener(self._home)
        self._daemon.bell = self._listener.kind
        self._daemon.is_rung = self._listener.is_rung
        for descriptor in self._listener.descriptors:
            self._loop.add_reader(descriptor, self._wake, descriptor)

    def _stop_listening(self) -> None:
        if self._daemon.bell:
            self._daemon.bell, self._daemon.is_rung = "", lambda: False
            for descriptor in self._listener.descriptors:
                self._loop.remove_reader(descriptor)
            self._listener.close()


def _start_logging(home: Home) -> None:
    handlers: list[logging.Handler] = [RotatingFileHandler(home.log, "a", LOG_BYTES, LOG_FILES, "utf-8")]
    if _logs_to_stderr():
        handlers.append(logging.StreamHandler())
    logging.raiseExceptions = False  # A full disk.
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers, force=True
    )


def _logs_to_stderr() -> bool:
    return sys.stderr.isatty() or "JOURNAL_STREAM" in os.environ


def _notify(message: str) -> None:
    """Tell systemd, if it started us."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
