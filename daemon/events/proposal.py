"""A call as the agent asked for it, whole and unredacted. It is judged in memory, and never stored or shown."""

from msgspec import Struct

from context_graph.daemon.events.kinds import CallKind


class Rewrite(Struct, frozen=True):
    """One edit of one file. The path is relative to the project where it lies inside it."""

    path: str
    before: str = ""
    after: str = ""
    whole: bool = False  # `after` is all of the file.
    removes: bool = False  # The file goes.


class Proposal(Struct, frozen=True):
    kind: CallKind
    project: str = ""
    cwd: str = ""
    command: str = ""
    reads: tuple[str, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    worktrees: str = ""  # The folder of the project in which the client makes worktrees.
    aliases: tuple[tuple[str, str], ...] = ()  # Paths as the call has them, and what the disk shows them to be.
    existing: frozenset[str] = frozenset()  # Of the files that it writes whole, those that the disk has.
