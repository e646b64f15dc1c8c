"""Everything that one step has in hand, so that handlers take one argument."""

from collections.abc import Callable

from msgspec import Struct, field

from context_graph.daemon.engine.records import Effects, Request
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import EVERYTHING, Agent, Project, Repository, Session, World
from context_graph.daemon.events.event import Event, Missing
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding
from context_graph.daemon.rules.rule import Rule


class Outside(Struct, frozen=True):
    """What a step may want to know, and the world does not store."""

    written: Callable[[Session], list[Rule]] = lambda _: []  # The rules of its instruction files.
    reminders: Callable[[Session], list[Rule]] = lambda _: []  # Those of them that have a reminder.
    live: Callable[[str, float], list[str]] = lambda _project, _now: []  # Its sessions, the latest first.
    # By project and path, the session that last wrote the file. It spares looking through all that are live.
    writers: dict[tuple[str, str], str] = {}
    is_present: Callable[[str, Missing], bool] = lambda _project, _missing: False  # On disk, now.


class StepContext(Struct):
    world: World
    settings: Settings
    request: Request
    session: Session
    agent: Agent
    health: str = ""
    effects: Effects = field(default_factory=Effects)
    outside: Outside = field(default_factory=Outside)

    @property
    def event(self) -> Event:
        return self.request.event

    @property
    def project(self) -> Project:
        return self.world.project(self.session.project)

    @property
    def repository(self) -> Repository:
        return self.world.repository(self.session.repository)

    @property
    def may_speak(self) -> bool:
        return not self.request.late and self.settings.mode != "observe"

    @property
    def troubles(self) -> list[Finding]:
        """The findings of this turn to act on. Muted ones still move the numbers."""
        findings = (finding for finding in self.agent.findings if finding.kind is not Kind.STILL_BROKEN)
        return [finding for finding in findings if finding.is_trouble and not self.is_muted(finding.kind)]

    def is_muted(self, kind: Kind) -> bool:
        muted = self.session.muted + self.project.muted
        return kind in muted or EVERYTHING in muted
