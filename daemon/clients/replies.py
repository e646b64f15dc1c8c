"""The JSON in which Claude Code and Codex both take a hook's answer."""

import json

from context_graph.daemon.clients.client import Answer


def json_reply(name: str, answer: Answer, block: bool = False) -> str:
    """With `block`, the context is the reason for which the turn may not end. Empty if there is nothing to say."""
    output: dict[str, object] = {"systemMessage": answer.notice} if answer.notice else {}
    if block:
        output |= {"decision": "block", "reason": answer.context}
    elif answer.stops:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": answer.context}
        output["hookSpecificOutput"] = {"hookEventName": name, **decision}
    elif answer.context:
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": answer.context}
    return json.dumps(output, ensure_ascii=False, separators=(",", ":")) if output else ""
