"""Memory: a session's digest, a project's graph, the dream that joins them, and the texts made from them."""

from context_graph.daemon import _moved
from context_graph.daemon.dream._nudges import nudge
from context_graph.daemon.dream.briefs import brief, staleness
from context_graph.daemon.dream.consolidation import DreamResult, Phase, dream, needs_dream
from context_graph.daemon.dream.digest import Digest, absorb, files_in_flight, set_goal
from context_graph.daemon.dream.graph import Graph, describe, forget_session
from context_graph.daemon.dream.recall import FROM_THE_GRAPH, Memory, recall_failure, search

__all__ = [
    "FROM_THE_GRAPH",
    "Digest",
    "DreamResult",
    "Graph",
    "Memory",
    "Phase",
    "absorb",
    "brief",
    "describe",
    "dream",
    "files_in_flight",
    "forget_session",
    "needs_dream",
    "nudge",
    "recall_failure",
    "search",
    "set_goal",
    "staleness",
]

__path__.append(_moved.folder_of("dream"))
