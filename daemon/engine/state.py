"""The engine's state, and the one protocol through which a step reaches it.

A session owns its agents and its digest. A project, which is a worktree, owns its common words and switches.
A repository owns what its worktrees share: rules, traps, what is missing or failing, and the graph.
"""

from collections.abc import Iterator
from typing import Protocol

from msgspec import Struct, field

from context_graph.daemon.audit.notes import Notes
from context_graph.daemon.engine.records import DreamRequest, Intervention, Loop
from context_graph.daemon.engine.scrubbing import Scrubber
from context_graph.daemon.findings.attempts import Attempts
from context_graph.daemon.findings.drift.lexicon import Lexicon
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding, Reading
from context_graph.daemon.findings.skipped_test import Skips
from context_graph.daemon.findings.watcher import Watch
from context_graph.daemon.identity import Identity
from context_graph.daemon.ledger.ledger import Ledger
from context_graph.daemon.memory.absences import Absence
from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.memory.old_failures import Baseline, OldFailure
from context_graph.daemon.memory.reruns import Reruns
from context_graph.daemon.memory.traps import Stumble, Trap
from context_graph.daemon.rules.guard_state import GuardState
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.stored_rules import StoredRules
from context_graph.daemon.secrets import known
from context_graph.daemon.secrets.known import Fingerprint
from context_graph.daemon.secrets.redactor import Redactor

MAIN = ""
EVERYTHING = "all"  # Among muted kinds.


class Trouble(Struct):
    """A finding that holds, and how far the response to it has got."""

    loop: Loop
    clock: float = 0  # When the loop's timeout started to run.
    decided_call: int | None = None  # The agent's calls when we first responded, or held back.
    answered_call: int = 0  # And when it was last spoken to.
    nudges: int = 0  # Delivered ones, counting those of the trouble that this is a relapse of.
    evidence: str = ""  # What the last nudge said was seen.
    nudged_on: str = ""  # The id of the call that it came with, until that call's batch has ended.
    offered: str = ""  # The intervention that awaits its receipt.
    offered_clock: float = 0
    brief: str = ""  # From a crisis dream, not yet delivered.
    briefed: bool = False
    overdue: bool = False  # The loop has timed out, so nudging has stopped.
    escalated: bool = False  # And the human has been told.
    cleared_call: int = 0


class Complaint(Struct):
    """The main agent's lasting finding, and how far the response to it has got."""

    trouble: Trouble
    due: str = ""  # The nudge, until it is delivered or the next prompt comes.
    told: bool = False  # A nudge has fallen due since the latest prompt.
    quiet: int = 0  # Prompts since the last complaint.


class Stop(Struct):
    """A call that the guard has stopped, and what the agent has done since."""

    loop: Loop
    call: int  # The verdict's digest of it.
    keys: list[str] = []  # Of the rules that it broke.


class Agent(Struct):
    id: str = MAIN
    watch: Watch = field(default_factory=Watch)
    identity: Identity = field(default_factory=Identity)
    goal: str = ""  # A subagent's own prompt. The main agent's goal is the digest's.
    calls: int = 0
    reading: Reading | None = None
    fell_at: float | None = None  # Since when a facet that can yield a finding has been low.
    trouble: Trouble | None = None
    last_trouble: Trouble | None = None
    stops: list[Stop] = []  # The latest.

    @property
    def findings(self) -> list[Finding]:
        return self.reading.findings if self.reading else []

    @property
    def kinds(self) -> list[str]:
        return [finding.kind.value for finding in self.findings]

    @property
    def kinds_and_stops(self) -> list[str]:
        """A stop holds until its loop ends, but says nothing about the calls that follow it."""
        return (
            [*self.kinds, Kind.RULE.value]
            if any(stop.loop.cycle.end_time is None for stop in self.stops)
            else self.kinds
        )

    @property
    def entropy(self) -> float:
        return self.reading.entropy if self.reading else 0.0

    @property
    def coherence(self) -> float:
        return self.reading.coherence if self.reading else 1.0


