"""What goes into a step and what comes out. All but `Effects` is also stored."""

from enum import StrEnum

from msgspec import Struct

from context_graph.daemon.events.event import Event
from context_graph.daemon.loops import FeedbackLoopCycle
from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.memory.dreams import Phase
from context_graph.daemon.rules.verdict import Verdict


class Request(Struct, omit_defaults=True):
    """An event, and how the hook that brought it was called."""

    event: Event
    repository: str = ""  # What the project's worktrees share. Outside git, the project itself.
    late: bool = False  # Nobody is waiting for the reply, so nothing can be delivered.
    auto_dream: bool = True
    on_change: bool = True
    style: str = "standard"
    learned: bool = False  # From an old transcript.
    parent: str | None = None  # Of a fork. None takes the project's latest session, and "" none.
    listed_at: float = 0  # Set if the clock has stepped back: a time after that of every event before it.
    restore: Digest | None = None  # After a rewind, what the session knew before the turns that were taken back.
    outer: str = ""  # As in `Session`.
    verdict: Verdict | None = None  # The guard's, on a proposed call.
    audited: bool = False  # Played only for an audit, which wants the events and the guard's verdicts, and no memory.

    @property
    def is_scored(self) -> bool:
        """Facets, findings and IC serve to steer a session, and one that is learned or audited is over."""
        return not (self.learned or self.audited)


class Receipt(Struct, frozen=True, array_like=True):
    """A hook confirms that it printed an intervention."""

    session_id: str
    agent_id: str
    intervention_id: str


class Response(StrEnum):
    NUDGE = "nudge"
    BRIEF = "brief"  # A crisis dream's brief.
    ESCALATION = "escalation"  # For the human, not the model.
    EXTENSION = "extension"  # At the end of a turn, which then goes on.
    NOTICE = "notice"  # For the human alone.
    STOP = "stop"  # Of a call, which then does not run.
    HINT = "hint"  # A fact from another session, given once.


class Intervention(Struct, omit_defaults=True):
    id: str
    response: Response
    text: str
    at: float
    call: int
    ic: float
    findings: list[str]
    loop_id: str
    recalls: bool  # It may quote what other sessions taught the graph.
    agent_id: str = ""
    delivered: bool = False
    wrong: bool = False


class Arm(StrEnum):
    """Which side of the comparison a loop is on. Only loops that were assigned at random are on one."""

    NONE = ""
    NUDGED = "nudged"
    WITHHELD = "withheld"


class Loop(Struct, omit_defaults=True):
    """A feedback loop, with what became of the agent."""

    cycle: FeedbackLoopCycle
    session_id: str
    kind: str
    arm: Arm = Arm.NONE
    nudges: int = 0  # Those delivered.
    calls: int = 0  # From the decision to the recovery, or to when we stopped looking.
    recovered: bool = False
    wrong: bool = False


class DreamRequest(Struct, omit_defaults=True):
    trigger: str  # crisis, mental check, compaction, session end, idle, full, recall, learn or manual.
    rationale: str
    phase: Phase = Phase.FULL_CYCLE
    agent_id: str = ""


class Dream(Struct):
    session_id: str
    at: float
    trigger: str
    rationale: str
    phase: Phase
    changes: list[str] = []
    recalled: str = ""
    findings: list[str] = []  # Those that held when it ran.


class Moment(Struct):
    """An agent's numbers just after an event: one point of a timeline."""

    at: float
    session_id: str
    event: str
    agent_id: str = ""
    call: int = 0  # The session's calls so far, subagents' included.
    summary: str = ""
    outcome: str = ""
    ic: float = 1.0
    r: float = 1.0
    status: str = "Healthy"
    facets: list[float] = []
    findings: list[str] = []
    intervention: Intervention | None = None
    injected: int = 0  # The characters that the model was given at this event.
    check: bool = False  # The call ran tests, a linter or a compiler.


class Decision(StrEnum):
    """What the client is asked to do, beyond showing text."""

    PROCEED = ""
    STOP_CALL = "stop call"  # `context` is the reason.
    EXTEND_TURN = "extend turn"  # `context` is the reason.
    REPORT_LOSS = "report loss"  # The state that this start needed is gone for good.


class Effects(Struct):
    moment: Moment | None = None  # None if the event was ignored.
    context: str = ""  # For the model.
    notice: str = ""  # For the human.
    warning: str = ""  # For stderr.
    intervention: Intervention | None = None  # Which of the above awaits a receipt.
    confirmed: Response | None = None  # What a receipt has just shown to be delivered.
    loops: list[Loop] = []  # Those that changed.
    decision: Decision = Decision.PROCEED
    shared: bool = False  # The repository's rules or traps have changed.
    lasting: bool = False  # The user has declared a rule, which a power cut must not undo.

    @property
    def is_silent(self) -> bool:
        return not (self.context or self.notice or self.warning or self.intervention or self.decision)
