"""What can be asked of the daemon: a class for each method, with its parameters and the type of its reply."""

from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from msgspec import Meta, Struct, structs

from context_graph.daemon.control import audit, replies
from context_graph.daemon.control.search import MAX_AROUND, MAX_RESULTS, RESULTS

Reply = TypeVar("Reply")
Seconds = Annotated[float, Meta(gt=0, le=10**10)]
Trigger = Literal["manual", "compact", "resume", "fork", "startup", "clear", "subagent"]
Phase = Literal["nrem", "rem", "full_cycle"]


class Where(Struct):
    """Who is asking, and which session or project they mean."""

    session_id: str = ""  # Named outright, perhaps by its first characters.
    client_pids: list[int] = []  # The asker's ancestors, nearest first. The client's pid outlasts `/clear`.
    caller: str = ""  # The id of the session that the asker runs in.
    stated_caller: str = ""  # The session that makes this very call, by its client's word. No model can set it.
    folder: str = ""
    adopted: str = ""  # A session that the asker has started for itself.
    confined: bool = False  # The asker speaks for a model, and must learn nothing of any project but its own.


class Request(Where, Generic[Reply]):
    method: ClassVar[str]
    for_models: ClassVar[bool] = False  # Its handler keeps a confined asker to one project. The others refuse one.

    def parameters(self) -> dict[str, Any]:
        return structs.asdict(self)


class Status(Request[replies.Status], kw_only=True):
    method, for_models = "status", True


class Sessions(Request[list[replies.SessionRow]], kw_only=True):
    method = "sessions"
    everywhere: bool = False
    limit: int = 20


class Why(Request[replies.Why], kw_only=True):
    method, for_models = "why", True


class Audit(Request[audit.Audit], kw_only=True):
    method, for_models = "audit", True
    dismiss: Annotated[str, Meta(pattern="^(?:[0-9a-f]{8})?$")] = ""
    restore: str = ""


class Timeline(Request[replies.Timeline], kw_only=True):
    method = "timeline"
    limit: int = 20_000


class Events(Request[dict[str, Any]], kw_only=True):
    """A stream of records, each with its `type`."""

    method = "events"


class Loops(Request[replies.Loops], kw_only=True):
    method = "loops"
    window_seconds: Seconds = 86400
    brief: bool = False


class Components(Request[list[replies.Component]], kw_only=True):
    """The last day's feedback loops of one session's agents."""

    method, for_models = "components", True


class Slo(Request[replies.Objectives], kw_only=True):
    method = "slo"


class Mute(Request[replies.Muted], kw_only=True):
    method = "mute"
    kind: str = ""
    undo: bool = False


class Wrong(Request[replies.Disowned], kw_only=True):
    method = "wrong"


class Switch(Request[replies.Switch], kw_only=True):
    method = "switch"
    off: bool


class Hook(Request[replies.Taken], kw_only=True):
    method, for_models = "hook", True
    payload: dict[str, Any]
    auto_dream: bool = True


class Brief(Request[replies.Brief], kw_only=True):
    method, for_models = "brief", True
    trigger: Trigger = "manual"


class Dream(Request[replies.Dreamt], kw_only=True):
    method, for_models = "dream", True
    rationale: str = ""
    phase: Phase = "full_cycle"
    force: bool = False


class MentalCheck(Request[replies.MentalCheck], kw_only=True):
    method, for_models = "mental_check", True


class Pin(Request[replies.Pins], kw_only=True):
    method = "pin"
    rule: str = ""


class Unpin(Request[replies.Pins], kw_only=True):
    method = "unpin"
    rule: str


class Rules(Request[replies.Rules], kw_only=True):
    method = "rules"
    action: Literal["list", "add", "drop", "restore", "harden", "soften", "confirm"] = "list"
    rule: str = ""
    client: str | None = None


class RuleHistory(Request[replies.RuleHistory], kw_only=True):
    method = "rule_history"
    client: str | None = None


class AddCheck(Request[replies.AddedCheck], kw_only=True):
    method, for_models = "add_check", True
    quote: str
    check: dict[str, Any]


class TryCall(Request[replies.Trial], kw_only=True):
    method = "try"
    command: str = ""
    read: str = ""
    edit: str = ""
    text: str = ""
    client: str | None = None


class Goal(Request[replies.Goal], kw_only=True):
    method = "goal"
    text: str = ""


class Recall(Request[replies.Recalled], kw_only=True):
    method, for_models = "recall", True
    query: str
    limit: Annotated[int, Meta(ge=1, le=MAX_RESULTS)] = RESULTS
    everywhere: bool = False  # In every repository, which no model may ask for.


class Turns(Request[dict[str, Any]], kw_only=True):
    """The reply has the fields of `_search.Turns`."""

    method, for_models = "turns", True
    ref: str
    around: Annotated[int, Meta(ge=0, le=MAX_AROUND)] = 1
    everywhere: bool = False


class Changers(Request[dict[str, Any]], kw_only=True):
    """The reply has the fields of `_search.Changers`."""

    method = "changers"
    path: Annotated[str, Meta(max_length=4096, pattern="^[^\\x00]+$")]
    limit: Annotated[int, Meta(ge=1)] = RESULTS
    everywhere: bool = False


class Learn(Request[dict[str, int]], kw_only=True):
    method = "learn"
    payloads: list[dict[str, Any]]
    into: str = ""


class Forget(Request[replies.Forgotten], kw_only=True):
    method = "forget"
    project: bool = False
    dry_run: bool = False


class Redact(Request[replies.Redacted], kw_only=True):
    method = "redact"
    dry_run: bool = False


class Export(Request[replies.Parcel], kw_only=True):
    method = "export"


class Import(Request[dict[str, int]], kw_only=True):
    method = "import"
    name: str


class Backup(Request[replies.Parcel], kw_only=True):
    method = "backup"


class Repair(Request[replies.Repaired], kw_only=True):
    method = "repair"


BY_METHOD: dict[str, type[Request[Any]]] = {request.method: request for request in Request.__subclasses__()}
