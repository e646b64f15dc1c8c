"""Claude Code's hook events, and the form in which it wants each answered."""

from context_graph.daemon.clients.client import Answer, Hook
from context_graph.daemon.clients.replies import json_reply
from context_graph.daemon.events.kinds import Occasion

CHECK = "consciousness check-identity --auto-dream"
OBSERVE = "session observe"
GUARD = "consciousness brief --guard"
GUARDED = "^(mcp__.*|Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|Read|Grep)$"
HOOKS = {
    "SessionStart": Hook("session restore-identity", 5, occasion=Occasion.START, plain=True),
    "UserPromptSubmit": Hook("consciousness inject-context --on-change", 2, occasion=Occasion.PROMPT, plain=True),
    "PreToolUse": Hook(GUARD, 1, GUARDED, occasion=Occasion.PROPOSAL),
    "PostToolUse": Hook(CHECK, 3, occasion=Occasion.CALL),
    "PostToolUseFailure": Hook(CHECK, 3, occasion=Occasion.FAILED_CALL),
    "PostToolBatch": Hook(CHECK, 3, recent=True, occasion=Occasion.BATCH),
    "SubagentStart": Hook(OBSERVE, 3, occasion=Occasion.SUBAGENT_START),
    "SubagentStop": Hook(OBSERVE, 3, occasion=Occasion.SUBAGENT_STOP),
    "PreCompact": Hook(OBSERVE, 3, occasion=Occasion.COMPACTION),
    "Stop": Hook(OBSERVE, 3, occasion=Occasion.STOP),
    "StopFailure": Hook(OBSERVE, 3, recent=True, occasion=Occasion.HALT),
    "SessionEnd": Hook("session persist-identity", 30, occasion=Occasion.END),
}


def reply(name: str, answer: Answer) -> str:
    """Context alone extends a turn at Stop, and is not shown to the user as a fault, as a `block` would be."""
    if name in HOOKS and HOOKS[name].plain and not answer.notice:
        return answer.context
    return json_reply(name, answer)
