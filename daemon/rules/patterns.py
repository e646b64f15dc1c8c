"""One spelling for a command, whether a rule quotes it or an agent runs it, and the match between the two."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from context_graph.daemon.rules.rule import Pattern

SCRIPT_RUNNERS = frozenset({"npm", "pnpm", "yarn", "bun", "mise", "turbo", "composer"})
# They take several targets, in any order.
TARGET_RUNNERS = frozenset({"make", "just", "gradle", "gradlew", "mvn", "mvnw", "rake", "task"})

_PROGRAMS = {"python3": "python", "pip3": "pip", "gmake": "make"}
_SUBCOMMANDS = {("npm", "i"): "install", ("npm", "t"): "test", ("pnpm", "i"): "install", ("bun", "i"): "install"}
# Options whose value is the next word, and so is no operand.
_VALUED = {
    "git": {"-C", "-c", "--git-dir", "--work-tree", "-m", "--message", "-F", "--file", "-am", "-qm", "-qam", "-sm"},
    "gh": {"-R", "--repo", "-t", "--title", "-b", "--body", "-X", "--method", "-H", "-f", "-F", "--jq", "-q"},
    "pnpm": {"-F", "--filter", "-C", "--dir"},
    "npm": {"-w", "--workspace", "--prefix"},
    "yarn": {"--cwd"},
    "bun": {"--cwd", "--filter"},
    "make": {"-C", "-f"},
    "uv": {"--directory", "--project", "--python"},
    "cargo": {"--profile"},
    "kubectl": {"-n", "--namespace", "--context"},
    "docker": {"--context"},
    "pip": {"-r", "-e", "-c"},
}
_SYNONYMS = {
    "git push": {"-f": "--force", "-d": "--delete", "-n": "--dry-run", "-u": "--set-upstream"},
    "git commit": {"-n": "--no-verify", "-a": "--all", "-s": "--signoff"},
    "git add": {"-A": "--all", "-f": "--force", "-u": "--update", "-n": "--dry-run"},
    "git clean": {"-f": "--force", "-n": "--dry-run"},
    "git rebase": {"-i": "--interactive"},
    "git checkout": {"-f": "--force"},
    "rm": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "sed": {"--in-place": "-i"},
    "cargo": {"-r": "--release", "--profile=release": "--release"},
    **{name: {"-g": "--global"} for name in ("npm", "pnpm", "bun")},
}
_CLUSTERING = frozenset({"git", "rm", "sed", "cp", "ls", "grep", "docker", "chmod", "pkill"})
# With one of these a command only asks, or finishes what was begun.
_IDLE_FLAGS = frozenset({"--help", "--version", "--dry-run", "--abort", "--continue", "--list", "--show-current"})
_IDLE_OPERANDS = frozenset({"list", "show"})
_NARROWING = frozenset(
    {"-k", "-t", "-p", "-m", "-F", "-w", "-run", "--run", "--filter", "--package", "--workspace", "--precise", "--test"}
    | {"--tests", "--grep", "--only", "--project", "--lib", "--lf", "--changed", "--upgrade-package", "-P", "-pl"}
)
_EVERYTHING = frozenset({".", "./...", "tests", "tests/", "test", "test/"})
_PLACEHOLDER = re.compile(
    r"[<\[{$].*|.*(?:[>\]}…*]|(?<!/)\.\.\.)|[A-Z_]+(?<!HEAD)|.*path/to.*|(?:foo|bar|my[-_]\w+|script|file|package"
    r"|pkg)(?:\.\w+)?"
)


class Form(NamedTuple):
    path: str  # The program as typed.
    name: str
    operands: tuple[str, ...]
    flags: frozenset[str]  # A flag with a value is here both alone and as `--flag=value`.


def form_of(words: Sequence[str]) -> Form:
    base = words[0].rpartition("/")[2]
    name = _PROGRAMS.get(base, base)
    valued = _VALUED.get(name, ())
    operands: list[str] = []
    flags: set[str] = set()
    rest = iter(words[1:])
    for word in rest:
        if word == "--" and name == "git":
            operands += [word, *rest]
        elif not word.startswith("-") or word in ("-", "--"):
            operands += [word] * (word != "--" and not (name == "cargo" and word.startswith("+")))
        elif name in _CLUSTERING and word[1] != "-" and word[1:].isalpha():
            flags.update(f"-{letter}" for letter in word[1:])
        else:
            flags.update((word, word.partition("=")[0]))
        if word in valued:
            flags.add(f"{word}={next(rest, '')}")
    if name in SCRIPT_RUNNERS and operands[:1] == ["run"] and operands[1:] and not _is_built_in(name, operands[1]):
        del operands[0]
    if operands:
        operands[0] = _SUBCOMMANDS.get((name, operands[0]), operands[0])
    synonyms = _SYNONYMS.get(" ".join([name, *operands[:1]])) or _SYNONYMS.get(name, {})
    return Form(words[0], name, tuple(operands), frozenset(synonyms.get(flag, flag) for flag in flags))


def _is_built_in(name: str, script: str) -> bool:
    """`bun test` is not `bun run test`."""
    return name == "bun" and script in ("test", "build")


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


def is_idle(form: Form) -> bool:
    if form.name == "git" and form.operands[:1] in (("tag",), ("branch",)):
        return "-l" in form.flags or len(form.operands) == 1
    listing = form.name == "git" and not _IDLE_OPERANDS.isdisjoint(form.operands[1:2])
    return listing or not _IDLE_FLAGS.isdisjoint(form.flags)


def matches(pattern: Pattern, form: Form, branch: str = "") -> bool:
    """`branch` is the one checked out, if that is known."""
    rest: Sequence[str] = form.operands
    if pattern.words:
        program, *operands = pattern.words
        if program != form.name and not ("/" in program and f"/{form.path}".endswith(f"/{program.lstrip('/')}")):
            return False
        if operands and form.name not in TARGET_RUNNERS and form.operands[:1] != (operands[0],):
            return False
        unread = iter(form.operands)
        if not all(operand in unread for operand in operands):
            return False
        rest = list(unread)
    if not form.flags.issuperset(pattern.flags) or not form.flags.isdisjoint(pattern.lacks):
        return False
    if pattern.bare and not (_EVERYTHING.issuperset(rest) and _NARROWING.isdisjoint(form.flags)):
        return False
    if pattern.named and not rest:
        return False
    return not pattern.branches or any(target in pattern.branches for target in _targets(form, branch))


def _targets(form: Form, branch: str) -> list[str]:
    """The branches that a git command adds commits to."""
    if form.operands[:1] != ("push",):
        return [branch]
    names = [spec.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/") for spec in form.operands[2:]]
    return [branch if name == "HEAD" else name for name in names] or [branch] * ("--tags" not in form.flags)


def narrows(pattern: Pattern, other: Pattern) -> bool:
    """Whether the first is the second with more said."""
    if not pattern.words:
        return False
    form = Form(pattern.words[0], pattern.words[0].rpartition("/")[2], pattern.words[1:], frozenset(pattern.flags))
    more = (pattern.words, pattern.flags) != (other.words, other.flags)
    return more and matches(Pattern(other.words, other.flags), form)
