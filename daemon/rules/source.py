"""Where a rule comes from."""

from enum import StrEnum


class RulesError(ValueError):
    """A file of rules that is refused whole. The message names the file and the cause."""


class Origin(StrEnum):
    USER = "user"  # One of the user's own instruction files.
    PROJECT = "project"  # A file of the repository.
    PROMPT = "prompt"
    PIN = "pin"
