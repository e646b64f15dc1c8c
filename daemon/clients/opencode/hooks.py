"""The events that `plugin.js` makes of what OpenCode shows it, and the form in which it wants each answered."""

from context_graph.daemon.clients.client import Answer, Hook
from context_graph.daemon.clients.replies import json_reply
from context_graph.daemon.events.kinds import Occasion

NAME = "opencode"
_FROM = f"--from {NAME}"
_OBSERVE = f"session observe {_FROM}"
_GUARDED = "^(bash|edit|write|read|.*_.*)$"  # The last is for patches, and the tools of MCP servers.
HOOKS = {
    "SessionStart": Hook(f"session restore-identity {_FROM}", 3, occasion=Occasion.START),
    "UserPromptSubmit": Hook(f"consciousness inject-context --on-change {_FROM}", 2, occasion=Occasion.PROMPT),
    "PreToolUse": Hook(f"consciousness brief --guard {_FROM}", 2, _GUARDED, occasion=Occasion.PROPOSAL),
    "PostToolUse": Hook(f"consciousness check-identity --auto-dream {_FROM}", 3, occasion=Occasion.CALL),
    "SubagentStart": Hook(_OBSERVE, 3, occasion=Occasion.SUBAGENT_START),
    "SubagentStop": Hook(_OBSERVE, 3, occasion=Occasion.SUBAGENT_STOP),
    "PreCompact": Hook(_OBSERVE, 3, occasion=Occasion.COMPACTION),
    "Stop": Hook(_OBSERVE, 3, occasion=Occasion.STOP),
    "StopFailure": Hook(_OBSERVE, 3, occasion=Occasion.HALT),
    "SessionEnd": Hook(f"session persist-identity {_FROM}", 4, occasion=Occasion.END),
}


def reply(name: str, answer: Answer) -> str:
    return json_reply(name, answer, block=answer.extends)
