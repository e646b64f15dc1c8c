"""The sessions whose clients are still there."""

import psutil
from msgspec import Struct

from context_graph.daemon.ingest.ingest import RECENT


class Presence(Struct):
    """What the timers need to know of a live session."""

    heard: float  # On the steady clock.
    last_at: float = 0  # By the wall clock.
    client_pid: int = 0
    transcript_path: str = ""
    transcript_size: int | None = None  # When it was last heard.
    checked_size: int = 0
    process: psutil.Process | None = None
    rested: bool = False  # It has had its idle dream.
    silent: bool = False  # Its transcript grows, and no hook fires.
    project: str = ""
    client: str = ""


def live_in(live: dict[str, Presence], project: str, now: float) -> list[str]:
    """The one that was heard last comes first."""
    return [
        name
        for name, each in reversed(live.items())
        if each.project == project
        if (psutil.pid_exists(each.client_pid) if each.client_pid else now - each.last_at < RECENT)
    ]
