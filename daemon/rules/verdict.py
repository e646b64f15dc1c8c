"""What the guard makes of one call."""

from enum import StrEnum

from msgspec import Struct

from context_graph.daemon.rules.rule import Rule


class Ruling(StrEnum):
    STOPPED = "stopped"
    REPEATED = "repeated"  # It was stopped before, and now goes through.
    ASKED_FOR = "asked for"
    WITHHELD = "withheld"  # It would have been stopped, but the guard is muted, off or only observes.


class Verdict(Struct, omit_defaults=True):
    ruling: Ruling
    rules: list[Rule]  # Those that the call breaks or would do away with, hard ones first, without their checks.
    call: int = 0  # A digest, by which to know the same call again.
    disarms: bool = False  # It breaks no rule, but would drop these or, with none, switch us off.

    @property
    def is_told(self) -> bool:
        return self.ruling in (Ruling.STOPPED, Ruling.REPEATED)
