"""What `cgctl` and the MCP server can ask of the daemon. `control/requests.py` declares each one's parameters."""

from collections.abc import Callable
from typing import Any

from context_graph.daemon.service.methods import (
    audit,
    data,
    entries,
    feedback,
    learning,
    looking,
    memory,
    rules,
    search,
    steering,
)

METHODS: dict[str, Callable[..., Any]] = {
    "status": looking.status,
    "sessions": looking.sessions,
    "why": looking.why,
    "timeline": looking.timeline,
    "events": looking.events,
    "loops": feedback.loops,
    "components": feedback.components,
    "slo": feedback.slo,
    "mute": steering.mute,
    "wrong": steering.wrong,
    "switch": steering.switch,
    "hook": steering.hook,
    "brief": memory.brief,
    "dream": memory.dream,
    "mental_check": memory.mental_check,
    "pin": memory.pin,
    "unpin": memory.unpin,
    "rules": rules.rules,
    "rule_history": entries.history,
    "add_check": entries.add_check,
    "try": rules.try_call,
    "goal": memory.goal,
    "audit": audit.audit,
    "recall": search.recall,
    "turns": search.turns,
    "changers": search.changers,
    "learn": learning.learn,
    "forget": data.forget,
    "redact": data.redact,
    "export": data.export,
    "import": data.import_,
    "backup": data.backup,
    "repair": data.repair,
}
# These answer while the store is closed.
WITHOUT_STORE = {"status", "repair"}
