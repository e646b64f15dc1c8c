"""A rule: the user's words, where they stand, what they cover and, where one is sure, how a call is checked."""

from collections.abc import Iterable
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from context_graph.daemon.rules.checks.kinds import Check
from context_graph.daemon.rules.checks.reminder import Reminder
from context_graph.daemon.rules.source import Origin
from context_graph.daemon.secrets.text import MARK
from context_graph.daemon.text.quoting import quote


class Rule(Struct, frozen=True, omit_defaults=True):
    text: str  # Word for word, on one line.
    source: str = ""  # `AGENTS.md:3`, `prompt` or `pin`.
    origin: Origin = Origin.PROMPT
    lead: str = ""  # The heading or introduction without which the text would mislead, such as "Never:".
    folder: str = ""  # It holds only under this folder of the project,
    globs: tuple[str, ...] = ()  # and only for these paths.
    hard: bool = False  # Only the user's own command sets this.
    checks: tuple[Check, ...] = ()  # With none, the rule is only remembered.
    uncovered: str = ""  # What its checks leave out. Empty if they hold all of it.
    compiles: str | None = None  # For an entry of a TOML file, the file that its sentence is from, or "" for any.

    @property
    def key(self) -> str:
        """A name that outlives a move to another line, and changes with the words."""
        words = " ".join(f"{self.folder} {self.text}".casefold().split()).rstrip(".!")
        return blake2b(words.encode(errors="replace"), digest_size=4).hexdigest()

    @property
    def stops(self) -> bool:
        return any(not isinstance(check, Reminder) for check in self.checks)

    @property
    def state(self) -> str:
        if self.stops:
            return "partly checked" if self.uncovered else "checked"
        return "reminder" if self.checks else "remembered"

    @property
    def meaning(self) -> list[str]:
        """A sentence for each check, and one for what they leave out."""
        left_out = [f"Not covered: {self.uncovered.rstrip('.')}."] if self.uncovered and self.checks else []
        return [*dict.fromkeys(check.meaning() for check in self.checks), *left_out]

    @property
    def quoted(self) -> str:
        return f"{self.lead.rstrip(':')}: {self.text}" if self.lead else self.text


def without_false_checks(rule: Rule) -> Rule:
    """A rule that has lost words to redaction would stop the wrong calls, or none."""
    return replace(rule, checks=()) if MARK in rule.quoted or MARK in repr(rule.checks) else rule


def why_unchecked(rule: Rule) -> str:
    """For the user. Empty unless redaction has taken the rule's check."""
    if MARK not in rule.quoted:
        return ""
    return (
        f"{quote(rule.quoted, 100)} ({rule.source}) is not checked, since a part of it looks like a secret. Reword it."
    )


def with_reminders(rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if any(isinstance(check, Reminder) for check in rule.checks)]
