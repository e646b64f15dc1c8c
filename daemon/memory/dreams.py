"""The dream. NREM hands a session's traces to the project's graph; REM looks the present trouble up in it."""

from enum import StrEnum

import msgspec
from msgspec import Struct

from context_graph.daemon.events.event import Failure
from context_graph.daemon.memory.digest import MAX_TRACES, MAX_TRACES_BYTES, Digest
from context_graph.daemon.memory.graph import REMEDIES, Graph, prune, strengthen
from context_graph.daemon.memory.recall import recall_failure
from context_graph.daemon.memory.setbacks import last_setback
from context_graph.daemon.text.quoting import counted

# Half the bounds, since one success can clear many failures at once.
DUE_TRACES = MAX_TRACES // 2
DUE_BYTES = MAX_TRACES_BYTES // 2


class Phase(StrEnum):
    NREM = "nrem"
    REM = "rem"
    FULL_CYCLE = "full_cycle"


class DreamResult(Struct, omit_defaults=True):
    changes: list[str] = []
    recalled: str = ""


def dream(
    digest: Digest, graph: Graph, phase: Phase, now: float, session_id: str, failure: Failure | None = None
) -> DreamResult:
    result = DreamResult()
    if phase != Phase.REM:
        result.changes = _consolidate(digest, graph, now, session_id)
    if phase != Phase.NREM:
        if failure is None and (setback := last_setback(digest.setbacks)):
            failure = setback.failure
        if failure:
            result.recalled = recall_failure(graph, digest, failure)
    return result


def needs_dream(digest: Digest) -> bool:
    """Whether the digest is close to losing traces that the graph has not had."""
    return len(digest.traces) >= DUE_TRACES or len(msgspec.msgpack.encode(digest.traces)) >= DUE_BYTES


def _consolidate(digest: Digest, graph: Graph, now: float, session_id: str) -> list[str]:
    traces, digest.traces = digest.traces, []
    added = strengthen(graph, traces, session_id) if traces else 0
    fixes = len({trace.source for trace in traces if trace.relation in REMEDIES})
    changes = (
        ("added {}", added, "link"),
        ("strengthened {}", len(traces) - added, "link"),
        ("learned what cleared {}", fixes, "failure"),
        ("pruned {}", prune(graph, now), "weak link"),
    )
    return [text.format(counted(number, noun)) for text, number, noun in changes if number]
