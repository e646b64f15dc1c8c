"""The lists in vocabulary.txt, and regular expressions that name them as `<list>`. Nothing is read before its use."""

import re
from functools import cache
from pathlib import Path

from context_graph.daemon.lazy import lazy


@cache
def rows() -> dict[str, list[tuple[str, str]]]:
    """The rows of each list, as a pattern and its example."""
    lists: dict[str, list[tuple[str, str]]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("<"):
            current = lists[line[1 : line.index(">")]] = []
        elif line.startswith(" "):
            pattern, _, example = line.partition("  # ")
            current.append((pattern.strip(), example))
    return lists


def _expanded(source: str) -> str:
    def any_row(name: re.Match[str]) -> str:
        return f"(?:{_expanded('|'.join(pattern for pattern, _ in rows()[name[1]]))})"

    return re.sub(r"(?<!\?P)<([a-z_]+)>", any_row, source)


def regex(source: str) -> re.Pattern[str]:
    """A regular expression in which `<list>` stands for any row of that list."""
    return lazy(lambda: _expanded(source))
