"""Putting Context Graph into Copilot CLI, taking it out again, and examining it."""
