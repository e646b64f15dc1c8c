"""Text that may not be added to code, to a commit's message or to a pull request."""

from collections.abc import Iterator
from typing import ClassVar, Self

from msgspec import Struct, field

from context_graph.daemon.calls.facts import Medium, Text
from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks import wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope, within
from context_graph.daemon.rules.checks.keys import Item, globs_in
from context_graph.daemon.rules.checks.shapes import has_shape, shapes_in
from context_graph.daemon.rules.constructs import (
    CONSTRUCTS,
    OF_ANY_TEXT,
    SOURCE,
    Search,
    construct_search,
    message_search,
    token_search,
    view_of,
)
from context_graph.daemon.rules.globs import TESTS, fits
from context_graph.daemon.rules.permission import Wordings
from context_graph.daemon.rules.source import RulesError
from context_graph.daemon.text.paths import is_document, is_inside

_LONGEST_LINE = 1000
_RUST_TEST = lazy(r"#\[(?:\w+::)?test\b|#\[cfg\(test|\bassert(?:_\w+)?!")


class Keys(Struct):
    tokens: list[Item] = []
    constructs: list[Item] = []
    lines: list[Item] = []
    lines_allowed: list[Item] = []
    places: list[Medium] = field(default_factory=list, name="in")
    only: list[str] = []
    excepted: list[str] = field(default_factory=list, name="except")


class Content(Struct, frozen=True, omit_defaults=True, tag="content"):
    KEYS: ClassVar = Keys

    places: tuple[Medium, ...]
    tokens: tuple[str, ...] = ()  # As the rule quotes them.
    constructs: tuple[str, ...] = ()  # Names from `CONSTRUCTS`.
    globs: tuple[str, ...] = ()  # With none, all source files.
    excepted: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()  # Shapes of a whole line, in which comments and strings count.
    lines_allowed: tuple[str, ...] = ()

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if unknown := [name for name in keys.constructs if name not in CONSTRUCTS]:
            raise RulesError(f"{source}: there is no construct {unknown[0]!r}. `cgctl rules guide` lists them")
        if keys.tokens or keys.constructs or keys.lines:
            places, lines = tuple(keys.places or [Medium.CODE]), shapes_in(keys.lines, source)
            globs, excepted = globs_in(keys.only, source), globs_in(keys.excepted, source)
            yield cls(
                places,
                tuple(keys.tokens),
                tuple(keys.constructs),
                globs,
                excepted,
                lines,
                shapes_in(keys.lines_allowed, source),
            )

    def meaning(self) -> str:
        lines = [f"a line like {wording.quoted(self.lines)}"] if self.lines else []
        lines = (
            [f"{each} and unlike {wording.quoted(self.lines_allowed)}" for each in lines]
            if self.lines_allowed
            else lines
        )
        what = wording.either([*(f"`{token}`" for token in self.tokens), *self.constructs, *lines])
        code = wording.files(self.globs, self.excepted) if self.globs else "source files"
        code += f", except {wording.files(self.excepted)}" if self.excepted and not self.globs else ""
        return (
            f"Stops {what} in {wording.either(code if each is Medium.CODE else f'a {each}' for each in self.places)}."
        )

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        for text in inquiry.facts.texts:
            if text.place not in self.places:
                continue
            if text.place is Medium.CODE:
                tokens = [each for each in self.tokens if self._adds(token_search(each), text, scope)]
                constructs = [
                    name
                    for name in self.constructs
                    if self._adds(construct_search(name), text, scope, name in OF_ANY_TEXT)
                ]
            elif inquiry.holds_in(scope, text.path):
                tokens = [each for each in self.tokens if message_search(each).search(text.after)]
                constructs = [name for name in self.constructs if construct_search(name).pattern.search(text.after)]
            else:
                continue
            if self.lines and (text.place is not Medium.CODE or self._covers(text.path, scope)):
                tokens += [
                    each for each in self.lines if self._count(text.after, each) > self._count(text.before, each)
                ]
            yield from map(permission.wordings, tokens)
            yield from map(permission.construct_wordings, constructs)

    def _count(self, text: str, shape: str) -> int:
        lines = (line.strip()[:_LONGEST_LINE] for line in text.splitlines())
        return sum(has_shape(line, [shape]) and not has_shape(line, self.lines_allowed) for line in lines)

    def _covers(self, whole: str, scope: Scope, in_prose: bool = False) -> bool:
        path, suffix = within(scope, whole), whole.rpartition(".")[2]
        if not path or not is_inside(path):
            return False
        if is_document(path):
            readable = in_prose or any(suffix in glob.rpartition(".")[2] for glob in self.globs)
        else:
            readable = suffix in SOURCE or bool(self.globs)
        return readable and (not self.globs or fits(path, self.globs)) and not fits(path, self.excepted)

    def _adds(self, search: Search, text: Text, scope: Scope, in_prose: bool = False) -> bool:
        suffix = text.path.rpartition(".")[2]
        if search.hint not in text.after or (search.suffixes and suffix not in search.suffixes):
            return False
        if not self._covers(text.path, scope, in_prose):
            return False
        if suffix == "rs" and TESTS[0] in self.excepted and _RUST_TEST.search(text.after):
            return False  # Rust keeps its tests in the file that they test.
        added = len(search.pattern.findall(view_of(text.after, suffix, search.view)))
        return added > 0 and added > len(search.pattern.findall(view_of(text.before, suffix, search.view)))
