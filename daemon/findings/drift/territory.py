"""The fact that drift needs beside strange words: an edit in a part of the tree where the agent had not been.

A part of the tree is a folder two deep with all below it, a folder above that, or a file at the root.
"""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from context_graph.daemon.findings.drift.closeness import EVIDENCE_CHARS, Step, heaviest, named_files
from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.excerpts import digest, one_line
from context_graph.daemon.text.paths import is_document

DEPTH, DEPTH_OUTSIDE = 2, 5  # Outside the project, the first folders only lead to somebody's home.
MAX_PARTS = 256  # An agent that has been in so many is at home everywhere.

_SCRATCH = lazy(r"(?:/private)?/(?:tmp|var|dev)/|[/~](?:.*/)?\.\w")  # Temporary files, and the settings of tools.


class Territory(Struct):
    entered: dict[int, int] = {}  # For each part, the call that first named a file in it. Zero if that was on trust.

    def enter(self, paths: Iterable[str], call: int) -> None:
        for part in filter(None, map(part_of, paths)):
            if part in self.entered or len(self.entered) < MAX_PARTS:
                self.entered[part] = min(call, self.entered.get(part, call))

    def accept(self) -> None:
        self.entered = dict.fromkeys(self.entered, 0)

    def departure(self, steps: Sequence[Step], since: int, worked_on: Mapping[str, int]) -> str:
        """The evidence, if these calls edit a part first entered after call `since`, and mostly keep to such parts."""
        new = [step for step in steps if self.entered.get(step.part, 0) > since]
        edited = [step.path for step in new if step.edited and not is_document(step.path)]
        before = [path for path in heaviest(worked_on) if self.entered.get(part_of(path), since + 1) <= since]
        at_home = [step for step in steps if step.part and "/" in step.path and step not in new]
        if not edited or not before or 2 * len(at_home) > len(new):
            return ""
        edited.sort(key=lambda path: "/" not in path)  # A file at the root is often a scratch script.
        return one_line(
            f"The last {len(steps)} calls edited {named_files(edited)}, in a part of the tree where the earlier calls "
            f"had opened no file. The earlier work was on {named_files(before)}.",
            EVIDENCE_CHARS,
        )


def part_of(path: str) -> int:
    """A digest, or zero for a file that belongs to no project."""
    if not path or _SCRATCH.match(path):
        return 0
    folders = path.split("/")[:-1]
    return digest("/".join(folders[: DEPTH_OUTSIDE if path.startswith("/") else DEPTH]) or path)
