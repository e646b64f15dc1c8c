"""Claude Code."""

TITLE = "Claude Code"
