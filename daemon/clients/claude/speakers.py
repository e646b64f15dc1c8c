"""What Claude Code sends in the user's name although nobody typed it."""

from context_graph.daemon.clients.fields import Json, object_at, text_at
from context_graph.daemon.clients.prompts import unwrapped
from context_graph.daemon.lazy import lazy

INTERRUPT = "[Request interrupted by user"
# The client's own doings, which stand in a transcript and fire no hook.
LOCAL = (
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
    "Operation stopped by hook:",
    "Tool loaded.",
)
# Notifications and other agents' messages are not listed: they come in elements that `unwrapped` knows by name.
NOT_THE_USER = (*LOCAL, INTERRUPT, "[context-graph]")

_BANNER = lazy(r"\[[A-Z ,:-]{0,60}\b(?:SYSTEM|NOT USER|NON-USER|AUTOMATED|SCHEDULED)\b[A-Z ,:-]{0,60}\]")
_RELAYED = lazy(r"[^\n]{1,200}\n+<(?:cross-session|teammate|agent|peer)-message\b")
_TYPED = ("", "human", "prompt")


def users_words(text: str) -> str:
    words = unwrapped(text)
    return "" if words.startswith(NOT_THE_USER) or _BANNER.match(words) or _RELAYED.match(words) else words


def is_automatic(record: Json) -> bool:
    """Newer clients say in the transcript where each prompt came from."""
    attachment = object_at(record, "attachment")
    origin = text_at(record.get("origin") or attachment.get("origin"), "kind")
    return (
        origin not in _TYPED
        or text_at(attachment, "commandMode") not in _TYPED
        or text_at(record, "promptSource") == "system"
        or record.get("isMeta") is True
        or attachment.get("isMeta") is True
    )
