"""OpenCode."""

TITLE = "OpenCode"
