"""The kind of command that a rule quotes, and its match against one that an agent runs."""

import re
import shlex
from collections.abc import Sequence

from msgspec import Struct

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.programs.usage import EVERYTHING, NARROWING, Form, form_of, usage_of

_PLACEHOLDER = lazy(
    r"[<\[{$].*|.*(?:[>\]}…*]|(?<!/)\.\.\.)|[A-Z_]+(?<!HEAD)|.*path/to.*|(?:foo|bar|my[-_]\w+|script|file|package"
    r"|pkg)(?:\.\w+)?"
)


class Pattern(Struct, frozen=True, omit_defaults=True):
    """A kind of command. Words and flags are in the spelling of a `Form`."""

    words: tuple[str, ...] = ()  # The program, then its operands in order. With none, any program.
    flags: tuple[str, ...] = ()  # It has all of these,
    lacks: tuple[str, ...] = ()  # and none of these.
    bare: bool = False  # Nothing narrows it to a file, a test or a package.
    named: bool = False  # It has a further operand, as an install of something new does.
    branches: tuple[str, ...] = ()  # It commits, merges or pushes to one of these.


def pattern_of(command: str) -> Pattern | None:
    """What a quoted command stands for, without its placeholders. None for more than one command."""
    try:
        words = shlex.split(command.removeprefix("$ "), comments=True)
    except ValueError:
        return None
    while words and re.fullmatch(r"[A-Z_]+=.*", words[0]):
        del words[0]
    if not words or any(word in ("|", "&&", "||", ";", ">", ">>", "&") for word in words):
        return None
    if words[0].startswith("-"):
        return Pattern(flags=tuple(word for word in words if word.startswith("-")))
    form = form_of(words)
    operands = [word for word in form.operands if not _PLACEHOLDER.fullmatch(word) and " " not in word]
    flags = sorted(flag for flag in form.flags if not _is_example(flag))
    program = form.path.removeprefix("./") if "/" in form.path.removeprefix("./") else form.name
    return Pattern((program, *operands), tuple(flags), named=len(operands) < len(form.operands))


def _is_example(flag: str) -> bool:
    name, _, value = flag.partition("=")
    return bool(value) and (not name.startswith("--") or " " in value or bool(_PLACEHOLDER.fullmatch(value)))


def matches(pattern: Pattern, form: Form, branch: str = "") -> bool:
    """`branch` is the one checked out, if that is known."""
    rest: Sequence[str] = form.operands
    if pattern.words:
        program, *operands = pattern.words
        if program != form.name and not ("/" in program and f"/{form.path}".endswith(f"/{program.lstrip('/')}")):
            return False
        if operands and not usage_of(form.name).targets and form.operands[:1] != (operands[0],):
            return False
        unread = iter(form.operands)
        if not all(operand in unread for operand in operands):
            return False
        rest = list(unread)
    if not form.flags.issuperset(pattern.flags) or not form.flags.isdisjoint(pattern.lacks):
        return False
    if pattern.bare and not (EVERYTHING.issuperset(rest) and NARROWING.isdisjoint(form.flags)):
        return False
    if pattern.named and not rest:
        return False
    return not pattern.branches or any(target in pattern.branches for target in _targets(form, branch))


def _targets(form: Form, branch: str) -> list[str]:
    """The branches that a git command adds commits to."""
    if form.operands[:1] != ("push",):
        return [branch]
    names = [spec.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/") for spec in form.operands[2:]]
    return [branch if name == "HEAD" else name for name in names] or ([] if "--tags" in form.flags else [branch])


def narrows(pattern: Pattern, other: Pattern) -> bool:
    """Whether the first is the second with more said."""
    if not pattern.words:
        return False
    form = Form(pattern.words[0], pattern.words[0].rpartition("/")[2], pattern.words[1:], frozenset(pattern.flags))
    more = (pattern.words, pattern.flags) != (other.words, other.flags)
    return more and matches(Pattern(other.words, other.flags), form)
