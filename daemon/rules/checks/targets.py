"""What a barred command must be aimed at, and what spares it."""

import posixpath
from collections.abc import Iterator
from typing import Self

from msgspec import Struct

from context_graph.daemon.calls.facts import Act, Facts, Run
from context_graph.daemon.rules.checks import wording
from context_graph.daemon.rules.checks.shapes import has_shape, shapes_in


class Targets(Struct, frozen=True, omit_defaults=True):
    paths: tuple[str, ...] = ()  # Shapes. With none, it may be aimed at anything.
    spared: tuple[str, ...] = ()  # Shapes of any argument, or of the folder that it runs in.

    @classmethod
    def of(cls, shapes: list[str], source: str) -> Self:
        paths = [shape.rstrip("/") or "/" for shape in shapes if not shape.startswith("!")]
        spared = [shape[1:] for shape in shapes if shape.startswith("!")]
        return cls(shapes_in(paths, source), shapes_in(spared, source))

    def meaning(self) -> str:
        aimed = f" aimed at {wording.quoted(self.paths)}" if self.paths else ""
        return aimed + (f", unless an argument or its folder is {wording.quoted(self.spared)}" if self.spared else "")

    def are_hit(self, run: Run, facts: Facts) -> bool:
        if any(has_shape(word, self.spared) for word in (*run.words[1:], f"{run.folder or '.'}/")):
            return False
        return not self.paths or any(
            has_shape(path, (shape for shape in self.paths if shape.count("/") == path.count("/")))
            for path in _paths(run, facts)
        )


def _paths(run: Run, facts: Facts) -> Iterator[str]:
    """Its operands, from the project's root if they are known to lie inside it."""
    for operand in filter(None, run.form.operands):
        if operand.startswith(("/", "~", "$")):
            yield (path := posixpath.normpath(operand))
            yield from _inside(path, facts)
        elif run.folder is not None:
            yield posixpath.normpath(posixpath.join(run.folder, operand))


def _inside(path: str, facts: Facts) -> list[str]:
    """The call's touches have an absolute path as it is if it lies outside the project, and else from its root."""
    changed = {each.path: each.act for each in facts.touches if each.act not in (Act.READ, Act.STAGE)}
    if not path.startswith("/") or path in changed:
        return []
    return [each for each, act in changed.items() if path.endswith(f"/{each}") or (each == "." and act is Act.REMOVE)]
