"""The brief: a digest told in at most 2,000 characters, as facts with their sources."""

from collections.abc import Sequence

from context_graph.daemon.events.event import Workspace
from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.messages.composing import compose
from context_graph.daemon.messages.sections import Facts
from context_graph.daemon.text.quoting import clip, plain

MAX_BRIEF_CHARS = 2000
MAX_STALE_FILES = 5


def brief(digest: Digest, graph: Graph, trigger: str, pins: Sequence[str] = (), stale: Sequence[str] = ()) -> str:
    """What to tell the agent at this trigger, or "" if nothing is known."""
    return compose(Facts(digest, graph, pins, stale), trigger, MAX_BRIEF_CHARS)


def staleness(saved: Workspace, now: Workspace) -> list[str]:
    """How the workspace differs from the one that the notes were made in. What was not looked at is not stale."""
    lines = []
    if saved.branch and now.branch and saved.branch != now.branch:
        lines.append(f"The branch was {clip(plain(saved.branch), 60)} and is now {clip(plain(now.branch), 60)}.")
    moved = [path for path, stamp in saved.files.items() if now.files.get(path, stamp) != stamp]
    for what, exists in (("Changed on disk", True), ("Gone from disk", False)):
        if paths := [plain(path) for path in moved if bool(now.files[path]) == exists]:
            more = f" and {len(paths) - MAX_STALE_FILES} more" if len(paths) > MAX_STALE_FILES else ""
            lines.append(f"{what}: {', '.join(paths[:MAX_STALE_FILES])}{more}.")
    return lines
