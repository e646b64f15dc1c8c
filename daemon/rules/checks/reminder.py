"""A rule that cannot be checked and has a moment. It is quoted then, and stops nothing."""

from collections.abc import Iterator
from typing import ClassVar, Self

from msgspec import Struct

from context_graph.daemon.calls.facts import Act
from context_graph.daemon.rules.checks import wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope, within
from context_graph.daemon.rules.checks.keys import Item, globs_in, pattern_in
from context_graph.daemon.rules.globs import fits
from context_graph.daemon.rules.patterns import Pattern, matches
from context_graph.daemon.rules.permission import Wordings


class Keys(Struct):
    remind_on_edit: list[Item] = []
    remind_on_command: list[Item] = []


class Reminder(Struct, frozen=True, omit_defaults=True, tag="reminder"):
    KEYS: ClassVar = Keys

    globs: tuple[str, ...] = ()
    commands: tuple[Pattern, ...] = ()

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if keys.remind_on_edit or keys.remind_on_command:
            commands = tuple(pattern_in(each, source) for each in keys.remind_on_command)
            yield cls(globs_in(keys.remind_on_edit, source), commands)

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        return iter(())

    def is_due(self, inquiry: Inquiry, scope: Scope) -> bool:
        edited = (within(scope, each.path) for each in inquiry.facts.touches if each.act in (Act.EDIT, Act.CREATE))
        runs = (run for run in inquiry.facts.runs if inquiry.holds_in(scope, run.folder))
        forms = [form for run in runs for form in (run.form, *run.wrapped)]
        ran = any(matches(each, form) for each in self.commands for form in forms)
        return ran or any(path and fits(path, self.globs) for path in edited)

    def meaning(self) -> str:
        moments = [f"edit of {wording.files(self.globs)}"] if self.globs else []
        moments += [f"run of {wording.commands(self.commands)}"] if self.commands else []
        return f"Is quoted at a session's first {' or '.join(moments)}."
