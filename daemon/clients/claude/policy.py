"""Where an organisation keeps its settings and instructions for Claude Code."""

import os
import sys

_MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"


def managed_folder() -> str:
    return os.environ.get("CONTEXT_GRAPH_CLAUDE_POLICY") or _MANAGED
