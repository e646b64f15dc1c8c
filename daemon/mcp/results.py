"""What the tools return. Each takes the fields that it names from the daemon's replies, and the rest stays out."""

import time
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self, TypeVar, get_args, get_origin, get_type_hints

from pydantic import BaseModel, Field, create_model, model_validator

from context_graph.daemon.control import audit, replies, search

_Model = TypeVar("_Model", bound=BaseModel)


def _showing(reply: type, names: str = "") -> Callable[[type[_Model]], type[_Model]]:
    """Add these fields of a reply, or all of them, with their types and descriptions."""
    hints = get_type_hints(reply, include_extras=True)
    fields: dict[str, Any] = {name: _field(hints[name]) for name in names.split() or hints}

    def extend(model: type[_Model]) -> type[_Model]:
        return create_model(model.__name__, __base__=model, __module__=__name__, **fields)

    return extend


def _field(hint: Any) -> tuple[Any, Any]:
    kind, description = get_args(hint) if get_origin(hint) is Annotated else (hint, None)
    return kind, Field(description=description)


class Result(BaseModel):
    @classmethod
    def of(cls, *parts: Mapping[str, object], **fields: Any) -> Self:
        """From replies and single fields. Later parts win."""
        return cls.model_validate({name: value for part in (*parts, fields) for name, value in part.items()})


class OfSession(Result):
    session_id: str


@_showing(replies.Finding)
class Finding(Result):
    pass


@_showing(replies.Subagent, "agent_id ic status findings")
class Subagent(Result):
    pass


@_showing(replies.SessionRow, "live previous_session_id cross_session_ic")
@_showing(replies.Agent, "ic status classification is_crisis r calls")
class Continuity(OfSession):
    findings: list[Finding]
    subagents: list[Subagent]


@_showing(replies.Facet)
class Facet(Result):
    pass


@_showing(replies.SessionRow, "trend")
@_showing(replies.Agent, "ic status goal requests purpose_vector")
class EgoState(OfSession):
    facets: list[Facet]


@_showing(replies.Agent, "r synchronization phases coupling strain")
class KuramotoState(OfSession):
    pass


@_showing(replies.Agent, "state consciousness r reflection differentiation ic")
class ConsciousnessState(OfSession):
    pass


@_showing(replies.GraphSize)
class GraphSize(Result):
    pass


@_showing(replies.SessionRow, "dreams")
@_showing(replies.Agent, "entropy coherence quadrant guidance")
class MemeticStatus(OfSession):
    graph: GraphSize


@_showing(replies.Component, "component status reason loops_initiated loops_closed loops_timed_out")
class LoopHealth(Result):
    pass


@_showing(replies.Daemon, "version mode")
class Health(Result):
    session_id: str | None
    healthy: bool
    summary: str
    store_ok: bool
    events_waiting: int
    hooks_firing: bool | None = Field(description="In this session. Null unless it is live.")
    loops: list[LoopHealth] = Field(description="The last day's feedback loops, for each of this session's agents.")


@_showing(replies.Dream, "at rationale phase changes recalled")
class Dream(Result):
    pass


@_showing(replies.Dreamt, "dreamed")
class Dreamt(OfSession):
    dream: Dream | None


@_showing(replies.MentalCheck, "on_course goal requests ic entropy")
class MentalCheck(OfSession):
    findings: list[Finding]
    dream: Dream


@_showing(replies.Taken, "context")
@_showing(replies.Session, "ic previous_session_id cross_session_ic")
class Started(OfSession):
    resumed: bool


@_showing(replies.Session, "ended ic calls nudges")
class Ended(OfSession):
    pass


@_showing(replies.Taken, "context notice dream_triggered")
@_showing(replies.Session, "ic r status calls findings")
class Scored(OfSession):
    pass


@_showing(replies.Brief, "session_id brief")
class Brief(Result):
    pass


@_showing(replies.Memory)
class Memory(Result):
    pass


@_showing(search.Undoing, "text ref")
class Undoing(Result):
    pass


@_showing(search.Excerpt, "kind at text ref")
class Excerpt(Result):
    at: float
    date: str = Field(default="", description="The time `at`, as a local date.")

    @model_validator(mode="after")
    def _dated(self) -> Self:
        self.date = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.at))
        return self


class Hit(Excerpt):
    undone: list[Undoing] = Field(description="Later calls that took back what was done there.")


@_showing(search.Result, "session_id client")
class Match(Hit):
    also: list[Hit] = Field(description="The same session's next best.")


@_showing(search.Turn, "left_out")
class Turn(Result):
    passages: list[Excerpt]
    undone: list[Undoing]


@_showing(search.Turns, "client earlier later")
class Turns(OfSession):
    turns: list[Turn]


class Recalled(Result):
    results: list[Match] = Field(default=[], description="One for each session, best first.")
    missing_words: list[str] = Field(default=[], description="Those of the query that no session holds.")
    incomplete: str = Field(default="", description="Why some sessions were not searched. Mostly empty.")
    memories: list[Memory]
    graph: GraphSize


class AddedCheck(Result):
    id: str
    meaning: list[str] = Field(description="What is now stopped.")


@_showing(audit.Line)
class AskingLine(Result):
    pass


@_showing(audit.Finding, "id kind text sessions calls minutes sessions_since evidence fix")
class AuditFinding(Result):
    lines: list[AskingLine] = Field(description="Those of the instruction files that ask for it.")


@_showing(audit.Rules)
class AuditedRules(Result):
    pass


@_showing(audit.Audit, "sessions")
class Audit(Result):
    findings: list[AuditFinding] = Field(description="The costliest first.")
    mended: list[AuditFinding] = Field(description="Those that have stopped occurring.")
    rules: AuditedRules
