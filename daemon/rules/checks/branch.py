"""The name of a new branch."""

from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar, Self

from msgspec import Struct

from context_graph.daemon.calls.facts import Run
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks import wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope
from context_graph.daemon.rules.checks.keys import Item
from context_graph.daemon.rules.checks.shapes import has_shape, shapes_in
from context_graph.daemon.rules.permission import Wordings

_NAMING = {"checkout": ("-b", "-B"), "switch": ("-c", "-C", "--create"), "worktree": ("-b", "-B")}
_RENAMING = frozenset({"-m", "-M", "--move"})


class Keys(Struct):
    branch_names: list[Item] = []


class Branch(Struct, frozen=True, omit_defaults=True, tag="branch"):
    KEYS: ClassVar = Keys

    shapes: tuple[str, ...]

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if keys.branch_names:
            yield cls(shapes_in(keys.branch_names, source))

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        for run in inquiry.facts.runs:
            name = _new_branch(run) if run.form.name == "git" and run.form.operands else ""
            if name and "$" not in name and inquiry.holds_in(scope, run.folder) and not has_shape(name, self.shapes):
                yield permission.path_wordings(name, "**")

    def meaning(self) -> str:
        return f"Stops a new branch whose name is not like {wording.quoted(self.shapes)}."


def _new_branch(run: Run) -> str:
    verb, *operands = run.form.operands
    if verb == "branch":
        renames = not _RENAMING.isdisjoint(run.words)
        return run.words[-1] if renames else "" if run.form.flags else "".join(operands[:1])
    # One that starts from a remote's branch of the same name is not new.
    name = next((value for flag, value in pairwise(run.words) if flag in _NAMING.get(verb, ())), "")
    return "" if any(each.endswith(f"/{name}") for each in operands) else name
