"""What a call asked for by name, and was told does not exist."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from context_graph.daemon.calls.exit_codes import complaints
from context_graph.daemon.events.event import Call, Missing, Outcome, Sought
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import locate, read_line
from context_graph.daemon.shell.parts import Program
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.paths import is_inside

MAX_NAME, MAX_PROGRAMS, OPENING, SHORT_OUTPUT = 120, 12, 1500, 600

_ABSENT = lazy(r"(?i)not (?:be )?found|does(?: not|n't) (?:exist|contain)|\b(?:no|none|missing|unknown)\b")
_NO_FILE = lazy(r"(?:File|Path|Directory) does not exist")
_NO_VERB = lazy(r"no such (?:sub)?command: `([\w-]{1,40})`")
_NAME = lazy(r"\w[\w:.-]*")
# Each has the name that was asked for in place of the braces.
_NO_PROGRAM = r"(?m)command not found: {0}$|(?:sh|\d): {0}: (?:command )?not found$"
_NO_SCRIPT = r"(?i)\b(?:script|task|target|recipe)(?: not found)?:? [`'\"]?{0}(?![\w:-])|[`'\"]{0}[`'\"] script"
_NO_SKILL = r"(?i)\bskill:? [`'\"]?{0}(?![\w:-])"


def missing_for_tool(fields: Sequence[tuple[str, str]], output: str, cwd: str, project: str) -> Missing | None:
    """All of these are already redacted."""
    line, given = output[:OPENING].partition("\n")[0], dict(fields)
    if _NO_FILE.match(line) and (path := given.get("file_path") or given.get("path")):
        return _file(locate(path, cwd, project))
    skill = given.get("skill", "")
    if _NAME.fullmatch(skill) and _ABSENT.search(line) and _says(_NO_SKILL, skill, line):
        return Missing(Sought.SKILL, skill[:MAX_NAME])
    return None


def missing_for_command(call: Call, output: str, cwd: str, project: str) -> Missing | None:
    """A pipe hides the exit code, so a short answer counts without it. A check that ran has found its program."""
    hidden = (call.hides_exit_code or "|" in call.command) and len(output) < SHORT_OUTPUT
    if call.check or not (call.outcome is Outcome.FAILED or hidden):
        return None
    if not (said := "\n".join(filter(_ABSENT.search, output[:OPENING].split("\n")))):
        return None
    line = read_line(call.command, cwd, project)
    for asked in asked_for(call, project):
        if _says(_NO_PROGRAM if asked.sought is Sought.PROGRAM else _NO_SCRIPT, asked.what, said):
            return asked
    for program in line.programs:  # Cargo's further verbs are programs of their own.
        if program.name == "cargo" and not program.elsewhere and (verb := _NO_VERB.search(said)):
            return Missing(Sought.PROGRAM, f"cargo-{verb[1]}") if verb[1] in program.argv else None
    lacking = [each for each in complaints(said) if "o such file" in each]
    paths = (path for path in line.reads if not (path.glob or line.programs[path.by].elsewhere))
    return next((_file(path.text) for path in paths if any(f" {path.mention.word.text}:" in x for x in lacking)), None)


def asked_for(call: Call, project: str) -> Iterator[Missing]:
    """The programs that a command runs on this machine, and each word that may be the name of a script."""
    for program in read_line(call.command, "", project).programs[:MAX_PROGRAMS]:
        words = [word.text for word in program.words]
        if program.elsewhere or not words or not _NAME.fullmatch(words[0]):
            continue
        yield Missing(Sought.PROGRAM, words[0][:MAX_NAME])
        folder = folder_of(program, call, project)
        if program.work is not Work.LOOK and is_inside(folder):
            for at, word in enumerate(words[1:6], 2):
                if _NAME.fullmatch(word):
                    yield Missing(Sought.SCRIPT, word[:MAX_NAME], _asking(words, at), folder)


def folder_of(program: Program, call: Call, project: str) -> str:
    """Where a program ran: empty for the project's root."""
    folder = locate(program.folder, project, project) if program.folder else call.folder
    return "" if folder == "." else folder


def _asking(words: list[str], end: int) -> str:
    """An option after a script's name may send the runner to another package. Those after `--` are the script's."""
    rest = [*takewhile(lambda word: word != "--", words[end:])]
    return " ".join(words[:end] + (rest if any(word.startswith("-") for word in rest) else []))[:MAX_NAME]


def _file(path: str) -> Missing | None:
    return Missing(Sought.FILE, path) if is_inside(path) and len(path) <= MAX_NAME else None


def _says(pattern: str, name: str, text: str) -> bool:
    return name in text and bool(re.search(pattern.format(re.escape(name)), text))