class Said(Struct, omit_defaults=True):
    """What a session has been told. The counts are of what was delivered."""

    interventions: list[Intervention] = []  # The latest.
    nudges: int = 0
    stops: int = 0
    hints: int = 0
    injected: int = 0  # Characters that the model was given.
    shown: str = ""  # The status and guidance that a prompt last showed the model.


class Hinting(Struct, omit_defaults=True):
    """What `hints` keeps of a session."""

    stumbles: list[Stumble] = []
    told: list[int] = []  # Digests of the hints that it has had, or has no need of.
    looked: dict[str, float] = {}  # When it last read or wrote each file.
    wrote: dict[str, float] = {}  # When it last wrote each file.
    baseline: Baseline = field(default_factory=Baseline)
    reruns: Reruns = field(default_factory=Reruns)


class OwnRules(Struct, omit_defaults=True):
    """How the rules in force differ for one session."""

    added: list[Rule] = []  # By its agent, each for words of the user's.
    untold: list[str] = []  # The keys of those that the user has yet to see.
    waived: list[str] = []  # The keys of those whose stop the user has called wrong.
    reminded: list[str] = []  # The keys of those that it has been reminded of, each with its agent.


class Dreaming(Struct, omit_defaults=True):
    due: list[DreamRequest] = []
    count: int = 0
    step: int = 0  # The session's steps when it last consolidated.


class Session(Struct):
    # Which session it is, and whose.
    id: str
    project: str = ""
    repository: str = ""
    started: float = 0
    last_at: float = 0
    client: str = ""  # Empty only in a stand-in for a session that does not exist.
    client_pid: int = 0
    transcript_path: str = ""
    learned: bool = False  # It comes from a transcript, not from hooks.
    outer: str = ""  # The session whose agent started this one. Its prompts are then not the user's.
    previous_session_id: str | None = None
    cross_session_ic: float = 1.0

    # How far it has got, which `step` keeps.
    steps: int = 0  # Events taken, which numbers the log.
    calls: int = 0
    seen: dict[str, None] = {}  # The latest tool_use_ids, oldest first.
    responded_at: float = 0  # When its model was last at work.
    listed_at: float = 0  # Its place in the index of times, if the clock has stepped back.
    # Seconds of work. It never steps back and a night's sleep hardly moves it, so cooldowns and timeouts use it.
    clock: float = 0
    ended: str = ""  # Why it ended, once it has.
    halted: str = ""  # What the last turn ended on, if that was an error, until work goes on.
    agents: dict[str, Agent] = field(default_factory=lambda: {MAIN: Agent()})
    finished: list[str] = []  # Subagents that have stopped.
    trend: list[float] = []  # The main agent's latest IC values.
    scheduled: list[int] = []  # Digests of the prompts that the agent has scheduled, oldest first.
    secrets: list[Fingerprint] = []  # By which to know its secrets again.
    names: dict[int, None] = {}  # Digests of what it has seen as code or as a path, which is no secret.
    muted: list[str] = []

    # Each of these has one module that changes it.
    digest: Digest = field(default_factory=Digest)
    ledger: Ledger = field(default_factory=Ledger)
    guard: GuardState = field(default_factory=GuardState)
    own_rules: OwnRules = field(default_factory=OwnRules)
    attempts: Attempts = field(default_factory=Attempts)
    complaint: Complaint | None = None
    skips: Skips = field(default_factory=Skips)
    hinting: Hinting = field(default_factory=Hinting)
    dreaming: Dreaming = field(default_factory=Dreaming)
    said: Said = field(default_factory=Said)

    @property
    def main(self) -> Agent:
        return self.agents[MAIN]

    def goal_of(self, agent: Agent) -> str:
        return self.digest.goal if agent.id == MAIN else agent.goal

    def component(self, agent: Agent) -> str:
        return f"{self.id}/{agent.id}" if agent.id else self.id

    def request_dream(self, request: DreamRequest) -> None:
        if all((due.trigger, due.agent_id) != (request.trigger, request.agent_id) for due in self.dreaming.due):
            self.dreaming.due.append(request)


