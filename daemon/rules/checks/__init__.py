"""A module for each kind of check: its data, its keys in the team's file, and its matcher. `kinds.py` lists them.

Checks are plain data. They hold no code and no regular expression, so one from a repository can only stop a call.
"""
