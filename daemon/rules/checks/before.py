"""Something that must have run between an edit and a gate, such as a commit."""

from collections.abc import Iterator
from typing import ClassVar, Self

from msgspec import Struct

from context_graph.daemon.calls.facts import Gate
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope, within
from context_graph.daemon.rules.checks.keys import Item, pattern_in
from context_graph.daemon.rules.permission import Wordings
from context_graph.daemon.rules.source import RulesError
from context_graph.daemon.shell.programs.tasks import names_of
from context_graph.daemon.text.paths import is_inside


class Keys(Struct):
    run: list[Item] = []
    before: list[Gate] = []


class Before(Struct, frozen=True, omit_defaults=True, tag="before"):
    KEYS: ClassVar = Keys

    gates: tuple[Gate, ...]
    words: tuple[str, ...]  # A command with any of these among its names will do.

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if bool(keys.run) != bool(keys.before):
            raise RulesError(f"{source}: `run` and `before` go together")
        for command in keys.run:
            words = pattern_in(command, source).words
            if not words or not (needs := names_of(words)):
                raise RulesError(f"{source}: {command!r} is no check or task that can be required")
            yield from (cls(tuple(keys.before), tuple(sorted(names))) for names in needs)

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        runs = inquiry.facts.runs
        for at, run in enumerate(runs):
            if run.gate and run.gate in self.gates and run.folder is not None and is_inside(run.folder):
                just_ran = {name for earlier in runs[:at] for name in earlier.tasks}
                owed = inquiry.ledger.owes(run.gate, self.words, lambda path: within(scope, path) is not None)
                if owed and just_ran.isdisjoint(self.words):
                    yield permission.wordings(*permission.SKIPPING)
