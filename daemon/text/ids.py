"""The short form of a session's id, and finding a session by what was shown of it."""

from context_graph.daemon.lazy import lazy

SHORT = 8
# These begin with a clock, so only their ends differ: a UUID of version 7, and an id with a prefix for its kind.
_TIMED = lazy(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}|[a-z]{2,8}_[0-9A-Za-z]{20,}")


def short_id(session_id: str) -> str:
    """A second run under an id is `ID+PID`, and keeps that ending."""
    name, plus, run = session_id.partition("+")
    return (name[-SHORT:] if _TIMED.fullmatch(name) else name[:SHORT]) + plus + run[:SHORT]


def named_by(given: str, session_ids: list[str]) -> list[str]:
    """Those that it is the whole or the short form of, or else those whose whole or short form starts with it."""
    for form in (str, short_id):
        if exact := [name for name in session_ids if form(name) == given]:
            return exact
    return [name for name in session_ids if may_name(given, name)]


def may_name(given: str, session_id: str) -> bool:
    return session_id.startswith(given) or short_id(session_id).startswith(given)
