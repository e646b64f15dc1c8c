"""GitHub Copilot CLI."""

TITLE = "Copilot CLI"
