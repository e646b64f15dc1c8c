"""Putting a check into words, for `cgctl rules`."""

from collections.abc import Iterable

from context_graph.daemon.rules.globs import TESTS
from context_graph.daemon.rules.patterns import Pattern


def either(items: Iterable[str]) -> str:
    *others, last = list(dict.fromkeys(items)) or [""]
    return f"{', '.join(others)} or {last}" if others else last


def quoted(items: Iterable[str]) -> str:
    return either(f"`{item}`" for item in items)


def files(globs: tuple[str, ...], excepted: tuple[str, ...] = ()) -> str:
    return _named(globs) + (f", except {_named(excepted)}" if excepted else "")


def commands(patterns: Iterable[Pattern]) -> str:
    return either(map(_command, patterns))


def _named(globs: tuple[str, ...]) -> str:
    tests = ["tests"] if set(TESTS) <= set(globs) else []
    shown = (
        glob
        for glob in globs
        if (glob.removesuffix("/**") == glob or glob[:-3] not in globs) and not (tests and glob in TESTS)
    )
    return either([*("any file" if glob == "**" else f"`{glob}`" for glob in shown), *tests])


def _command(pattern: Pattern) -> str:
    spelt = pattern.spelling or " ".join([*pattern.words, *pattern.flags])
    parts = [f"`{spelt}`" if spelt else "any command"]
    parts += ["with an argument"] * pattern.named + ["when nothing narrows it"] * pattern.bare
    parts += [f"without {quoted(pattern.lacks)}"] if pattern.lacks else []
    parts += [f"on {quoted(pattern.branches)}"] if pattern.branches else []
    return " ".join(parts)
