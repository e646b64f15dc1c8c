"""Putting Context Graph into OpenCode, taking it out again, and examining it."""
