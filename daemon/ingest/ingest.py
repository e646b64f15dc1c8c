"""The one way in. Hooks, `replay` and `learn` all turn a client's payload into requests for the engine here."""

from collections.abc import Callable, Iterator

import psutil
from msgspec import Struct
from msgspec.structs import replace

from context_graph.daemon.clients.client import Client, Follower, Heading, Hearing
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import Json
from context_graph.daemon.clients.known import client_named
from context_graph.daemon.clients.prompts import unwrapped, with_words
from context_graph.daemon.engine.opening import PLAIN, predecessor, source_of
from context_graph.daemon.engine.records import Request
from context_graph.daemon.engine.scrubbing import Scrubber
from context_graph.daemon.engine.state import Session, World, redactor_for
from context_graph.daemon.engine.step import lacks_goal
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.ingest import workspace
from context_graph.daemon.ingest.git import standing_of
from context_graph.daemon.ingest.idle_writes import drop_idle_writes
from context_graph.daemon.ingest.recorded_calls import Recordings
from context_graph.daemon.ingest.turns import Turns, lines_after
from context_graph.daemon.memory.digest import files_in_flight
from context_graph.daemon.secrets.redactor import Redactor

# Without pids to go by, a session that was heard this many seconds ago is taken to be running still.
RECENT = 600


class Arrival(Struct):
    """A payload, and how it came."""

    client: Client
    payload: Json
    at: float
    folder: str = ""  # The project's, where that is known better than from the payload.
    fallback_folder: str = ""
    pid: int = 0  # The client's.
    live: bool = False  # The files on disk are still those that the session sees.
    attended: bool = False
    late: bool = False
    learned: bool = False
    audited: bool = False
    auto_dream: bool = True
    on_change: bool = True
    style: str = "standard"
    outer: str = ""  # The live session whose client is among the ancestors of this one's.


def heading_of(arrival: Arrival) -> Heading:
    heading = arrival.client.heading(arrival.payload)
    if not heading.session_id.isprintable():
        raise PayloadError("the payload's session_id is not a line of text")
    return heading


def place_of(session: Session | None, heading: Heading, arrival: Arrival) -> workspace.Place:
    """A session keeps its project until it starts again, wherever its agent goes."""
    if session and (heading.name != Occasion.START or heading.source == "compact" or arrival.learned):
        return workspace.Place(session.project, session.repository)
    return workspace.locate(arrival.folder or heading.cwd or arrival.fallback_folder)


def arrival_of(payload: Json, at: float, fields: dict[str, str], awaited: bool) -> Arrival:
    """`fields` are those of a spool entry's header."""
    client, pid = client_named(fields.get("from", "")), fields.get("client", "")
    return Arrival(
        client,
        payload,
        at,
        folder=fields.get("project", ""),
        fallback_folder=fields.get("cwd", ""),
        pid=int(pid) if pid.isdecimal() and len(pid) < 10 else 0,
        live=True,
        attended=fields.get("attended") == "1" or client.is_attended(payload),
        late=not awaited,
        auto_dream="auto-dream" in fields,
        on_change="on-change" in fields,
        style=PLAIN if "plain" in fields else fields.get("format", "standard"),
    )


