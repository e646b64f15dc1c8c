"""Reading the keys of an entry in the team's file."""

from typing import Annotated

from msgspec import Meta

from context_graph.daemon.rules.globs import checked_globs
from context_graph.daemon.rules.patterns import Pattern, pattern_of
from context_graph.daemon.rules.source import RulesError

Item = Annotated[str, Meta(max_length=200, pattern=r"\S")]  # A command, a path or a token.


def pattern_in(command: str, source: str) -> Pattern:
    if pattern := pattern_of(command):
        return pattern
    raise RulesError(f"{source}: {command!r} is not one plain command")


def globs_in(globs: list[str], source: str) -> tuple[str, ...]:
    return checked_globs([f"{glob}**" if glob.endswith("/") else glob for glob in globs], source)
