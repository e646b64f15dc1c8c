"""The running state, and the verbs by which it changes: an event, a receipt, a dream, an operator's edit.

Each of them is one transaction and only then shows, so a crash at any moment loses nothing that was seen. A spool
entry's ticket is committed with what the entry changed, which is how it counts once.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from context_graph.daemon.engine.context import Outside
from context_graph.daemon.engine.dreaming import run_dream
from context_graph.daemon.engine.guard import is_armed, rules_in_force
from context_graph.daemon.engine.headline import headline
from context_graph.daemon.engine.opening import source_of
from context_graph.daemon.engine.receipts import confirm
from context_graph.daemon.engine.records import (
    Decision,
    Dream,
    DreamRequest,
    Effects,
    Loop,
    Moment,
    Receipt,
    Request,
    Response,
)
from context_graph.daemon.engine.state import Session, is_off
from context_graph.daemon.engine.step import HEALTHY, step
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import AFTER_CALLS, Occasion
from context_graph.daemon.ingest.presence import is_present
from context_graph.daemon.ingest.rule_cache import RuleCache
from context_graph.daemon.memory.graph import forget_session
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.service.clock import Clock
from context_graph.daemon.service.components import Components
from context_graph.daemon.service.config import Config, ConfigFile
from context_graph.daemon.service.dates import Dates
from context_graph.daemon.service.presence import Presence, live_in
from context_graph.daemon.service.publisher import Publisher
from context_graph.daemon.service.rulebook import Rulebook
from context_graph.daemon.service.sessions import Sessions
from context_graph.daemon.store import Store, counted, redacting, schema
from context_graph.daemon.store.billing import bill_of
from context_graph.daemon.store.purging import purge_at_once
from context_graph.daemon.store.retention import remove_session
from context_graph.daemon.text.ids import short_id
from context_graph.shm import layout
from context_graph.shm.home import Home
from context_graph.shm.switches import mark_of

log = logging.getLogger(__name__)

MAX_LIVE = 300
RECENT_SESSIONS = 20  # Ended ones that still have a slot after a restart.
News = Moment | Dream | Loop


class Core:
    def __init__(self, home: Home, clock: Clock) -> None:
        self.home, self.clock = home, clock
        self.started = clock.wall()
        self.dates = Dates(clock)
        self.config_file = ConfigFile(home.config, Path(home.last_good_config))
        self.fault = ""  # Why the store cannot be used just now.
        self.busy = False  # Another thread is rewriting the store.
        self.textfile_error = ""  # Why the metrics file could not be written.
        self.hook_release = ""  # Of the hooks that wrote last.
        self.newer_entries: set[str] = set()
        self.listeners: list[Callable[[News], None]] = []
        self.live: dict[str, Presence] = {}  # The longest unheard first.
        self.dreamers: dict[str, None] = {}  # Sessions with a dream due, in order.
        self.rulebook = Rulebook(home.off)
        self.warned: dict[tuple[str, str], None] = {}  # Each session with what it has heard of rules that lapse.
        self.store = Store(home.store, home.aside, patient=True)
        try:
            self.publisher = Publisher(home)
        except BaseException:
            self.store.close()
            raise
        self.redact = Redactor(self.config.redaction.patterns)
        self.rule_cache = RuleCache(self.redact, self.publisher.doubt, clock.patience)
        self._outside = Outside(
            lambda session: self.rule_cache.reading_for(session).checked,
            lambda session: self.rule_cache.of(session).reminders,
            lambda project, now: live_in(self.live, project, now),
            is_present=is_present,
        )
        if self.store.shortage:
            log.error("Waiting for disk space: %s", self.store.shortage)
            self.fault = self.store.shortage
            self._start_empty()
            self.beat()
        else:
            self.load()

    @property
    def config(self) -> Config:
        return self.config_file.current

    @property
    def usable(self) -> bool:
        return not (self.fault or self.busy)

    def load(self) -> None:
        """Build everything in memory from the store, as at a start."""
        self.busy = not redacting.catch_up_if_small(self.store, Redactor())
        before = self.live
        self._read_rulebook()
        self._start_empty()
        written: list[tuple[float, str, str, str]] = []
        for session_id in list(self.store.records(schema.OPEN)):
            if session := self.sessions.session(session_id):
                self._note(session, before.get(session_id))
                written += [(at, session.project, path, session_id) for path, at in session.hinting.wrote.items()]
                for agent_id in session.agents:
                    self.components.follow(session, agent_id, looked=False)
                session.ended = session.ended or ("learned" if session.learned else "")
                if session.ended or self.store.database.get(schema.SNAPSHOT.key(session_id)) is None:
                    self.sessions.checkpoint(session)
            else:
                self.store.database.delete(schema.OPEN.key(session_id))
            self.tidy()
        self._outside.writers.update(((project, path), name) for _, project, path, name in sorted(written))
        self.components.record(self.store.records(schema.LOOP))
        self.dates.load(self.store)
        self.fault = ""
        self.republish()

    def republish(self) -> None:
        recent = {each.session_id: each for each in islice(self.sessions.summaries(), RECENT_SESSIONS)}
        live = {name: each for name in self.live if (each := self.sessions.summary(name))}
        for summary in sorted((recent | live).values(), key=lambda each: each.listed_at):
            silent = summary.session_id in self.live and self.live[summary.session_id].silent
            if not silent and not is_off(self.sessions, summary.project, summary.repository):
                self.publisher.show_summary(summary)
            self.sessions.trim()
        self.beat()

    def beat(self) -> None:
        flags = self.usable * layout.TAKING | self.config.brief_to_model * layout.BRIEF_TO_MODEL
        self.publisher.flags = flags | layout.GUARDING
        self.publisher.beat()

    def refresh_config(self) -> None:
        if self.config_file.refresh():
            self.redact = Redactor(self.config.redaction.patterns)
            self.rule_cache = RuleCache(self.redact, self.publisher.doubt, self.clock.patience)
            self.publisher.doubt()
            logging.getLogger().setLevel(self.config.log_level.upper())
            log.info("The config was reloaded.")
            if self.usable:
                self.persist()  # So that no logged event is replayed under other settings than it met.

    def take(
        self, requests: Sequence[Request], client_pid: int = 0, health: str = HEALTHY, ticket: str = ""
    ) -> list[Effects]:
        """Step through one payload's events. `ticket` is that of the spool entry which brought them, if one did."""
        session_id, results = requests[0].event.session_id, []
        with self.transaction(session_id, ticket):
            for request in requests:
                self.dates.put_in_order(request)
                effects = step(self.sessions, request, self.config.watch, health, self._outside)
                if effects.moment and (session := self.sessions.session(session_id)):
                    self._record(session, request, effects, effects.moment, client_pid)
                    if request.event.name == Occasion.START and self._starts_on_a_loss(session, request.event):
                        effects.decision = Decision.REPORT_LOSS
                    results.append(effects)
        if results and (session := self.sessions.session(session_id)):
            if any(effects.lasting for effects in results):
                self.store.sync()
            self._note(session)
            self._follow_rules(session, requests)
            self.publisher.show(session)
            self.post_note(session)
            for effects in results:
                self._announce(session, effects)
        if len(self.live) > MAX_LIVE:
            self.end(next(iter(self.live)), "too many sessions")
        return results

    def post_note(self, session: Session) -> bool:
        """Tell the session's hooks what the status line says, and whether a call needs a verdict. Returns that."""
        repository = self.sessions.repository(session.repository)
        armed = is_armed(self.sessions, session, self.config.watch)
        checks = self.rule_cache.of(session).may_check or any(
            rule.checks for rule in rules_in_force(repository, session)
        )
        self.publisher.note(session.id, headline(session), bool(session.ended or session.outer) or (armed and checks))
        return armed and checks

    def confirm(self, receipt: Receipt, ticket: str = "") -> None:
        """An intervention was printed, and now counts."""
        with self.transaction(receipt.session_id, ticket):
            session = self.sessions.session(receipt.session_id)
            effects = confirm(session, receipt) if session else Effects()
            if session and effects.confirmed:
                self.store.tally.nudges += effects.confirmed is Response.NUDGE
                for loop in effects.loops:
                    self.store.save_loop(loop)
                self.sessions.changed.add(session.id)
                if not self.store.log_receipt(session, receipt) or session.id not in self.live:
                    self.sessions.checkpoint(session)
        self.components.record(effects.loops)
        for loop in effects.loops:
            self._tell(loop)

    def learn(self, requests: Sequence[Request], record_id: str) -> int:
        """Take the events of one record of an old transcript, and return the calls. Only inside a transaction."""
        session_id, calls = requests[0].event.session_id, 0
        for request in requests:
            first = self.sessions.session(session_id) is None
            effects = step(self.sessions, request, self.config.watch, outside=self._outside)
            if (moment := effects.moment) and (session := self.sessions.session(session_id)):
                if effects.shared:
                    self.sessions.save_memory(session.project, session.repository, request.event.at)
                self.store.log(session, schema.Logged(request, moment))
                if session_id not in self.sessions.changed:
                    self.store.write(schema.OPEN, session_id, session_id)
                counted.count(self.store, session.project, session_id, record_id, first)
                if first:  # Retention may have removed it, and left its share.
                    forget_session(self.sessions.repository(session.repository).graph, session_id)
                self.sessions.changed.add(session_id)
                calls += bool(moment.outcome)
        return calls

    def set_aside(self, ticket: str, unreadable: bool, notice: str = "") -> None:
        """Count a spool entry that could not be taken."""
        with self.transaction(ticket=ticket):
            self.store.tally.unreadable += unreadable
            self.store.tally.set_aside += 1
            if notice:
                self.store.notify(notice)

    def has_taken(self, ticket: str) -> bool:
        """Only the last entry can be both committed and still in the spool."""
        return ticket == self.store.tally.ticket

    def end(self, session_id: str, reason: str) -> None:
        """Close a session whose client did not."""
        summary = self.sessions.summary(session_id)
        self.live.pop(session_id, None)
        if summary:
            event = Event(Occasion.END, session_id, summary.last_at, project=summary.project, source=reason)
            self.take([Request(event, summary.repository, late=True, listed_at=summary.listed_at)])
            log.info("Closed session %s: %s.", short_id(session_id), reason)

    def dream(self, session: Session, request: DreamRequest) -> Dream:
        with self.transaction(session.id):
            if request in session.dreaming.due:
                session.dreaming.due.remove(request)
            record = run_dream(self.sessions, session, request, self.clock.wall(), self.dates.believed())
            self.store.save_dream(session, record)
            if request.trigger != "full":  # Those come in the middle of work.
                bill_of(self.store, session.id, session.steps)
            self.sessions.save_memory(session.project, session.repository, record.at)
            self.sessions.checkpoint(session, keep_previous=request.trigger != "full")  # Those come too often.
            self.store.tally.dreams += 1
        log.info("Session %s dreamt (%s): %d changes.", short_id(session.id), request.trigger, len(record.changes))
        self._tell(record)
        return record

    def amend(self, session: Session, loops: Sequence[Loop] = ()) -> None:
        """Store a change that is not in the log, such as an operator's."""
        with self.transaction(session.id):
            for loop in loops:
                self.store.save_loop(loop)
            self.sessions.checkpoint(session)
        self.components.record(loops)
        if session.id in self.live and not self.live[session.id].silent:
            self.post_note(session)
        if session.dreaming.due:
            self.dreamers[session.id] = None

    @contextmanager
    def remembering(self, project: str, repository: str) -> Iterator[None]:
        """Store what the block changes in a project or its repository, such as a pin or a switch."""
        with self.transaction():
            yield
            self.sessions.save_memory(project, repository, self.clock.wall())
        self.publisher.doubt()
        self.store.sync()  # The user is about to be told that it is done, so a power cut must not undo it.

    def tidy(self) -> None:
        """Between pieces of work: shed idle sessions, and store whatever reading them has mended."""
        if self.sessions.is_crowded or self.store.database.has_staged:
            with self.transaction():
                self.sessions.trim()

    def persist(self) -> None:
        self.sessions.persist()
        self.dates.save(self.store)
        self.store.sync()

    def close(self) -> None:
        self.store.attend_with(lambda: None)
        self.publisher.close()
        if self.fault:
            self.store.abandon()
        else:
            self.sessions.persist()
            self.dates.save(self.store)
            if self.store.lingering:
                purge_at_once(self.store)
            self.store.close()

    def _read_rulebook(self) -> None:
        self.rulebook.read(self.store)
        for name, known in self.rulebook.repositories.items():
            if (
                not known.mark
                and (mark := mark_of(name))
                and (shared := self.store.read_or_report(schema.REPOSITORY, name))
            ):
                shared.mark = known.mark = mark
                self.store.write(schema.REPOSITORY, shared, name)
        self.rulebook.post()

    @contextmanager
    def transaction(self, session_id: str = "", ticket: str = "") -> Iterator[None]:
        """Commit at the end, or undo in store and memory alike."""
        store, before = self.store, replace(self.store.tally)
        try:
            yield
            store.tally.ticket = ticket or store.tally.ticket
            if store.tally != before:
                store.write(schema.TALLY, store.tally)
            store.commit()
        except BaseException:
            store.database.rollback()
            store.tally = before
            self.sessions.discard(session_id)
            self.sessions.drop_memory()
            raise

    def _follow_rules(self, session: Session, requests: Sequence[Request]) -> None:
        event = requests[-1].event
        paths = [path for each in requests if (call := each.event.call) for path in (*call.reads, *call.writes)]
        if paths or event.name in (Occasion.START, Occasion.PROMPT):
            self.rule_cache.follow(session, paths, afresh=event.name == Occasion.START)
        if event.name == Occasion.START and not requests[-1].late:
            self.rule_cache.wait_for_first(session, self.store.database.attend)

    def _start_empty(self) -> None:
        self.sessions = Sessions(self.store, lambda: self.config.watch, self.rulebook)
        self.components = Components(self.clock)
        self.live, self.dreamers = {}, {}

    def _starts_on_a_loss(self, session: Session, event: Event) -> bool:
        """A loss counts only if it is of what the start needed, and nothing took its place."""
        if session.previous_session_id or not (lost := self.sessions.lost):
            return False
        follows = source_of(event) in ("startup", "fork")
        return session.id in lost or (follows and self.store.pointer(session.project) in lost)

    def _record(self, session: Session, request: Request, effects: Effects, moment: Moment, client_pid: int) -> None:
        name, tally = request.event.name, self.store.tally
        before = self.store.summary(session.id) if name == Occasion.START else None
        if before and before.project != session.project:
            remove_session(self.store, before)  # It is overwritten, and its log must not follow it here.
        self.store.log(session, schema.Logged(request, moment))
        for loop in effects.loops:
            self.store.save_loop(loop)
        tally.events += 1
        tally.calls += bool(moment.outcome)
        tally.nudges += effects.confirmed is Response.NUDGE
        self.sessions.changed.add(session.id)
        if effects.shared:
            self.sessions.save_memory(session.project, session.repository, request.event.at)
            self.publisher.doubt()
        # Recovery replays a log only for a session marked open, and what draws on other sessions cannot be replayed.
        moved = client_pid not in (0, session.client_pid)
        hinted = effects.intervention and effects.intervention.response is Response.HINT
        if moved or effects.shared or hinted or session.id not in self.live or name in (Occasion.START, Occasion.END):
            session.client_pid = client_pid or session.client_pid
            self.sessions.checkpoint(session)

    def _note(self, session: Session, presence: Presence | None = None) -> None:
        self.live.pop(session.id, None)
        if not session.ended and not session.learned:
            self.live[session.id] = presence or Presence(
                self.clock.steady(),
                session.last_at,
                session.client_pid,
                session.transcript_path,
                project=session.project,
                client=session.client,
            )
        if session.dreaming.due:
            self.dreamers[session.id] = None

    def _announce(self, session: Session, effects: Effects) -> None:
        moment = effects.moment
        if moment is None:
            return
        self.components.record(effects.loops)
        self.components.follow(session, moment.agent_id, looked=moment.event in AFTER_CALLS)
        self._tell(moment)
        if sent := effects.intervention:
            log.info("Session %s: %s for %s.", short_id(session.id), sent.response, ", ".join(sent.findings))
        for loop in effects.loops:
            self._tell(loop)

    def _tell(self, news: News) -> None:
        for listener in self.listeners:
            listener(news)
