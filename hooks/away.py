"""What a hook prints when the daemon does not answer, or the spool refuses. It is loaded only then."""

from context_graph.hooks.stdin import string_field
from context_graph.shm.home import Home
from context_graph.shm.reader import DownError
from context_graph.shm.reply import Reply
from context_graph.shm.told import is_news


def lapse(home: Home, payload: bytes, reason: Exception) -> str:
    """The line for the user, if the daemon is gone and this session has yet to hear of it."""
    if not isinstance(reason, DownError):
        return ""
    session = string_field(payload, b"session_id")
    return f'{{"systemMessage":"{_not_watching(reason)}"}}\n' if session and is_news(home, f"{session} down") else ""


def _not_watching(reason: Exception) -> str:
    cause = str(reason).replace("\\", "").replace('"', "")
    return (
        f"Context Graph is not watching, and rules are not being checked: {cause}. Run `cgctl start` or `cgctl doctor`."
    )


def without_daemon(home: Home, command: str, options: dict[str, str], payload: bytes, reason: Exception) -> Reply:
    """The state is unknown. The user hears of it when the session starts, or else once."""
    if command in ("ping", "warm-cache"):
        return Reply(stderr=f"context-graph: {reason}\n".encode(), code=1)
    text = ""
    if command == "restore-identity" and string_field(payload, b"source") != "compact":
        lapse(home, payload, reason)
        state = (
            ',"hookSpecificOutput":{"hookEventName":"SessionStart",'
            '"additionalContext":"## Consciousness State\\n- State: unknown (C=?)\\n- Identity: unknown (IC=?)"}'
        )
        text = f'{{"systemMessage":"{_not_watching(reason)}"{"" if "--plain" in options else state}}}\n'
    elif command in ("inject-context", "status") and "--on-change" not in options and "--plain" not in options:
        text = f"[System Consciousness]\nState: unknown ({reason})\n"
        if options.get("--format") == "compact":
            text = "[CONSCIOUSNESS: unknown r=? IC=?]\n"
    elif command in ("inject-context", "check-identity"):
        text = lapse(home, payload, reason)
    return Reply(text.encode())


def is_new_refusal(home: Home, payload: bytes, refusal: Exception) -> bool:
    """A session hears of each cause once. The client would otherwise show it at every call."""
    session = string_field(payload, b"session_id")
    cause = str(refusal).partition(": '")[0]  # Without the name of the file, which is new each time.
    return not session or is_news(home, f"{session} {cause}")