class Ingest:
    def __init__(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """`meanwhile` is called during any wait."""
        self._meanwhile = meanwhile
        self._turns = Turns()
        self._recordings = Recordings()
        self._followers: dict[str, Follower] = {}

    def requests(
        self, world: World, arrival: Arrival, redact: Redactor, heading: Heading | None = None
    ) -> list[Request]:
        """At least one. The last is of the payload's own event. `heading` spares reading that again."""
        client = arrival.client
        if not (arrival.live and client.follower):
            return self._of_payload(world, arrival, heading or heading_of(arrival), redact)
        if client.name not in self._followers:
            self._followers[client.name] = client.follower()
        session = world.session(heading_of(arrival).session_id)
        hearing = Hearing(arrival.pid, ("ended" if session.ended else "open") if session else "unknown", lines_after)
        payloads = self._followers[client.name].payloads(arrival.payload, hearing)
        arrivals = (replace(arrival, payload=each, attended=each.get("attended") is True) for each in payloads)
        return [request for each in arrivals for request in self._of_payload(world, each, heading_of(each), redact)]

    def _of_payload(self, world: World, arrival: Arrival, heading: Heading, redact: Redactor) -> list[Request]:
        if (name := own_session_id(world, heading, arrival)) != heading.session_id:
            arrival, heading = replace(arrival, outer=heading.session_id), heading._replace(session_id=name)
        session = world.session(heading.session_id)
        if session is None:
            self._turns.forget(heading.session_id)  # What the user had us forget must not come back with a rewind.
        redact = redactor_for(world, session, redact)
        arrivals = (*self._corrections(heading, arrival), *self._as_recorded(session, heading, arrival))
        requests = [
            request for told, its_heading in arrivals for request in self._requests(world, told, its_heading, redact)
        ]
        requests[-1].event.names = redact.names_met
        if redact.learned:
            requests[-1].event.secrets = list(redact.learned.values())
            if session:
                world.take_out(session, Scrubber(redact), arrival.at)
        for request in requests:
            if request.restore and session and (session.secrets or redact.learned):
                Scrubber(redact).clean(request.restore)  # It may be from before a secret was known.
        return requests

    def _corrections(self, heading: Heading, arrival: Arrival) -> Iterator[tuple[Arrival, Heading]]:
        """No hook says that a prompt follows a rewind, or that nobody typed it. The transcript does, a moment later."""
        if arrival.live and (found := self._turns.as_recorded(arrival.client, heading)):
            payload, recorded = found
            told = replace(arrival, payload=payload, late=True, live=False)
            yield told, recorded._replace(session_id=heading.session_id, rewinds=recorded.rewinds or recorded.turn)

    def _as_recorded(
        self, session: Session | None, heading: Heading, arrival: Arrival
    ) -> Iterator[tuple[Arrival, Heading]]:
        """The payload itself comes last, after any calls that only the transcript tells of."""
        if arrival.live and arrival.client.hooks_omit:
            since = session.last_at if session else arrival.at
            found = self._recordings.up_to(arrival.client, heading, arrival.payload, arrival.at, since)
            arrival = replace(arrival, payload=found.own, attended=found.attended)
            late = arrival.late or heading.name not in (Occasion.CALL, Occasion.PROPOSAL)
            for payload in found.missed if session and heading.name != Occasion.START else ():
                if session and (missed := arrival.client.heading(payload)).call not in session.seen:
                    yield replace(arrival, payload=payload, late=late), missed._replace(session_id=heading.session_id)
        yield arrival, heading

    def _requests(self, world: World, arrival: Arrival, heading: Heading, redact: Redactor) -> Iterator[Request]:
        client, session = arrival.client, world.session(heading.session_id)
        place = root = place_of(session, heading, arrival)
        if arrival.learned and arrival.folder and not f"{heading.cwd}/".startswith(f"{place.project}/"):
            # In a project that has moved, paths are relative to where it was.
            root = place._replace(project=heading.cwd)
        flags = (arrival.late, arrival.auto_dream, arrival.on_change, arrival.style, arrival.learned)
        scored = not (arrival.learned or arrival.audited)
        reading = (arrival.payload, arrival.at, root.project, redact, session.seen if session else (), scored)
        events = client.events(*reading)
        # A secret that one field gives away may also stand in a field that was read before it.
        for event in client.events(*reading) if redact.learned else events:
            event.session_id, event.project, event.client = heading.session_id, place.project, client.name
            event.attended = arrival.attended
            if event.name == Occasion.PROMPT and session and heading.prompt_digest in session.scheduled:
                event = with_words(event, "", redact)
            elif arrival.live and not event.prompt and lacks_goal(session, event.agent_id):
                task = workspace.subagent_prompt(event.transcript_path, event.agent_id, client)
                event = with_words(event, unwrapped(task), redact)
            if event.call and not (session and session.hinting.stumbles):
                event.call.diff = ""
            if event.call and session and event.call.reads and not event.call.command:
                event.call.rereads = all(map(session.digest.has_met, event.call.reads))
            request = Request(event, place.repository, *flags, outer=arrival.outer, audited=arrival.audited)
            if event.name == Occasion.PROMPT and not event.agent_id:
                doubted = arrival.live and bool(event.prompt) and not client.undone_turn
                request.restore = self._turns.begin(heading, session, doubted)
            elif event.name == Occasion.END and not client.undone_turn:
                self._turns.forget(heading.session_id)
            elif session and event.name == Occasion.START:
                if arrival.live and client.undone_turn and heading.source == "resume":
                    heading = heading._replace(rewinds=client.undone_turn(heading.transcript_path))
                request.restore = self._turns.take_back(heading)
                if arrival.learned:
                    event.source = "compact"  # Any other would start the session again.
            if arrival.live:
                if heading.source == "fork":
                    request.parent = client.forked_from(heading.transcript_path) or None
                _survey(world, request, heading, redact, self._meanwhile)
            yield request


def own_session_id(world: World, heading: Heading, arrival: Arrival) -> str:
    """A run that starts under the id of a session that is still running is a session of its own."""
    outer = world.session(heading.session_id)
    if outer is None or outer.learned or arrival.learned:
        return heading.session_id
    apart = 0 != arrival.pid != outer.client_pid != 0
    name = f"{outer.id}+{arrival.pid if apart else 'nested'}"
    if (inner := world.session(name)) and not inner.ended:
        return name
    if heading.name != Occasion.START or outer.ended or heading.source not in ("startup", "resume"):
        return outer.id
    if arrival.live and arrival.client.is_held(heading.transcript_path) is not None:
        return outer.id  # Whoever had it has let it go, though a process that serves others too lives on.
    if apart and psutil.pid_exists(outer.client_pid):
        # A person who resumes a session in a second terminal wants that session.
        return outer.id if heading.source == "resume" and arrival.attended else name
    at_work = bool(outer.digest.request) and 0 <= arrival.at - outer.last_at < RECENT
    return name if heading.source == "startup" and at_work and (arrival.late or not apart) else outer.id


def _survey(world: World, request: Request, heading: Heading, redact: Redactor, meanwhile: Callable[[], None]) -> None:
    event = request.event
    if event.call:
        workspace.bring_home(event.call, event.project)
        event.workspace = workspace.survey(event.project, event.call.writes + event.call.reads, redact)
        if not request.late:  # In a backlog, the disk shows what later calls did.
            drop_idle_writes(event, world.session(event.session_id))
    elif event.name == Occasion.START:
        if event.source == "fork" and heading.idle is not None:
            request.parent = world.last_responding_at(event.project, event.at - heading.idle)
        previous = predecessor(world, request)
        event.workspace = workspace.survey(event.project, files_in_flight(previous.digest) if previous else [], redact)
        if previous and source_of(event) == "startup":
            event.workspace.standing = standing_of(event.project, previous.ledger.edits, redact, meanwhile)
