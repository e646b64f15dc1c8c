"""When one file changes, another must change too."""

from collections.abc import Iterator
from typing import ClassVar, Self

from msgspec import Struct, field

from context_graph.daemon.calls.facts import Gate
from context_graph.daemon.ledger.ledger import MAX_EDITS
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks import moments, wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope, within
from context_graph.daemon.rules.checks.keys import Item, globs_in
from context_graph.daemon.rules.globs import fits
from context_graph.daemon.rules.patterns import Pattern
from context_graph.daemon.rules.permission import Wordings


class Keys(Struct):
    also_change: list[Item] = []
    before: list[Item] = []
    after: list[Item] = []
    excepted: list[str] = field(default_factory=list, name="except")


class Together(Struct, frozen=True, omit_defaults=True, tag="together"):
    KEYS: ClassVar = Keys

    others: tuple[str, ...]  # A change to any of these will do.
    gates: tuple[Gate, ...]
    ahead_of: tuple[Pattern, ...] = ()
    at_finish: bool = False
    globs: tuple[str, ...] = ()  # With none, any code.
    excepted: tuple[str, ...] = ()

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if keys.also_change:
            when = moments.moments_in(keys.before or [Gate.COMMIT], source)
            globs, excepted = globs_in(keys.after, source), globs_in(keys.excepted, source)
            yield cls(globs_in(keys.also_change, source), *when, globs, excepted)

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        ledger = inquiry.ledger
        for moment in moments.moments(self, inquiry, scope):
            # A script may have written the other file, and a long session's ledger may have dropped it.
            if ledger.unseen >= max(moment.edits.values(), default=0) or len(ledger.edits) >= MAX_EDITS:
                continue
            changed = (within(scope, path) for path, step, _ in moments.changes(inquiry) if step > moment.since)
            if not any(path and fits(path, self.others) for path in changed):
                yield permission.wordings(*permission.SKIPPING)

    def meaning(self) -> str:
        return f"Stops {moments.in_words(self)}, until {wording.files(self.others)} has changed too."
