"""Putting Context Graph into Claude Code and the service manager, and taking it out again."""
