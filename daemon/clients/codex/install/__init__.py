"""Putting Context Graph into Codex, taking it out again, and examining it."""
