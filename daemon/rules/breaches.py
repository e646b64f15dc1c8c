"""Holding a call against rules."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from context_graph.daemon.calls.facts import Facts, Run, Text, facts_of, is_inside
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.constructs import (
    OF_ANY_TEXT,
    SOURCE,
    Search,
    View,
    construct_search,
    message_search,
    token_search,
    view_of,
)
from context_graph.daemon.rules.globs import TESTS, fits
from context_graph.daemon.rules.patterns import Form, matches
from context_graph.daemon.rules.permission import Wordings
from context_graph.daemon.rules.rule import Before, Command, Content, Files, Medium, Origin, Pattern, Rule
from context_graph.daemon.rules.trail import Trail, is_owed, tasks_of

_RUST_TEST = re.compile(r"#\[(?:\w+::)?test\b|#\[cfg\(test|\bassert(?:_\w+)?!")
_DOCUMENTS = frozenset({"md", "mdx", "txt", "rst"})


class Breach(NamedTuple):
    rule: Rule
    wordings: Wordings  # How a user would ask for this call. It may hold words of the call, so it is not stored.


def breaches(rules: Iterable[Rule], proposal: Proposal, trail: Trail | None = None, branch: str = "") -> list[Breach]:
    """`branch` is the one checked out, if the caller knows."""
    trail = trail or Trail()
    judge = _Judge(facts_of(proposal, branch or trail.branch), trail)
    return [Breach(rule, wordings) for rule in rules for wordings in judge.breaks(rule)]


class _Judge:
    def __init__(self, facts: Facts, trail: Trail) -> None:
        self._facts, self._trail = facts, trail
        forms = [form for run in facts.runs for form in (run.form, *run.wrapped)]
        self._programs = {form.name for form in forms}
        self._operands = {operand for form in forms for operand in form.operands}
        self._views: dict[tuple[str, str, View], str] = {}

    def breaks(self, rule: Rule) -> Iterator[Wordings]:
        for check in rule.checks:
            if isinstance(check, Command):
                yield from self._commands(rule, check)
            elif isinstance(check, Files):
                yield from self._files(rule, check) if self._facts.touches else ()
            elif isinstance(check, Content):
                yield from self._content(rule, check) if self._facts.texts else ()
            else:
                yield from self._duty(rule, check)

    def _commands(self, rule: Rule, check: Command) -> Iterator[Wordings]:
        for pattern in check.barred:
            words = pattern.words
            if words and not (self._operands.issuperset(words[1:]) and words[0].rpartition("/")[2] in self._programs):
                continue
            for run in self._facts.runs:
                form = _barred(pattern, check, run)
                if form and self._holds_in(rule, run.folder):
                    yield permission.command_wordings(pattern, form, bool(check.instead))

    def _holds_in(self, rule: Rule, folder: str | None) -> bool:
        """A rule with `paths:` reaches the model only once it works on such a file."""
        if rule.globs and not any(_within(rule, path) is not None for path in self._trail.edits):
            return False
        if rule.origin is Origin.USER:
            return True
        return folder is not None and is_inside(folder) and f"{folder}/".startswith(f"{rule.folder}/".lstrip("/"))

    def _files(self, rule: Rule, check: Files) -> Iterator[Wordings]:
        for touch in self._facts.touches:
            if touch.act not in check.acts or (check.by_hand and not touch.by_hand and touch.act != "remove"):
                continue
            for whole in (touch.path, f"{touch.path}/_")[: 1 + touch.tree]:
                path = _within(rule, whole)
                if path and fits(path, check.globs) and not fits(path, check.excepted):
                    glob = next(glob for glob in check.globs if fits(path, (glob,)))
                    yield permission.path_wordings(touch.path, glob)
                    break

    def _duty(self, rule: Rule, check: Before) -> Iterator[Wordings]:
        for at, run in enumerate(self._facts.runs):
            if run.gate in check.gates and run.gate and run.folder is not None and is_inside(run.folder):
                just_ran = {name for earlier in self._facts.runs[:at] for name in tasks_of(earlier)}
                owed = is_owed(self._trail, run.gate, check.words, lambda path: _within(rule, path) is not None)
                if owed and just_ran.isdisjoint(check.words):
                    yield permission.wordings(*permission.SKIPPING)

    def _content(self, rule: Rule, check: Content) -> Iterator[Wordings]:
        for text in self._facts.texts:
            if text.place not in check.places:
                continue
            in_code = text.place is Medium.CODE
            if not in_code and not self._holds_in(rule, text.path):
                continue
            for token in check.tokens:
                if (
                    self._adds(token_search(token), text, rule, check)
                    if in_code
                    else message_search(token).search(text.after)
                ):
                    yield permission.wordings(token)
            for name in check.constructs:
                search = construct_search(name)
                if (
                    self._adds(search, text, rule, check, name in OF_ANY_TEXT)
                    if in_code
                    else search.pattern.search(text.after)
                ):
                    yield permission.construct_wordings(name)

    def _adds(self, search: Search, text: Text, rule: Rule, check: Content, in_prose: bool = False) -> bool:
        if search.hint not in text.after:
            return False
        path, suffix = _within(rule, text.path), text.path.rpartition(".")[2]
        if not path or not is_inside(path) or (search.suffixes and suffix not in search.suffixes):
            return False
        if suffix in _DOCUMENTS and check.globs:
            readable = in_prose or any(glob.endswith(suffix) for glob in check.globs)
        else:
            readable = suffix in SOURCE or bool(check.globs) or (in_prose and suffix in _DOCUMENTS)
        if not readable or (check.globs and not fits(path, check.globs)) or fits(path, check.excepted):
            return False
        if suffix == "rs" and TESTS[0] in check.excepted and _RUST_TEST.search(text.after):
            return False  # Rust keeps its tests in the file that they test.
        added = len(search.pattern.findall(self._view(text.after, suffix, search.view)))
        return added > 0 and added > len(search.pattern.findall(self._view(text.before, suffix, search.view)))

    def _view(self, text: str, suffix: str, view: View) -> str:
        if (key := (text, suffix, view)) not in self._views:
            self._views[key] = view_of(text, suffix, view)
        return self._views[key]


def _barred(pattern: Pattern, check: Command, run: Run) -> Form | None:
    if run.looks and not pattern.words:
        return None
    forms = (run.form, *run.wrapped)
    form = next((form for form in forms if matches(pattern, form, run.branch)), None)
    return None if form is None or any(matches(each, form) for each in check.allowed for form in forms) else form


def _within(rule: Rule, path: str) -> str | None:
    """The path as the rule's own globs see it, or None if the rule does not cover it."""
    if rule.folder:
        if not path.startswith(f"{rule.folder}/"):
            return None
        path = path[len(rule.folder) + 1 :]
    return path if not rule.globs or fits(path, rule.globs) else None
