"""Codex CLI: its hooks, payloads and transcripts."""
