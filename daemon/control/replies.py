"""What the daemon answers. The handlers, `cgctl` and the MCP server are all typed by these.

They are typed dictionaries, because they are shown as the JSON that they arrive as, and a front should not import the
engine to read them. `Record` stands for a stored struct that passes through whole. A text in `Annotated` describes
the field to a model.
"""

from typing import Annotated, Any, NotRequired, TypedDict

Record = Any
IC = Annotated[float, "Identity continuity, 0 to 1. Under 0.7 is off course, under 0.5 a crisis."]
R = Annotated[float, "How well the 13 oscillators agree, 0 to 1. Lasting trouble lowers it."]
Time = Annotated[float, "Seconds since 1970."]
SureGoal = Annotated[str, "In the user's words. Empty unless it is sure."]
Requests = Annotated[list[str], "The user's latest, oldest first."]
Context = Annotated[str, "What a hook would have given the model. Often empty."]


class Subagent(TypedDict):
    agent_id: str
    ic: IC
    status: str
    calls: int
    findings: list[str]


class CheckRun(TypedDict):
    command: str
    at: Time
    error: Annotated[str, "Empty if it passed."]


class _SessionFacts(TypedDict):
    session_id: str
    project: str
    repository: str
    status: str
    state: str
    calls: int
    goal: SureGoal
    requests: Requests
    findings: list[str]
    escalated: bool
    muted: list[str]
    nudges: int
    dreams: int
    started: Time
    last_at: Time
    listed_at: Time
    responded_at: Time
    ended: str
    previous_session_id: str | None
    cross_session_ic: float
    subagents: list[Subagent]
    trend: Annotated[list[float], "IC after each of the latest calls, oldest first."]
    events: int
    client_pid: int
    transcript_path: str
    learned: bool
    unchecked: Annotated[list[str], "The files edited since a check last passed, the latest first."]
    last_passed: CheckRun | None
    last_check: CheckRun | None
    client: str
    headline: Annotated[str, "What matters now, in plain words. Empty if nothing does."]
    stops: int
    hints: int
    injected: Annotated[int, "The characters that the model has been given."]


class Session(_SessionFacts):
    ic: IC
    r: R


class SessionRow(_SessionFacts):
    """A session in a list. While its hooks are silent its numbers are unknown."""

    ic: IC | None
    r: R | None
    live: Annotated[bool, "False once the session has ended."]
    health: str | None


class Store(TypedDict):
    version: int
    ok: bool
    full: bool  # It is waiting for disk space.
    bytes: int
    records: int
    commits: int


class Spool(TypedDict):
    waiting: int
    newer: int


class Daemon(TypedDict):
    running: bool
    pid: int
    version: str
    protocol: int
    hook_version: str | None
    home: str
    started: Time
    bell: str
    mode: str
    memory_bytes: int
    cpu_seconds: float
    events: int
    calls: int
    nudges: int
    dreams: int
    set_aside: int
    dropped: int
    unchecked: int  # Calls that ran without the guard's verdict.
    store: Store
    spool: Spool
    slo_breached: bool
    problems: list[str]


class Switch(TypedDict):
    project: str
    off: bool


class Status(TypedDict):
    daemon: Daemon
    sessions: list[SessionRow]
    here: Switch | None


class Finding(TypedDict):
    kind: str
    evidence: str


class Facet(TypedDict):
    name: str
    value: Annotated[float, "0 to 1, where 1 is on course."]
    explanation: str
    evidence: str


class Agent(TypedDict):
    agent_id: str
    goal: SureGoal
    requests: Requests
    calls: Annotated[int, "The agent's own tool calls so far."]
    ic: IC
    status: str
    classification: str
    is_crisis: bool
    r: R
    synchronization: str
    phases: Annotated[list[float], "One for each facet, in radians."]
    coupling: float
    strain: Annotated[float, "The facets' combined deficit, which pulls the phases apart."]
    state: str
    consciousness: Annotated[float, "C, which is r × reflection × differentiation."]
    reflection: float
    differentiation: float
    entropy: Annotated[float, "Recent surprise, 0 to 1. Over 0.7 calls for a mental check."]
    coherence: Annotated[float, "How much of the recent work was on course, 0 to 1."]
    quadrant: str
    guidance: str
    purpose_vector: Annotated[list[float], "The facets' values, in their order."]
    facets: list[Facet]
    findings: list[Finding]
    loop: Record | None


class GraphSize(TypedDict):
    files: int
    commands: int
    failures: int
    fixes: int
    links: int
    sessions: int


class Dream(TypedDict):
    session_id: str
    at: Time
    trigger: str
    rationale: str
    phase: str
    changes: list[str]
    recalled: Annotated[str, "How the present failure went away before, if it ever did."]
    findings: list[str]


