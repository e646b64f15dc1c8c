"""Paths that are barred. Globs are relative to the rule's folder."""

from collections.abc import Iterator
from typing import ClassVar, Self

from msgspec import Struct, field

from context_graph.daemon.calls.facts import Act
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks import wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope, within
from context_graph.daemon.rules.checks.keys import Item, globs_in
from context_graph.daemon.rules.globs import fits
from context_graph.daemon.rules.permission import Wordings


class Keys(Struct):
    paths: list[Item] = []
    only_paths: list[Item] = []
    acts: list[Act] = []
    by_hand: bool = False
    excepted: list[str] = field(default_factory=list, name="except")


class Files(Struct, frozen=True, omit_defaults=True, tag="path"):
    KEYS: ClassVar = Keys

    globs: tuple[str, ...]
    acts: tuple[Act, ...]
    excepted: tuple[str, ...] = ()
    by_hand: bool = False  # A generator, a formatter or git may still write them.

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        acts = tuple(keys.acts or (Act.EDIT, Act.CREATE, Act.REMOVE))
        if keys.paths:
            yield cls(globs_in(keys.paths, source), acts, globs_in(keys.excepted, source), keys.by_hand)
        if keys.only_paths:
            yield cls(("**",), acts, globs_in(keys.only_paths, source), keys.by_hand)

    def meaning(self) -> str:
        how = " by hand" * self.by_hand
        return f"Stops a call that would {wording.either(self.acts)} {wording.files(self.globs, self.excepted)}{how}."

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        for touch in inquiry.facts.touches:
            if touch.act not in self.acts or (self.by_hand and not touch.by_hand and touch.act is not Act.REMOVE):
                continue
            for whole in (touch.path, f"{touch.path}/_") if touch.tree else (touch.path,):
                path = within(scope, whole)
                if path and fits(path, self.globs) and not fits(path, self.excepted):
                    glob = next(glob for glob in self.globs if fits(path, (glob,)))
                    yield permission.path_wordings(touch.path, glob, touch.act is Act.READ)
                    break
