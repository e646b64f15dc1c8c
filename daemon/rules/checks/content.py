"""Text that may not be added to code, to a commit's message or to a pull request."""

from collections.abc import Iterator
from typing import ClassVar, Self

from msgspec import Struct, field

from context_graph.daemon.calls.facts import Medium, Text
from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope, within
from context_graph.daemon.rules.checks.keys import Item, globs_in
from context_graph.daemon.rules.constructs import (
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
from context_graph.daemon.text.paths import is_document, is_inside

_RUST_TEST = lazy(r"#\[(?:\w+::)?test\b|#\[cfg\(test|\bassert(?:_\w+)?!")


class Keys(Struct):
    tokens: list[Item] = []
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

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if keys.tokens:
            places = tuple(keys.places or [Medium.CODE])
            yield cls(places, tuple(keys.tokens), (), globs_in(keys.only, source), globs_in(keys.excepted, source))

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
            yield from map(permission.wordings, tokens)
            yield from map(permission.construct_wordings, constructs)

    def _adds(self, search: Search, text: Text, scope: Scope, in_prose: bool = False) -> bool:
        if search.hint not in text.after:
            return False
        path, suffix = within(scope, text.path), text.path.rpartition(".")[2]
        if not path or not is_inside(path) or (search.suffixes and suffix not in search.suffixes):
            return False
        if is_document(path):
            readable = in_prose or any(glob.endswith(suffix) for glob in self.globs)
        else:
            readable = suffix in SOURCE or bool(self.globs)
        if not readable or (self.globs and not fits(path, self.globs)) or fits(path, self.excepted):
            return False
        if suffix == "rs" and TESTS[0] in self.excepted and _RUST_TEST.search(text.after):
            return False  # Rust keeps its tests in the file that they test.
        added = len(search.pattern.findall(view_of(text.after, suffix, search.view)))
        return added > 0 and added > len(search.pattern.findall(view_of(text.before, suffix, search.view)))
