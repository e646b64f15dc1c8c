"""Copilot's hook events, and the form in which it wants each answered."""

import json

from context_graph.daemon.clients.client import Answer, Hook
from context_graph.daemon.events.kinds import Occasion

NAME = "copilot"
_FROM = f"--from {NAME}"
_OBSERVE = f"session observe {_FROM}"
_CHECK = f"consciousness check-identity --auto-dream {_FROM}"
_GUARDED = "^(Bash|Edit|Write|Read|.+-.+)$"  # The tool of an MCP server is SERVER-TOOL.
# Under these names its payloads have Claude Code's keys. That of SubagentStart does not, so a subagent's prompt serves.
HOOKS = {
    "SessionStart": Hook(f"session restore-identity {_FROM}", 5, occasion=Occasion.START),
    "UserPromptSubmit": Hook(f"consciousness inject-context --on-change {_FROM}", 3, occasion=Occasion.PROMPT),
    "PreToolUse": Hook(f"consciousness brief --guard {_FROM}", 2, _GUARDED, occasion=Occasion.PROPOSAL),
    "PostToolUse": Hook(_CHECK, 3, occasion=Occasion.CALL),
    "PostToolUseFailure": Hook(_CHECK, 3, occasion=Occasion.FAILED_CALL),
    "SubagentStop": Hook(_OBSERVE, 3, occasion=Occasion.SUBAGENT_STOP),
    "PreCompact": Hook(_OBSERVE, 3, occasion=Occasion.COMPACTION),
    "Stop": Hook(_OBSERVE, 3, occasion=Occasion.STOP),
    "SessionEnd": Hook(f"session persist-identity {_FROM}", 5, occasion=Occasion.END),
}


def reply(_name: str, answer: Answer) -> str:
    """It takes the answer from the top level alone. The user sees nothing but a line of progress before that."""
    lines = [{"type": "progress", "message": answer.notice}] if answer.notice else []
    if answer.extends:
        lines.append({"decision": "block", "reason": answer.context})
    elif answer.stops:
        lines.append({"permissionDecision": "deny", "permissionDecisionReason": answer.context})
    elif answer.context:
        lines.append({"additionalContext": answer.context})
    return "\n".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in lines)
