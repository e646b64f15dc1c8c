"""The failing command that a user gave, and whether a call ran it."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from context_graph.daemon.events.event import Call
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program, names
from context_graph.daemon.shell.work import CHECKS, Work

LONGEST_COMMAND, MOST_TRIED = 200, 8
OUTPUT_CHARS, NEARBY_CHARS = 1500, 60
LONGEST_REPORT = 6000  # A longer prompt is a document, and its commands are examples.

_TYPED = lazy(
    r"^[ \t]{0,8}(?:\(\S{1,40}\) )?(?:(?:[\w.-]{1,40}@[\w.-]{1,60}[: ]\S{0,120} ?|[~/]\S{0,120} ?)?[$%❯]"
    r"|➜ +\S{1,60}(?: git:\(\S{1,80}\))?(?: ✗)?) +(\S.*)$",
    re.MULTILINE,
)
_HEADING = lazy(r"^#{1,4} \w", re.MULTILINE)
_SPAN = lazy(r"(?<!`)`([^`\n]{3,200})`(?!`)")
_FIRST_LINE = lazy(r"(?:\A|^```\w{0,12}\n)([\w./-]{2,60} .*)\n", re.MULTILINE)
_TROUBLE = lazy(
    r"(?i)error|exception|traceback|\b(?:fail|crash|panic|fatal|throws|dies|blows up|hangs|broken|breaks|segm"
    r"|could not|cannot|can't|unable|not found|no such|denied|refused|exit(?:s|ed)? (?:with |code |status )*[1-9])"
)
_WELL = lazy(r"(?i)\b(?:0|no|without) (?:errors?|fail\w*)")
_WISHED = lazy(r"(?i)\b(?:should|must|if|make|add|want|would|used to|no longer)\b")
# With no shell prompt before it, a text is a command only if it starts like one.
_LAUNCHERS = names(
    "python python3 node deno bun bunx npm npx pnpm yarn go cargo make just mise uv poetry pytest ruby bundle rake "
    "rails php composer java mvn gradle dotnet mix swift bash sh curl tox tsc"
)
_SAID = lazy(
    rf"(?:^|\b(?:[Rr]un|ran|[Rr]unning) )((?:{'|'.join(sorted(_LAUNCHERS))}|\./\S{{1,60}})"
    r"(?: [\w./:=@-]{1,80}){1,8}?),? "
    r"(?=(?:is |still |keeps |now |it |and it ){0,2}(?:fail|crash|error|throw|panic|die|break)|(?:and )?I get)",
    re.MULTILINE,
)
# These say how a program is started, and nothing of which.
_FILLERS = _LAUNCHERS | names("run exec")
# To run one of these again is the user's decision.
_WEIGHTY = lazy(
    r"(?i)\b(?:sudo|ssh|deploy|publish|release|prod|production|destroy|delete|drop|reset|purge|migrate|apply|login"
    r"|send|charge)\b|\[REDACTED\]|<\w+>"
)


class Reproduction(Struct, omit_defaults=True):
    command: str
    marks: list[str]  # The words by which another spelling of it is known.
    checks: list[Work] = []  # The kinds of check that it runs. Any other run of that kind may include it.
    ran: int = 0  # The call at which the agent last ran it.
    failed: bool = False

    def is_run_by(self, call: Call) -> bool:
        return self.is_spelt_in(call) or any(work in call.works for work in self.checks)

    def is_spelt_in(self, call: Call) -> bool:
        return call.runs and set(re.findall(r"[\w-]+", call.command)).issuperset(self.marks)


def reproduction_in(prompt: str) -> Reproduction | None:
    if len(prompt) > LONGEST_REPORT or not _TROUBLE.search(prompt):
        return None
    for command, typed in islice(_failing_commands(prompt), MOST_TRIED):
        if len(command) > LONGEST_COMMAND or _WEIGHTY.search(command):
            continue
        line = read_line(command)
        programs = [program for program in line.programs if program.work in {Work.RUN, *CHECKS}]
        if line.unknown or not programs or line.works - {Work.RUN, Work.LOOK, Work.CHORE, *CHECKS}:
            continue
        if typed or is_launch(programs[0].words[0].text):
            return Reproduction(command, _marks(programs[-1]), sorted(line.works & CHECKS))
    return None


def is_launch(command: str) -> bool:
    """Whether it starts the project's own code, by the look of its first word."""
    return command.partition(" ")[0] in _LAUNCHERS or command.startswith(("./", "bin/", "scripts/"))


def _failing_commands(prompt: str) -> Iterator[tuple[str, bool]]:
    """Each text that may be a command and is said or shown to fail, and whether it follows a shell's prompt."""
    typed = list(_TYPED.finditer(prompt))
    ends = [*(match.start() for match in typed[1:]), len(prompt)]
    for match, end in reversed(list(zip(typed, ends, strict=False))):
        if _shows_trouble(prompt[match.end() : end]):
            # Chat programs show what was said to them after the same sign as some shells.
            yield match[1].strip(), "❯" not in match[0] or bool(re.match(r"\w.* --?\w", match[1]))
    if len(_HEADING.findall(prompt)) > 1:
        return  # In a plan, commands are steps to take.
    for match in _SPAN.finditer(prompt):
        before = re.split(r"[.\n]\s", prompt[max(0, match.start() - NEARBY_CHARS) : match.start()])[-1]
        after = re.split(r"[.`](?:\s|$)", prompt[match.end() : match.end() + NEARBY_CHARS])[0]
        if " " in match[1] and _shows_trouble(after) and not _WISHED.search(f"{before} {after}"):
            yield match[1].removeprefix("$ "), False
    for match in _SAID.finditer(prompt):
        yield match[1], False
    for match in _FIRST_LINE.finditer(prompt):
        if re.search(r"[/-]|\.\w", match[1]) and _shows_trouble(prompt[match.end() :]):
            yield match[1].strip(), False


def _shows_trouble(output: str) -> bool:
    return bool(_TROUBLE.search(_WELL.sub("", output[:OUTPUT_CHARS])))


def _marks(program: Program) -> list[str]:
    """The script or subcommand. The program's own name may be an alias, and its arguments only an example."""
    words = [program.name]
    for text in program.argv:
        if text.startswith("-") and any(word not in _FILLERS for word in words):
            break
        words += [] if text.startswith("-") else [text]
    stems = [stem for word in words if (stem := word.rstrip("/").rpartition("/")[2].partition(".")[0])]
    telling = [stem for stem in stems if stem not in _FILLERS]
    is_script = "/" in program.typed or program.name in _FILLERS or program.via
    chosen = telling[:1] if is_script or len(telling) < 2 or "." in words[1] else telling[1:2]
    return re.findall(r"[\w-]+", " ".join(chosen)) or [program.name]
