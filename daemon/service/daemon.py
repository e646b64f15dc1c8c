"""The daemon's work, apart from its process: what it does when woken, and what on each beat."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TypeVar

from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.service.clock import Clock
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.intake import STORE_FAULTS, Intake
from context_graph.daemon.service.notices import report_removal
from context_graph.daemon.service.timers import retention
from context_graph.daemon.service.timers.liveness import make_round
from context_graph.daemon.service.timers.persistence import Persistence
from context_graph.daemon.store import NewerStoreError, purging, redacting
from context_graph.shm.home import Home, ensure_private

log = logging.getLogger(__name__)
T = TypeVar("T")

ROUND_SECONDS, RETRY_SECONDS, HOUSEKEEPING_SECONDS = 5, 5, 3600
_REMOVAL_SECONDS = 1  # For whoever is removing the store to finish.
_CATCH_UP_SECONDS = 60  # At least, between two tries. Each writes the whole store anew.
_INDEX_SECONDS, _INDEX_RETRY_SECONDS = 5, 300


class Daemon:
    def __init__(self, home: Home, clock: Clock | None = None) -> None:
        self.core = Core(home, clock or Clock())
        self.intake = Intake(self.core)
        self.persistence = Persistence(self.core)
        self.bell = ""  # How hooks wake it, for status.
        self.is_rung: Callable[[], bool] = lambda: False  # Whether a hook has rung, and is yet to be heard.
        self.settled = asyncio.Event()  # No entry and no dream is waiting.
        # Held by whatever keeps the store open across an await, and by whatever closes it.
        self.maintenance = asyncio.Lock()
        self._last: dict[str, float] = {"persist": self.core.clock.steady()}
        self._written = 0
        self.removed = False  # The store has gone from under it, and the user has yet to be told.
        self._indexing = False  # The search index is catching up, whenever nothing else waits.
        self.intake.inbox.sweep(self.core.dates.believed())

    def work(self) -> bool:
        """One piece of work, and whether more may wait. Events go before dreams and indexing, which no hook awaits."""
        self.check_store()
        if self.core.usable:
            with self.guarded():
                if self.intake.take_next():
                    # An entry that has come since rings the bell, so with nothing else to do there is no need to look.
                    more = (
                        self.intake.has_more or self.core.rule_cache.is_behind or self.core.dreamers or self._indexing
                    )
                else:
                    more = self.core.rule_cache.work() or self.persistence.dream_next()
                if more:
                    self.settled.clear()
                    return True
        if not self.core.usable:
            self.intake.standby.answer()
        self.settled.set()
        indexing, self._indexing = self._indexing and self.core.usable, False
        if indexing:
            with self.guarded():
                self._indexing = self.core.store.search.work()
        return self._indexing

    def tick(self) -> None:
        core, timers = self.core, self.core.config.timers
        self.check_store()
        core.beat()
        with self.guarded():
            core.refresh_config()
            if core.fault and not self.maintenance.locked() and self._is_due("retry", RETRY_SECONDS):
                self._recover()
            if core.config.metrics.textfile and self._is_due("metrics", core.config.metrics.interval_seconds):
                self._write_metrics(running=True)
            if not core.usable:
                return
            core.rule_cache.refresh(only_pending=True)
            if self._is_due("round", min(ROUND_SECONDS, timers.idle_dream_seconds, timers.silence_seconds)):
                make_round(core)
                self.persistence.monitor.check_timeouts()
            if self._is_due("persist", timers.persist_seconds):
                self.persistence.persist()
            if self._is_due("index", _INDEX_RETRY_SECONDS if core.store.search.fault else _INDEX_SECONDS):
                self._indexing = True

    def check_store(self) -> None:
        """Before each event, so that none goes into a store that has been removed."""
        core = self.core
        if not (core.busy or self.removed or core.store.is_in_place()):
            self.removed, core.fault = True, "its folder was removed, and is about to be made again"
            self._last["retry"] = core.clock.steady() - RETRY_SECONDS + _REMOVAL_SECONDS
            core.beat()

    def close(self) -> None:
        if self.core.config.metrics.textfile:
            self._write_metrics(running=False)
        self.core.close()

    def upkeep(self) -> Callable[[], Coroutine[None, None, None]] | None:
        """The long job that is due, if one is."""
        core = self.core
        if core.fault or self.maintenance.locked():
            return None
        if redacting.is_behind(core.store):
            return self._catch_up if self._is_due("catch up", _CATCH_UP_SECONDS) else None
        if core.store.lingering:
            return self._purge_guarded
        if not core.config_file.is_chosen:
            return None
        is_due = self._is_due("housekeeping", HOUSEKEEPING_SECONDS) or retention.is_due(core, self._written)
        return self._keep_house if is_due else None

    async def purge(self) -> None:
        """Erase from the files and the segment what was redacted or forgotten. Events are taken meanwhile."""
        async with self.maintenance:
            spoken = list(self.core.publisher.spoken)
            for job in purging.purge(self.core.store):
                await (asyncio.to_thread(job) if job else asyncio.sleep(0))
            self.core.publisher.erase_replies(spoken)

    async def rewriting(self, change: Callable[[], T]) -> T:
        """Run something that closes and reopens the store. Meanwhile only the guard answers, and events wait."""
        async with self.maintenance, self._paused():
            return await asyncio.to_thread(change)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """On a fault of disk or store, stop taking events. They wait in the spool until it opens again."""
        try:
            yield
        except (*STORE_FAULTS, NewerStoreError) as error:
            if str(error) != self.core.fault:
                log.error("The store cannot be used: %s", error)
            self.core.fault = str(error) or type(error).__name__
            self._last["retry"] = self.core.clock.steady()
            self.core.beat()

    @asynccontextmanager
    async def _paused(self) -> AsyncIterator[None]:
        core = self.core
        if core.usable:
            with self.guarded():  # Every event is in the log already, and the change may be the cure.
                core.persist()
        core.busy = True
        core.beat()
        try:
            yield
        finally:
            core.busy = False
            core.publisher.erase_replies(list(core.publisher.spoken))
            if not core.fault:
                with self.guarded():
                    core.load()
            if core.fault:
                with self.guarded():
                    self._recover()

    async def _purge_guarded(self) -> None:
        with self.guarded():
            await self.purge()

    async def _catch_up(self) -> None:
        log.info("Redacting what an earlier release stored.")
        with self.guarded():
            await self.rewriting(lambda: redacting.catch_up(self.core.store, Redactor()))

    async def _keep_house(self) -> None:
        async with self.maintenance:
            with self.guarded():
                self.intake.inbox.sweep(self.core.dates.believed())
                self._written = self.core.store.written
                await retention.keep_house(self.core)

    def _write_metrics(self, running: bool) -> None:
        # Imported here, so that only those who ask for the file pay for the library.
        from context_graph.daemon.service.metrics_file import refresh_textfile

        refresh_textfile(self, running)

    def _recover(self) -> None:
        ensure_private(self.core.home.state)
        self.core.store.reopen()
        if self.removed:
            self.core.publisher.renew()
            report_removal(self.core)
            self.removed = False
        self.core.load()
        log.info("The store is open again.")

    def _is_due(self, chore: str, seconds: float) -> bool:
        now = self.core.clock.steady()
        if chore in self._last and now - self._last[chore] < seconds:
            return False
        self._last[chore] = now
        return True
