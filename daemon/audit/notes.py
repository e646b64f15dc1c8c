"""What a repository keeps for its audits: no text, only which findings the user has heard of or dismissed."""

from msgspec import Struct

from context_graph.daemon.audit.causes import Blame, Cause
from context_graph.daemon.bounded import note
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.quoting import PREFIX, code, quote

MAX_CAUSES, MAX_KEPT = 150, 200
TELL_AT = 5  # Sessions.


class Notes(Struct, omit_defaults=True):
    met: dict[str, list[int]] = {}  # For each cause of failure, digests of the first sessions that met it.
    told: dict[str, None] = {}  # The causes of which the user has heard in a session.
    shown: dict[str, float] = {}  # When the user first had each finding, until it is mended.
    dismissed: dict[str, None] = {}


def meet(notes: Notes, cause: Cause, session_id: str) -> bool:
    """Whether anything has changed."""
    sessions, mark = notes.met.get(cause.key, []), digest(session_id)
    if is_news := len(sessions) < TELL_AT and mark not in sessions:
        if cause.key not in notes.met and len(notes.met) >= MAX_CAUSES:
            del notes.met[min(notes.met, key=lambda key: len(notes.met[key]) > 1)]  # The oldest, a single one first.
        note(notes.met, cause.key, [*sessions, mark], MAX_CAUSES)
    return is_news


def tell(notes: Notes, cause: Cause, at: float) -> str:
    """For the user, once."""
    if len(notes.met.get(cause.key, ())) < TELL_AT or cause.key in notes.told or cause.key in notes.dismissed:
        return ""
    note(notes.told, cause.key, None, MAX_KEPT)
    show(notes, cause.key, at)
    fails = f"gave {quote(cause.line, 100)}" if cause.line else "was not found"
    what = "A command" if cause.blame is Blame.GLOB else code(cause.what, 80)
    return f"{PREFIX} {what} {fails}. That has come back in {TELL_AT} sessions here or more. `cgctl audit` has a fix."


def show(notes: Notes, key: str, at: float) -> None:
    note(notes.shown, key, notes.shown.get(key, at), MAX_KEPT)


def forget(notes: Notes, session_id: str) -> None:
    mark = digest(session_id)
    notes.met = {key: left for key, marks in notes.met.items() if (left := [each for each in marks if each != mark])}


def merge(ours: Notes, theirs: Notes) -> Notes:
    return Notes(
        theirs.met | ours.met, theirs.told | ours.told, theirs.shown | ours.shown, theirs.dismissed | ours.dismissed
    )
