"""What a shell command is for, and when two commands are the same one."""

import re
from enum import IntEnum
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from context_graph.daemon.shell.parts import Program, names
from context_graph.daemon.shell.script import read_script
from context_graph.daemon.shell.work import CHECKS, Work

MAX_COMMAND_CHARS = 200

_FILTERS = names("head tail grep cat less tee wc sort")  # After a pipe, these only trim the output.
_NO_ERRORS = ("2>&1", "2>/dev/null")


class Use(IntEnum):
    """In rising order of how much it is worth remembering."""

    SCRIPT = 0  # Too long to quote: a script written for the occasion.
    LOOK = 1  # It shows files or state.
    CHORE = 2  # It moves files about, installs, formats or drives git.
    RUN = 3
    CHECK = 4  # It tests, builds or lints.


class Command(NamedTuple):
    key: str  # The same however the output was trimmed.
    text: str
    use: Use


_USES = {
    Work.LOOK: Use.LOOK,
    **dict.fromkeys((Work.CHORE, Work.EDIT, Work.COMMIT, Work.PUSH, Work.REVISE, Work.DESTROY), Use.CHORE),
    **dict.fromkeys((Work.INSTALL, Work.FORMAT), Use.CHORE),
    **dict.fromkeys(CHECKS, Use.CHECK),
}


@lru_cache(maxsize=256)
def parse(command: str, project: str) -> Command:
    text = _shown(command, project)
    if len(text) > MAX_COMMAND_CHARS or "\n" in text:
        key = blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
        return Command(key, text[:MAX_COMMAND_CHARS], Use.SCRIPT)
    script = read_script(command)
    key = _shown(_untrimmed(command, script.programs), project)
    for redirection in _NO_ERRORS:
        key = key.replace(redirection, " ")
    key = " ".join(key.split())
    if project:
        key = key.replace(f"{project}/", "")
    uses = [_USES.get(program.work, Use.RUN) for program in script.programs]
    return Command(key, text, max(uses, default=Use.RUN if script.unknown else Use.LOOK))


def _shown(command: str, project: str) -> str:
    text = " ".join(line.strip() for line in command.split("\\\n"))  # Continued lines are one line.
    return text.removeprefix(f"cd {project} && ").removeprefix(f'cd "{project}" && ') if project else text


def _untrimmed(command: str, programs: list[Program]) -> str:
    cuts = {
        (command.rfind("|", 0, program.words[0].start), program.words[-1].end)
        for program in programs
        if program.joint == "|" and program.name in _FILTERS and not program.via
    }
    kept, at = [], 0
    for start, end in sorted(cuts):
        if start >= at:
            kept.append(command[at:start])
            at = end
    return " ".join([*kept, command[at:]])


def _checks(key: str) -> bool:
    return parse(key, "").use is Use.CHECK


@lru_cache(maxsize=512)  # It is asked of every open failure at every call.
def covers(passed: str, failed: str) -> bool:
    """Whether one command's success shows that another's failure is gone: it runs the same, or more."""
    if passed == failed:
        return True
    if passed.partition(" ")[0].strip("()") not in failed:
        return False
    wide, narrow = _operands(passed), _operands(failed)
    if not wide or len(wide) > len(narrow) or not _checks(passed) or _options(passed) - _options(failed):
        return False
    last = len(wide) - 1
    inside = narrow[last].startswith((wide[last].rstrip("/") + "/", wide[last] + "::"))
    return wide[:last] == narrow[:last] and (wide[last] == narrow[last] or inside)


def _operands(key: str) -> list[str]:
    return [word.strip("()") for word in key.split() if not word.startswith("-")]


def _options(key: str) -> set[str]:
    """The flags that may change what is run, and not only how much is printed."""
    return {word for word in key.split() if word[0] == "-" and not re.fullmatch(r"-[qvxs]+|--(?:tb=\w+|verbose)", word)}
