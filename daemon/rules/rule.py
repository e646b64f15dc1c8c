"""A rule: the user's words, where they stand, what they cover and, where one is sure, how a call is checked.

Checks are plain data. They hold no code and no regular expression, so one from a repository can only stop a call.
"""

from enum import StrEnum
from hashlib import blake2b

from msgspec import Struct


class RulesError(ValueError):
    """A file of rules that is refused whole. The message names the file and the cause."""


class Origin(StrEnum):
    USER = "user"  # One of the user's own instruction files.
    PROJECT = "project"  # A file of the repository.
    PROMPT = "prompt"
    PIN = "pin"


class Pattern(Struct, frozen=True, omit_defaults=True):
    """A kind of command. Words and flags are in the spelling of `_forms`."""

    words: tuple[str, ...] = ()  # The program, then its operands in order. With none, any program.
    flags: tuple[str, ...] = ()  # It has all of these,
    lacks: tuple[str, ...] = ()  # and none of these.
    bare: bool = False  # Nothing narrows it to a file, a test or a package.
    named: bool = False  # It has a further operand, as an install of something new does.
    branches: tuple[str, ...] = ()  # It commits, merges or pushes to one of these.


class Command(Struct, frozen=True, omit_defaults=True, tag="command"):
    """A command or flag that is barred, perhaps in favour of another."""

    barred: tuple[Pattern, ...]
    allowed: tuple[Pattern, ...] = ()
    instead: str = ""


class Act(StrEnum):
    EDIT = "edit"  # Part of a file changes.
    CREATE = "create"  # A file is written whole.
    REMOVE = "remove"
    READ = "read"
    STAGE = "stage"


class Files(Struct, frozen=True, omit_defaults=True, tag="path"):
    """Paths that are barred. Globs here and below are relative to the rule's folder."""

    globs: tuple[str, ...]
    acts: tuple[Act, ...]
    excepted: tuple[str, ...] = ()
    by_hand: bool = False  # A generator, a formatter or git may still write them.


class Gate(StrEnum):
    COMMIT = "commit"
    PUSH = "push"
    PULL_REQUEST = "pull request"


class Before(Struct, frozen=True, omit_defaults=True, tag="before"):
    """Something that must have run between an edit and a gate."""

    gates: tuple[Gate, ...]
    words: tuple[str, ...]  # A command with any of these among its names will do.


class Medium(StrEnum):
    CODE = "code"
    COMMIT = "commit"  # Its message.
    PULL_REQUEST = "pull request"  # Its title and body.


class Content(Struct, frozen=True, omit_defaults=True, tag="content"):
    """Text that may not be added."""

    places: tuple[Medium, ...]
    tokens: tuple[str, ...] = ()  # As the rule quotes them.
    constructs: tuple[str, ...] = ()  # Names from the table in `_constructs`.
    globs: tuple[str, ...] = ()  # With none, all source files.
    excepted: tuple[str, ...] = ()


Check = Command | Files | Before | Content


class Rule(Struct, frozen=True, omit_defaults=True):
    text: str  # Word for word, on one line.
    source: str = ""  # `AGENTS.md:3`, `prompt` or `pin`.
    origin: Origin = Origin.PROMPT
    lead: str = ""  # The heading or introduction without which the text would mislead, such as "Never:".
    folder: str = ""  # It holds only under this folder of the project,
    globs: tuple[str, ...] = ()  # and only for these paths.
    hard: bool = False  # Only the user's own command sets this.
    checks: tuple[Check, ...] = ()  # With none, the rule is only remembered.

    @property
    def key(self) -> str:
        """A name that outlives a move to another line, and changes with the words."""
        words = " ".join(f"{self.folder} {self.text}".casefold().split()).rstrip(".!")
        return blake2b(words.encode(errors="replace"), digest_size=4).hexdigest()

    @property
    def quoted(self) -> str:
        return f"{self.lead.rstrip(':')}: {self.text}" if self.lead else self.text
