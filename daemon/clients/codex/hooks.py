"""Codex's hook events, and the form in which it wants each answered."""

from context_graph.daemon.clients.client import Answer, Hook
from context_graph.daemon.clients.replies import json_reply
from context_graph.daemon.events.kinds import Occasion

NAME = "codex"
_FROM = f"--from {NAME}"
_OBSERVE = f"session observe {_FROM}"
# A patch that fails fires no later hook, so the next one is the first chance to say that the agent is in a rut.
_GUARD = f"consciousness brief --guard --always apply_patch {_FROM}"
HOOKS = {
    "SessionStart": Hook(f"session restore-identity {_FROM}", 5, occasion=Occasion.START),
    "UserPromptSubmit": Hook(f"consciousness inject-context --on-change {_FROM}", 2, occasion=Occasion.PROMPT),
    "PreToolUse": Hook(_GUARD, 1, "^(Bash|apply_patch|mcp__.*)$", occasion=Occasion.PROPOSAL),
    "PostToolUse": Hook(f"consciousness check-identity --auto-dream {_FROM}", 3, occasion=Occasion.CALL),
    "SubagentStart": Hook(_OBSERVE, 3, occasion=Occasion.SUBAGENT_START),
    "SubagentStop": Hook(_OBSERVE, 3, occasion=Occasion.SUBAGENT_STOP),
    "PreCompact": Hook(_OBSERVE, 3, occasion=Occasion.COMPACTION),
    "Stop": Hook(_OBSERVE, 3, occasion=Occasion.STOP),
    "SessionEnd": Hook(f"session persist-identity {_FROM}", 3, occasion=Occasion.END),  # It allows no more.
}


def reply(name: str, answer: Answer) -> str:
    """Always JSON, since plain text that opens with a bracket counts as a fault. A key too many voids a denial."""
    return json_reply(name, answer, block=answer.extends)
