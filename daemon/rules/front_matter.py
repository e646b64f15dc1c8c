"""The `paths:` at the head of an instruction file: YAML, whose patterns are those of gitignore."""

import re
from collections.abc import Iterator
from contextlib import suppress

from context_graph.daemon.rules.globs import checked_globs

_FRONT_MATTER = r"(?s)---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)"
_BARE_VALUE = r"(?m)^([\w-]+): +(?=[^\s\"'\[#])(.*)"
_PATTERN = r"(?:\{[^{}]{0,200}\}|[^,])+"
_BRACED_PATHS = r"\{([^{}/]*/[^{}]*)\}"
_OF_FILES = r"\*[^/]*\.[\w{},]+\Z"


def split_front_matter(text: str, name: str) -> tuple[tuple[str, ...], str]:
    """The globs for which the file holds, none if for all, and the text with the front matter blanked."""
    front = re.match(_FRONT_MATTER, text)
    if not front:
        return (), text
    values = _paths(front[1]) if "paths" in front[0] else []
    patterns = [each.strip() for value in values for each in re.findall(_PATTERN, value) if each.strip()]
    return _globs(checked_globs(patterns, name)), "\n" * front[0].count("\n") + text[front.end() :]


def _paths(front: str) -> list[str]:
    """What is no YAML gets a second try with its values in quotes. If that fails too, the client ignores it."""
    import yaml  # Slow to import, and few files have paths.

    for text in (front, re.sub(_BARE_VALUE, _quoted, front)):
        with suppress(yaml.YAMLError, RecursionError, ValueError):
            top = yaml.compose(text, yaml.SafeLoader)  # As nodes, so that no alias is multiplied out.
            pairs = top.value if isinstance(top, yaml.MappingNode) else []
            value = next((value for key, value in reversed(pairs) if key.value == "paths"), None)
            items = dict.fromkeys(value.value if isinstance(value, yaml.SequenceNode) else [value])
            return [each.value for each in items if isinstance(each, yaml.ScalarNode) and each.tag.endswith(":str")]
    return []


def _quoted(line: re.Match[str]) -> str:
    value = line[2].replace("'", "''")
    return f"{line[1]}: '{value}'"


def _globs(written: tuple[str, ...]) -> tuple[str, ...]:
    # The client drops a closing /**, and so `api/**` is a folder at any depth.
    patterns = [each for pattern in written for one in _alternatives(pattern) if (each := one.removesuffix("/**"))]
    if all(pattern == "**" for pattern in patterns):
        return ()
    taken = [pattern for pattern in patterns if not pattern.startswith("!")]
    globs = [_placed(pattern) for pattern in taken if not pattern.endswith("/")]
    folders = [f"{_placed(pattern)}/**" for pattern in taken if not re.search(_OF_FILES, pattern)]
    # Nothing is taken back out of a folder that has matched.
    spared = [] if folders else [f"!{_placed(each[1:])}" for each in patterns if each.startswith("!")]
    return tuple(dict.fromkeys((*globs, *folders, *spared)))


def _alternatives(pattern: str) -> Iterator[str]:
    """Only braces with a slash in them are spelled out, since that decides where a pattern holds."""
    if braces := re.search(_BRACED_PATHS, pattern):
        for each in braces[1].split(","):
            yield from _alternatives(pattern[: braces.start()] + each + pattern[braces.end() :])
    else:
        yield pattern


def _placed(pattern: str) -> str:
    """A slash before its end ties a pattern to the top."""
    name = pattern.rstrip("/")
    return name.lstrip("/") if "/" in name else f"**/{name}"