class Project(Struct):
    root: str
    lexicon: Lexicon = field(default_factory=Lexicon)
    off: bool = False
    muted: list[str] = []
    saved_at: float = 0


class Repository(Struct):
    name: str
    pins: list[str] = []
    graph: Graph = field(default_factory=Graph)
    saved_at: float = 0
    rules: StoredRules = field(default_factory=StoredRules)
    traps: list[Trap] = []
    mark: str = ""  # By which it is known again at another path.
    replaced: dict[str, float] = {}  # The marks of clones that were at this path before, and when each was found gone.
    absences: list[Absence] = []
    old_failures: list[OldFailure] = []
    audit: Notes = field(default_factory=Notes)

    @property
    def standing(self) -> list[str]:
        """The rules that hold in every session."""
        return self.pins + self.rules.lasting


class World(Protocol):
    @property
    def fingerprint_key(self) -> bytes:
        """The key under which secrets are fingerprinted."""

    def session(self, session_id: str) -> Session | None: ...

    def add(self, session: Session) -> None: ...

    def project(self, root: str) -> Project: ...

    def repository(self, name: str) -> Repository: ...

    def latest(self, project: str) -> Session | None:
        """The session that last did any work in this project."""

    def mark_latest(self, session: Session) -> None: ...

    def active(self, project: str) -> Iterator[Session]:
        """The project's sessions that have made a call, the latest first."""

    def last_responding_at(self, project: str, at: float) -> str | None:
        """The parent of a fork, known by the time of its last response. "" if none fits, None if it cannot be told."""

    def take_out(self, session: Session, scrubber: Scrubber, now: float) -> None:
        """Remove the secrets that the scrubber has just learned from all that the session has left."""


def redactor_for(world: World, session: Session | None, redact: Redactor) -> Redactor:
    """A value that is once known as a secret is one in all of its session."""
    secrets, names = (session.secrets, session.names) if session else ([], {})
    return redact.remembering(secrets, world.fingerprint_key, names)


def holds_secret(world: World, secrets: list[Fingerprint], text: str) -> bool:
    return bool(secrets) and any(known.find(text, secrets, world.fingerprint_key))


def scrub(world: World, session: Session, scrubber: Scrubber) -> None:
    for record in (session, world.repository(session.repository), world.project(session.project)):
        scrubber.clean(record)


def is_off(world: World, project: str, repository: str) -> bool:
    """The main worktree's switch holds for the others too."""
    return world.project(project).off or (repository not in ("", project) and world.project(repository).off)


class MemoryWorld:
    """A world that starts from nothing and stores nothing."""

    @property
    def fingerprint_key(self) -> bytes:
        return b""

    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}
        self._projects: dict[str, Project] = {}
        self.repositories: dict[str, Repository] = {}
        self._latest: dict[str, Session] = {}

    def session(self, session_id: str) -> Session | None:
        return self.sessions.get(session_id)

    def add(self, session: Session) -> None:
        self.sessions[session.id] = session

    def project(self, root: str) -> Project:
        if root not in self._projects:
            self._projects[root] = Project(root)
        return self._projects[root]

    def repository(self, name: str) -> Repository:
        if name not in self.repositories:
            self.repositories[name] = Repository(name)
        return self.repositories[name]

    def latest(self, project: str) -> Session | None:
        return self._latest.get(project)

    def mark_latest(self, session: Session) -> None:
        self._latest[session.project] = session

    def active(self, project: str) -> Iterator[Session]:
        own = (session for session in self.sessions.values() if session.project == project and session.calls)
        return iter(sorted(own, key=lambda session: -session.last_at))

    def last_responding_at(self, project: str, at: float) -> None:
        return None

    def take_out(self, session: Session, scrubber: Scrubber, now: float) -> None:
        scrub(self, session, scrubber)
