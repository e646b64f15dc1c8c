"""The shape of a line of text, as a team's file gives it: `*`, `?`, `[a-z]` and `{a,b}`, and no regular expression."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from context_graph.daemon.rules.source import RulesError

MAX_ALTERNATIVES = 100


def shapes_in(shapes: list[str], source: str) -> tuple[str, ...]:
    for shape in shapes:
        if len(_spelt_out(shape)) > MAX_ALTERNATIVES:
            raise RulesError(f"{source}: {shape[:60]!r} stands for over {MAX_ALTERNATIVES} alternatives")
    return tuple(shapes)


def has_shape(text: str, shapes: Iterable[str]) -> bool:
    return any(fnmatchcase(text, each) for shape in shapes for each in _spelt_out(shape))


@lru_cache(maxsize=512)
def _spelt_out(shape: str) -> list[str]:
    found = [""]
    for at, part in enumerate(re.split(r"(?<!\\)\{([^{}]*,[^{}]*)\}", shape)):
        found = [start + end for start in found for end in (part.split(",") if at % 2 else [part])]
        del found[MAX_ALTERNATIVES + 1 :]
    return [
        re.sub(r"\\([][*?{}])", lambda match: match[1] if match[1] in "]{}" else f"[{match[1]}]", each)
        for each in found
    ]
