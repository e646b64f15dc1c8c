"""Codex CLI."""

TITLE = "Codex"
