"""A command or flag that is barred, perhaps in favour of another."""

from collections.abc import Iterator
from typing import ClassVar, Self

from msgspec import Struct
from msgspec.structs import replace

from context_graph.daemon.calls.facts import Run
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks import wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope
from context_graph.daemon.rules.checks.keys import Item, pattern_in
from context_graph.daemon.rules.checks.targets import Targets
from context_graph.daemon.rules.patterns import Pattern, matches
from context_graph.daemon.rules.permission import Wordings
from context_graph.daemon.shell.programs.usage import Form, form_of, only_asks_registry


class Keys(Struct):
    commands: list[Item] = []
    branches: list[str] = []
    allow: list[Item] = []  # Commands that are let through all the same.
    bare: bool = False
    without: list[Item] = []
    containing: list[Item] = []
    on_host: bool = False
    targets: list[Item] = []


class Command(Struct, frozen=True, omit_defaults=True, tag="command"):
    KEYS: ClassVar = Keys

    barred: tuple[Pattern, ...]
    allowed: tuple[Pattern, ...] = ()
    instead: str = ""
    on_host: bool = False  # It may run in a container or on another machine.
    containing: tuple[str, ...] = ()  # Its arguments or its input hold one of these, in any case.
    targets: Targets | None = None

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if keys.commands or keys.containing:
            named = [pattern_in(each, source) for each in keys.commands] or [Pattern()]
            barred = tuple(
                replace(each, branches=tuple(keys.branches), bare=keys.bare, lacks=_spelt(each, keys.without))
                for each in named
            )
            allowed = tuple(pattern_in(each, source) for each in keys.allow)
            targets = Targets.of(keys.targets, source) if keys.targets else None
            yield cls(barred, allowed, on_host=keys.on_host, containing=tuple(keys.containing), targets=targets)

    def meaning(self) -> str:
        holding = f" that holds {wording.quoted(self.containing)}" if self.containing else ""
        holding += self.targets.meaning() if self.targets else ""
        but = f", but not {wording.commands(self.allowed)}" if self.allowed else ""
        return f"Stops {wording.commands(self.barred)}{holding}{' on the host' * self.on_host}{but}."

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        for pattern in self.barred:
            words = pattern.words
            if words and not (
                inquiry.operands.issuperset(words[1:]) and words[0].rpartition("/")[2] in inquiry.programs
            ):
                continue
            for run in inquiry.facts.runs:
                form = self._barred(pattern, run)
                if form and self.targets and not self.targets.are_hit(run, inquiry.facts):
                    continue
                if form and inquiry.holds_in(scope, run.folder):
                    named = permission.wordings(*self.containing) if self.containing else []
                    yield named or permission.command_wordings(pattern, form, bool(self.instead))

    def _barred(self, pattern: Pattern, run: Run) -> Form | None:
        if (run.looks and not pattern.words) or (self.on_host and run.elsewhere):
            return None
        if len(pattern.words) == 1 and not pattern.flags and only_asks_registry(run.form):
            return None
        if self.containing:
            text = " ".join(
                " ".join([*(word for form in run.wrapped for word in form.operands), *run.words[1:], run.stdin])
                .casefold()
                .split()
            )
            only_says = not pattern.words and run.form.name in ("git", "gh")
            if only_says or not any(each.casefold() in text for each in self.containing):
                return None
        forms = (run.form, *run.wrapped)
        form = next((form for form in forms if matches(pattern, form, run.branch)), None)
        return None if form is None or any(matches(each, form) for each in self.allowed for form in forms) else form


def _spelt(pattern: Pattern, flags: list[str]) -> tuple[str, ...]:
    """As this command's `Form` has them."""
    forms = (form_of([*(pattern.words or ["-"]), flag]) for flag in flags)
    return tuple(
        sorted(max(form.flags, key=lambda each: (not each.endswith("="), len(each))) for form in forms if form.flags)
    )
