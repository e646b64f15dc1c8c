"""The rules of one instruction file, or of one sentence that the user typed or pinned."""

from functools import lru_cache
from typing import NamedTuple

from context_graph.daemon.rules.english.reader import checks_in, read_rules, uncovered_in
from context_graph.daemon.rules.front_matter import split_front_matter
from context_graph.daemon.rules.imports import imports_in
from context_graph.daemon.rules.markdown import passages_of
from context_graph.daemon.rules.rule import Rule, without_false_checks
from context_graph.daemon.rules.source import Origin, RulesError

MAX_FILE_BYTES = 200_000
MAX_FILE_RULES = 1_000
MAX_IMPORTS = 50
_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ")


class Instructions(NamedTuple):
    rules: list[Rule]
    imports: list[str]


def text_of(data: bytes, name: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise RulesError(f"{name} is over {MAX_FILE_BYTES:,} bytes, the most that is read for rules. Split it.")
    if b"\0" in data:
        raise RulesError(f"{name} is not UTF-8 text. Save it as UTF-8.")
    # The clients read a stray byte as one bad character, and the model takes a no-break space for a space.
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").translate(_SPACES)


def read_instructions(data: bytes, name: str, origin: Origin = Origin.PROJECT, folder: str = "") -> Instructions:
    """`name` is how sources show the file. `folder` is where in the project a nested file holds."""
    globs, text = split_front_matter(text_of(data, name), name)
    imports = imports_in(text)
    if len(imports) > MAX_IMPORTS:
        raise RulesError(f"{name} has over {MAX_IMPORTS} imports, the most that are followed")
    rules: dict[tuple[str, str], Rule] = {}
    for found in read_rules(passages_of(text)):
        rule = Rule(
            found.text,
            f"{name}:{found.line}",
            origin,
            found.lead,
            folder,
            globs,
            checks=found.checks,
            uncovered=found.uncovered,
        )
        rules.setdefault((found.lead, found.text), rule)
        if len(rules) > MAX_FILE_RULES:
            raise RulesError(f"{name} has over {MAX_FILE_RULES:,} rules, the most that are read from one file")
    return Instructions(list(rules.values()), imports)


@lru_cache(maxsize=512)
def typed_rule(text: str, origin: Origin = Origin.PROMPT) -> Rule:
    """A rule from a prompt or a pin."""
    return without_false_checks(Rule(text, origin.value, origin, checks=checks_in(text), uncovered=uncovered_in(text)))