class Why(TypedDict):
    session: SessionRow
    agents: list[Agent]
    interventions: list[Record]
    dreams: list[Dream]
    graph: GraphSize


class Edit(TypedDict):
    call: int
    paths: list[str]


class Timeline(TypedDict):
    session: SessionRow
    facets: list[dict[str, str]]
    moments: list[Record]
    edits: list[Edit]
    loops: list[Record]
    dreams: list[Dream]


class Component(TypedDict):
    component: str
    lifecycle: str
    status: str
    reason: str
    depth: int
    loops_initiated: int
    loops_closed: int
    loops_timed_out: int
    next_closure: Record | None


class Loops(TypedDict):
    """`ConsciousnessMetrics.to_dict()`, and more. A brief answer ends with `anomalies`."""

    window: float
    loops_initiated: int
    loops_closed: int
    loops_timed_out: int
    loops_abandoned: int
    average_latency: float
    p50_latency: float
    p99_latency: float
    closure_rate: float
    observation_interval: float
    pattern_frequency: dict[str, int]
    adaptation_frequency: dict[str, int]
    loops_per_second: float
    effectiveness_ratio: float
    is_operationally_conscious: bool
    components: list[Component]
    anomalies: list[Record]
    marked_wrong: NotRequired[int]
    withhold_share: NotRequired[float]
    effect: NotRequired[Record]
    recent: NotRequired[list[Record]]


class Objectives(TypedDict):
    window_seconds: float
    breached: bool
    objectives: list[Record]


class Muted(TypedDict):
    project: str
    session_id: str | None
    muted_in_project: list[str]
    muted_in_session: list[str]


class Disowned(TypedDict):
    session_id: str
    nudge: Record
    muted: list[str]


class Taken(TypedDict):
    session: Session
    context: Context
    notice: Annotated[str, "What a hook would have shown the user. Often empty."]
    dream_triggered: bool


class Brief(TypedDict):
    session_id: str | None
    project: str
    trigger: str
    brief: Annotated[str, "Empty if nothing is known yet."]


class Dreamt(TypedDict):
    session_id: str
    dreamed: Annotated[bool, "False if nothing has happened since the last dream."]
    dream: Dream | None


class MentalCheck(Agent):
    session_id: str
    on_course: bool
    dream: Dream


class Pins(TypedDict):
    repository: str
    pins: list[str]
    removed: NotRequired[str]


class Rule(TypedDict):
    id: str
    text: str
    source: str
    scope: str  # The folder or paths that it is kept to, or "session". Empty if it holds throughout.
    checked: bool  # All of it is.
    state: str  # Checked, partly checked, reminder or remembered.
    meaning: list[str]  # What is stopped, what satisfies it, and what is not covered.
    hard: bool
    dropped: bool
    unconfirmed: bool  # It holds nowhere until `cgctl rules confirm`.


class Rules(TypedDict):
    project: str
    rules: list[Rule]
    changed: Rule | None
    problems: list[str]
    lapses: list[str]  # Those of the problems for which something is not checked.
    armed: bool  # False if the guard is off or muted here.


class PastStops(TypedDict):
    count: int
    examples: list[str]  # The latest calls.


class RuleHistory(TypedDict):
    sessions: int
    calls: int
    stops: dict[str, PastStops]  # By the rule's id.


class AddedCheck(TypedDict):
    id: str
    meaning: list[str]


class Trial(TypedDict):
    stopped: bool
    reason: str
    unknown: bool  # The shell reader could not tell all that the command does.
    after_an_edit: list[str]  # The rules that would stop it once the agent has changed something.
    lapses: list[str]  # Why a file or a rule had no part in this.


class Goal(TypedDict):
    session_id: str
    goal: SureGoal
    requests: Requests


class Memory(TypedDict):
    kind: str
    text: str
    strength: float
    last_seen: Time
    sessions: int


class Recalled(TypedDict):
    """What the graph holds. The fields of `_search.Found` come with it."""

    repository: str
    memories: list[Memory]
    graph: GraphSize


class Forgotten(TypedDict):
    damaged_stores: NotRequired[int]  # They go too.
    project: str
    sessions: list[str]
    rules: list[str]  # The typed rules that go with those sessions.
    hard_rules_kept: list[str]  # And those of theirs that stay.
    set_aside_removed: NotRequired[int]


class Redacted(TypedDict):
    sessions: int
    records: int
    set_aside: int
    examples: list[str]  # Of the texts that change, as they read afterwards.


class Parcel(TypedDict):
    """A copy of the store in the transfer folder, which the asker moves away."""

    path: str
    records: int


class Repaired(TypedDict):
    records: int
    corrupt: list[str]
    notices: list[str]
    set_aside: str
