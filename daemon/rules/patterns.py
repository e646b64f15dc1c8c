"""The kind of command that a rule quotes, and its match against one that an agent runs."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import force_setattr

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Word, names
from context_graph.daemon.shell.programs.usage import (
    ALIASES,
    EVERYTHING,
    Form,
    form_of,
    is_narrowed,
    tool_form,
    usage_of,
)
from context_graph.daemon.shell.programs.wrappers import unwrap

_PLACEHOLDER = lazy(
    r"[<\[{$].*|.*(?:[>\]}…*]|(?<!/)\.\.\.)|[A-Z_]+(?<!HEAD)|.*path/to.*|(?:foo|bar|my[-_]\w+|script|file|package"
    r"|pkg)(?:\.\w+)?"
)
_VERB = lazy(r"[a-z][a-z:-]*")
_PACKAGE_RUNNERS = ("npx", "bunx", "pnpx", "npm exec", "bun x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx")
# After `pnpm` or `yarn`, any other name may be one of the project's scripts.
_TOOLS = names("prisma drizzle-kit knex sequelize typeorm supabase wrangler vercel firebase cdk expo eas changeset")


class Pattern(Struct, frozen=True, omit_defaults=True):
    """A kind of command. Words and flags are in the spelling of a `Form`."""

    words: tuple[str, ...] = ()  # The program, then its operands in order. With none, any program.
    flags: tuple[str, ...] = ()  # It has all of these,
    lacks: tuple[str, ...] = ()  # and none of these.
    bare: bool = False  # Nothing narrows it to a file, a test or a package.
    named: bool = False  # It has a further operand, as an install of something new does.
    branches: tuple[str, ...] = ()  # It commits, merges or pushes to one of these.
    spelling: str = ""  # The program is called by this one of its names. A rule that quotes `python3` alone means that.

    def __post_init__(self) -> None:
        """A hard rule is stored as it was compiled, perhaps before two spellings were known to be one."""
        if self.words and (self.words[0] in ALIASES or (self.flags and usage_of(self.words[0]).flags)):
            form = form_of([*self.words, *self.flags])
            if self.words[0] in ALIASES:
                force_setattr(self, "spelling", "" if self.words[1:] or self.flags else self.words[0])
                force_setattr(self, "words", (form.name, *form.operands))
            if not form.flags.issuperset(self.flags):
                force_setattr(self, "flags", tuple(sorted(form.flags)))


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
    if len(words) == 1 and words[0] in ALIASES:
        return Pattern((words[0],))
    form = _without_runner(words)
    operands = [word for word in form.operands if not _PLACEHOLDER.fullmatch(word) and " " not in word]
    # A word after a flag is kept as an operand, which it is in the call too.
    guessed = {f"{flag}={word}" for flag, word in pairwise(words) if flag not in usage_of(form.name).valued}
    flags = sorted(flag for flag in form.flags - guessed if not _is_example(flag))
    program = form.path.removeprefix("./") if "/" in form.path.removeprefix("./") else form.name
    return Pattern((program, *operands), tuple(flags), named=len(operands) < len(form.operands))


def _without_runner(words: list[str]) -> Form:
    """`npx prisma db push` is about what the tool does, however it is started. `npx jest` is about the way."""
    form, inner = form_of(words), unwrap([*map(Word, words)])
    if inner and inner.name in _PACKAGE_RUNNERS:
        tool: Form | None = form_of([word.text for word in inner.words])
    else:
        tool = tool_form(form) if _TOOLS.intersection(form.operands[:1]) else None
    verb = tool.operands[0] if tool and tool.operands else ""
    return tool if tool and _VERB.fullmatch(verb) and not _PLACEHOLDER.fullmatch(verb) else form


def _is_example(flag: str) -> bool:
    name, _, value = flag.partition("=")
    return flag.endswith("=") or (
        bool(value) and (not name.startswith("--") or " " in value or bool(_PLACEHOLDER.fullmatch(value)))
    )


def matches(pattern: Pattern, form: Form, branch: str = "") -> bool:
    """`branch` is the one checked out, if that is known."""
    rest: Sequence[str] = form.operands
    if pattern.spelling and pattern.spelling != form.path.rpartition("/")[2]:
        return False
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
    if pattern.bare and (is_narrowed(form) or not EVERYTHING.issuperset(rest)):
        return False
    if pattern.named and not rest:
        return False
    return not pattern.branches or any(target in pattern.branches for target in _targets(form, branch))


def _targets(form: Form, branch: str) -> list[str]:
    """The branches that a git command adds commits to."""
    if form.operands[:1] != ("push",):
        return [branch]
    pushed = [spec.rpartition(":")[2].removeprefix("refs/heads/") for spec in form.operands[2:]]
    return [branch if name == "HEAD" else name for name in pushed] or ([] if "--tags" in form.flags else [branch])


def narrows(pattern: Pattern, other: Pattern) -> bool:
    """Whether the first is the second with more said."""
    if not pattern.words:
        return False
    program, *operands = pattern.words
    form = Form(pattern.spelling or program, program.rpartition("/")[2], tuple(operands), frozenset(pattern.flags))
    more = (pattern.words, pattern.flags, pattern.spelling) != (other.words, other.flags, other.spelling)
    wide = Pattern(other.words, other.flags, spelling=other.spelling)
    return more and any(each and matches(wide, each) for each in (form, tool_form(form)))
