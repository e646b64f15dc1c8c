"""Putting Context Graph into Claude Code, taking it out again, and examining it."""
