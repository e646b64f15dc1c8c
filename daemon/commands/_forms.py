"""What a shell command is for, and when two commands are the same one."""

import re
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple

MAX_COMMAND_CHARS = 200

_FILTERS = re.compile(
    r" ?(?:2>&1|2>/dev/null|\| ?(?:head|tail|grep|cat|less|tee|wc|sort)\b(?:\"[^\"]*\"|'[^']*'|[^|;&\"'])*)"
)
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_STEPS = re.compile(r"&&|\|\||;")
_LOOKS = re.compile(
    r"(?:ls|cat|head|tail|grep|egrep|rg|find|fd|tree|wc|pwd|echo|printf|which|type|file|stat|du|df|ps|sed|awk|nl|cd"
    r"|diff|sleep|true|date|lsof|jq|git (?:status|diff|log|show|branch|blame|grep|ls-files|remote|rev-parse))(?: |$)"
)
_CHORES = re.compile(r"(?:git|mkdir|rm|rmdir|mv|cp|touch|chmod|ln|kill|pkill)(?: |$)")
_CHECKS = re.compile(
    r"(?<![a-z])(?:(?:py|vi|unit|run|c)?tests?|r?spec|jest|tox|lint|eslint|check|build|compile|make|tsc|mypy"
    r"|pyright|ruff|clippy|vet|credo|typecheck|format|fmt|verify)(?![a-z])"
)


class Use(IntEnum):
    """In rising order of how much it is worth remembering."""

    SCRIPT = 0  # Too long to quote: a script written for the occasion.
    LOOK = 1  # It shows files or state.
    CHORE = 2  # It moves files about, or drives git.
    RUN = 3
    CHECK = 4  # It tests, builds or lints.


class Command(NamedTuple):
    key: str  # The same however the output was trimmed.
    text: str
    use: Use


def parse(command: str, project: str) -> Command:
    text = " ".join(line.strip() for line in command.split("\\\n"))  # Continued lines are one line.
    if project:
        text = text.removeprefix(f"cd {project} && ").removeprefix(f'cd "{project}" && ')
    if len(text) > MAX_COMMAND_CHARS or "\n" in text:
        key = blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
        return Command(key, text[:MAX_COMMAND_CHARS], Use.SCRIPT)
    key = " ".join(_FILTERS.sub(" ", text).split())
    if project:
        key = key.replace(f"{project}/", "")
    return Command(key, text, max(_use(step.strip()) for step in _STEPS.split(_QUOTED.sub("''", key))))


def _use(step: str) -> Use:
    if not step or _LOOKS.match(step):
        return Use.LOOK
    if _CHORES.match(step):
        return Use.CHORE
    return Use.CHECK if _CHECKS.search(step) else Use.RUN


def covers(passed: str, failed: str) -> bool:
    """Whether one command's success shows that another's failure is gone: it runs the same, or more."""
    if passed == failed:
        return True
    if passed.partition(" ")[0].strip("()") not in failed:  # Asked of every open failure at every call.
        return False
    wide, narrow = _operands(passed), _operands(failed)
    if not wide or len(wide) > len(narrow) or not _CHECKS.search(passed) or _options(passed) - _options(failed):
        return False
    last = len(wide) - 1
    inside = narrow[last].startswith((wide[last].rstrip("/") + "/", wide[last] + "::"))
    return wide[:last] == narrow[:last] and (wide[last] == narrow[last] or inside)


def stands_in_for(passed: str, failed: str) -> bool:
    """Whether a command is the failed one, launched another way or with the option that it lacked."""
    new, old = _operands(passed), _operands(failed)
    if not new or not old:
        return False
    if new[0] == old[0]:
        # A check that passes with other options may simply have left the failure out.
        return new[: len(old)] == old and _options(passed) != _options(failed) and not _CHECKS.search(passed)
    names = {word.rpartition("/")[2] for word in new}
    return all(word.rpartition("/")[2] in names for word in old[1:] or old)


def _operands(key: str) -> list[str]:
    return [word.strip("()") for word in key.split() if not word.startswith("-")]


def _options(key: str) -> set[str]:
    """The flags that may change what is run, and not only how much is printed."""
    return {word for word in key.split() if word[0] == "-" and not re.fullmatch(r"-[qvxs]+|--(?:tb=\w+|verbose)", word)}
