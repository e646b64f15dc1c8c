"""Something that must have passed between an edit and a moment, such as a commit."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from typing import ClassVar, Self

from msgspec import Struct, field

from context_graph.daemon.calls.facts import Gate
from context_graph.daemon.ledger.ledger import STYLE_KINDS, Ledger, in_package
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks import moments, wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope
from context_graph.daemon.rules.checks.keys import Item, globs_in
from context_graph.daemon.rules.constructs import SOURCE
from context_graph.daemon.rules.patterns import Pattern, matches, pattern_of
from context_graph.daemon.rules.permission import Wordings
from context_graph.daemon.rules.source import RulesError
from context_graph.daemon.shell.parts import Word, names
from context_graph.daemon.shell.programs.tasks import kinds_of, names_of
from context_graph.daemon.shell.programs.usage import EVERYTHING, Form, form_of, is_narrowed, usage_of
from context_graph.daemon.shell.programs.wrappers import unwrap

_ONLY_OUTPUT = names("-v -vv -q -s -x --verbose --quiet --silent")


class Keys(Struct):
    run: list[Item | list[Item]] = []  # Each must have passed. Of an inner list, any one.
    before: list[Item] = []
    after: list[Item] = []
    excepted: list[str] = field(default_factory=list, name="except")


class Before(Struct, frozen=True, omit_defaults=True, tag="before"):
    KEYS: ClassVar = Keys

    gates: tuple[Gate, ...]
    words: tuple[str, ...] = ()  # A command with any of these among its names will do,
    commands: tuple[Pattern, ...] = ()  # and so will any of these.
    ahead_of: tuple[Pattern, ...] = ()
    at_finish: bool = False
    globs: tuple[str, ...] = ()  # With none, any code.
    excepted: tuple[str, ...] = ()

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if keys.run and not keys.before:
            raise RulesError(f"{source}: `run` needs `before`")
        for choice in keys.run:
            texts = [choice] if isinstance(choice, str) else choice
            commands = tuple(filter(None, map(demanded, texts)))
            if not commands or len(commands) < len(texts):
                raise RulesError(f"{source}: {choice!r} is not one plain command")
            gates, ahead_of, at_finish = moments.moments_in(keys.before, source)
            globs, excepted = globs_in(keys.after, source), globs_in(keys.excepted, source)
            yield cls(gates, (), commands, ahead_of, at_finish, globs, excepted)

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        ledger = inquiry.ledger
        for moment in moments.moments(self, inquiry, scope):
            since = max(moment.edits.values(), default=0) if self.globs else self._last_edit(moment, ledger)
            if not (since := since or int(moment.is_command and not self.globs)):
                continue
            tasks = {name for name, step in ledger.tasks.items() if step >= since}
            tasks.update(name for run in moment.earlier for name in run.tasks)
            forms = [form for text, step in ledger.commands.items() if step >= since and (form := _form_of(text))]
            forms += [run.form for run in moment.earlier]
            if tasks.isdisjoint(self.words) and not any(_is_it(each, form) for each in self.commands for form in forms):
                yield permission.wordings(*permission.SKIPPING)

    def _last_edit(self, moment: moments.Moment, ledger: Ledger) -> int:
        """Where the rule names no files, it is not sure to mean another package's, or a version bumped afterwards."""
        kinds = STYLE_KINDS & {
            *self.words,
            *(name for each in self.commands for names in names_of(each.words) for name in names),
        }
        passed = ledger.tasks | {
            name: ledger.step + 1 for run in moment.earlier for name in in_package(run.tasks, run.folder)
        }
        packages = [
            (name.partition("@")[2], at)
            for name, at in passed.items()
            if "@" in name and name.partition("@")[0] in kinds
        ]
        edits = {
            path: step
            for path, step in moment.edits.items()
            if not any(path.startswith(f"{folder}/") and at >= step for folder, at in packages)
        }
        sources = [step for path, step in edits.items() if path.rpartition(".")[2] in SOURCE]
        return max(sources, default=moment.since + 1 if edits else 0)

    def meaning(self) -> str:
        named = [wording.commands(self.commands)] if self.commands else []
        kinds = [f"a task called {wording.quoted(self.words)}"] if self.words else []
        return f"Stops {moments.in_words(self)}, until {wording.either([*named, *kinds])} has passed since the edit."


def demanded(command: str) -> Pattern | None:
    """The program itself, whatever launches it."""
    if pattern_of(command) is None:
        return None
    words = [*map(Word, shlex.split(command.removeprefix("$ "), comments=True))]
    while inner := unwrap(words):
        words = inner.words
    pattern = pattern_of(shlex.join(takewhile("--".__ne__, (word.text for word in words))))
    if pattern is None or not pattern.words:
        return None
    takes_files = bool(kinds_of(pattern.words[0]))
    operands = (word for word in pattern.words[1:] if word not in EVERYTHING or (word.isalpha() and not takes_files))
    flags = tuple(flag for flag in pattern.flags if flag not in _ONLY_OUTPUT)
    return Pattern((pattern.words[0], *operands), flags, named=pattern.named)


def _is_it(wanted: Pattern, form: Form) -> bool:
    """A part of a check is not the check, unless the rule leaves room for an argument."""
    program, *operands = wanted.words
    verbs = [word for word in operands if not _is_place(word)]
    if not matches(Pattern(wanted.words, wanted.flags), form):
        # To check everything is to check the folder that the rule names.
        whole = "." in form.operands and bool(operands) and verbs == operands[:-1]
        return whole and matches(Pattern((program, *verbs), wanted.flags), form)
    # A linter or formatter may be given only the files that changed.
    kinds = frozenset().union(*names_of(wanted.words))
    if (
        wanted.named
        or form.name in ("git", "gh")
        or usage_of(form.name).targets
        or ("test" not in kinds and kinds & STYLE_KINDS)
    ):
        return True
    flags = form.flags - {*wanted.flags} - _ONLY_OUTPUT
    others = [word for word in form.operands if word not in wanted.words and word not in EVERYTHING]
    # After a flag that we do not know, a plain word may be its value.
    return not is_narrowed(form._replace(flags=flags)) and not any(not flags or _is_place(word) for word in others)


def _is_place(word: str) -> bool:
    return "/" in word or "." in word or word in ("src", "lib", "app")


@lru_cache(maxsize=256)
def _form_of(command: str) -> Form | None:
    with suppress(ValueError, IndexError):  # It was cut inside quotes.
        return form_of(shlex.split(command))
    return None
