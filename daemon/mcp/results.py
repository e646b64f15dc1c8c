"""What the tools return. These are also filters: a field of the daemon's answer that is not named here stays out."""

import time
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator

IC = Annotated[float, Field(description="Identity continuity, 0 to 1. Under 0.7 is off course, under 0.5 a crisis.")]
R = Annotated[float, Field(description="How well the 13 oscillators agree, 0 to 1. Lasting trouble lowers it.")]
Time = Annotated[float, Field(description="Seconds since 1970.")]
Context = Annotated[str, Field(description="What a hook would have given the model. Often empty.")]
_Client = Annotated[str, Field(description="The coding agent that ran the session. Empty for Claude Code.")]


class Result(BaseModel):
    @classmethod
    def of(cls, *parts: dict[str, Any], **fields: Any) -> Self:
        """Later parts win."""
        return cls.model_validate({name: value for part in (*parts, fields) for name, value in part.items()})


class OfSession(Result):
    session_id: str


class Finding(Result):
    kind: str
    evidence: str


class Subagent(Result):
    agent_id: str
    ic: IC
    status: str
    findings: list[str]


class Continuity(OfSession):
    live: bool = Field(description="False once the session has ended.")
    ic: IC
    status: str
    classification: str
    is_crisis: bool
    r: R
    calls: int = Field(description="The main agent's tool calls so far.")
    findings: list[Finding]
    subagents: list[Subagent]
    previous_session_id: str | None
    cross_session_ic: float


class Facet(Result):
    name: str
    value: float = Field(description="0 to 1, where 1 is on course.")
    explanation: str
    evidence: str


class EgoState(OfSession):
    ic: IC
    status: str
    goal: str
    purpose_vector: list[float] = Field(description="The facets' values, in their order.")
    facets: list[Facet]
    trend: list[float] = Field(description="IC after each of the latest calls, oldest first.")


class KuramotoState(OfSession):
    r: R
    synchronization: str
    phases: list[float] = Field(description="One for each facet, in radians.")
    coupling: float
    strain: float = Field(description="The facets' combined deficit, which pulls the phases apart.")


class ConsciousnessState(OfSession):
    state: str
    consciousness: float = Field(description="C, which is r × reflection × differentiation.")
    r: R
    reflection: float
    differentiation: float
    ic: IC


class GraphSize(Result):
    files: int
    commands: int
    failures: int
    fixes: int
    links: int
    sessions: int


class MemeticStatus(OfSession):
    entropy: float = Field(description="Recent surprise, 0 to 1. Over 0.7 calls for a mental check.")
    coherence: float = Field(description="How much of the recent work was on course, 0 to 1.")
    quadrant: str
    guidance: str
    dreams: int
    graph: GraphSize


class LoopHealth(Result):
    component: str
    status: str
    reason: str
    loops_initiated: int
    loops_closed: int
    loops_timed_out: int


class Health(Result):
    session_id: str | None
    healthy: bool
    summary: str
    version: str
    mode: str
    store_ok: bool
    events_waiting: int
    hooks_firing: bool | None = Field(description="In this session. Null unless it is live.")
    loops: list[LoopHealth] = Field(description="The last day's feedback loops, for each of this session's agents.")


class Dream(Result):
    at: Time
    rationale: str
    phase: str
    changes: list[str]
    recalled: str = Field(description="How the present failure went away before, if it ever did.")


class Dreamt(OfSession):
    dreamed: bool = Field(description="False if nothing has happened since the last dream.")
    dream: Dream | None


class MentalCheck(OfSession):
    on_course: bool
    goal: str
    ic: IC
    entropy: float
    findings: list[Finding]
    dream: Dream


class Started(OfSession):
    resumed: bool
    ic: IC
    previous_session_id: str | None
    cross_session_ic: float
    context: Context


class Ended(OfSession):
    ended: str
    ic: IC
    calls: int
    nudges: int


class Scored(OfSession):
    ic: IC
    r: R
    status: str
    calls: int
    findings: list[str]
    context: Context
    notice: str = Field(description="What a hook would have shown the user. Often empty.")
    dream_triggered: bool


class Brief(Result):
    session_id: str | None
    brief: str = Field(description="Empty if nothing is known yet.")


class Memory(Result):
    kind: str
    text: str
    strength: float
    last_seen: Time
    sessions: int


class Excerpt(Result):
    kind: str = Field(description="prompt, answer, plan, question, commit, command, failure or file.")
    at: Time
    date: str = Field(default="", description="The same, in local time.")
    text: str
    ref: str = Field(description="For get_turns.")

    @model_validator(mode="after")
    def _dated(self) -> Self:
        self.date = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.at))
        return self


class Match(Excerpt):
    session_id: str
    client: _Client
    also: list[Excerpt] = Field(description="The same session's next best.")


class Turn(Result):
    passages: list[Excerpt]
    left_out: int


class Turns(OfSession):
    client: _Client
    turns: list[Turn]
    earlier: str = Field(description="The ref of the turn before these, if there is one.")
    later: str


class Recalled(Result):
    results: list[Match] = Field(default=[], description="One for each session, best first.")
    missing_words: list[str] = Field(default=[], description="Those of the query that no session holds.")
    incomplete: str = Field(default="", description="Why some sessions were not searched. Mostly empty.")
    memories: list[Memory]
    graph: GraphSize
