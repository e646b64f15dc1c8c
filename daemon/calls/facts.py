"""What a call would do, worked out once for all the rules. It is as unredacted as the proposal, and never stored."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from context_graph.daemon.calls.places import outside_worktrees
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import Line, Path, locate, read_line
from context_graph.daemon.shell.parts import Program
from context_graph.daemon.shell.programs.files import Access
from context_graph.daemon.shell.programs.git import read_git
from context_graph.daemon.shell.programs.tasks import names_of
from context_graph.daemon.shell.programs.usage import Form, form_of, is_idle, tool_form
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.paths import is_inside

MAX_TEXT = 100_000  # Of new text, this much is searched.


class Act(StrEnum):
    EDIT = "edit"  # Part of a file changes.
    CREATE = "create"  # A file is written whole.
    REMOVE = "remove"
    READ = "read"
    STAGE = "stage"


class Gate(StrEnum):
    COMMIT = "commit"
    PUSH = "push"
    PULL_REQUEST = "pull request"


class Medium(StrEnum):
    CODE = "code"
    COMMIT = "commit"  # Its message.
    PULL_REQUEST = "pull request"  # Its title and body.


_GATES = {
    ("git", "commit"): Gate.COMMIT,
    ("git", "push"): Gate.PUSH,
    ("gh", "pr", "create"): Gate.PULL_REQUEST,
}
_MESSAGE_OPTIONS = {
    "git": ("-m", "--message", "--trailer"),
    "gh": ("-t", "--title", "-b", "--body"),
}
_TYPISTS = frozenset({"cat", "echo", "printf", "tee", "sed", "gsed", "perl", "awk", "patch", "python", "python3", "jq"})
_FILTERS = frozenset({"grep", "cat", "sed", "awk", "head", "tail", "python", "node"})
_SUBSTITUTION = lazy(r"s([/|#,@])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1")
_INSERTION = lazy(r"(?:\d+|\$|/[^/]*/) ?[iac](?:\\\n?| )(.*)", re.DOTALL)


class Run(NamedTuple):
    form: Form
    wrapped: tuple[Form, ...]  # The same command from each of its wrappers on, and from the tool that it names.
    words: tuple[str, ...]
    folder: str | None  # Relative to the project where it lies inside it. None if unknown.
    branch: str  # Empty if unknown.
    gate: Gate | None
    looks: bool  # It only prints or searches, so its flags may be mere text.
    elsewhere: bool = False  # It runs in a container or on another machine.
    stdin: str = ""  # A here-document, or what `echo` pipes in.
    place: str | None = None  # The folder as the call has it, which may lie in another worktree.

    @property
    def tasks(self) -> list[str]:
        return [] if self.looks else sorted(name for names in names_of(self.words) for name in names)


class Touch(NamedTuple):
    path: str
    act: Act
    by_hand: bool = True
    tree: bool = False


class Text(NamedTuple):
    place: Medium
    path: str  # For a message, the folder that the command runs in.
    before: str
    after: str


class Facts(Struct):
    runs: list[Run] = []
    touches: list[Touch] = []
    texts: list[Text] = []
    branch: str = ""  # After the call.
    named: dict[str, bool] = {}  # Each path as the call has it, and whether a link at its end would be followed.


@lru_cache(maxsize=2)
def facts_of(proposal: Proposal, branch: str = "") -> Facts:
    """Its callers share the result, and must not change it."""
    facts = Facts(touches=[Touch(path, Act.READ) for path in proposal.reads], branch=branch)
    for rewrite in proposal.rewrites:
        creates = rewrite.whole and not rewrite.before
        facts.touches.append(
            Touch(rewrite.path, Act.REMOVE if rewrite.removes else Act.CREATE if creates else Act.EDIT)
        )
        if len(rewrite.before) <= MAX_TEXT:  # Else what is new cannot be told.
            facts.texts.append(Text(Medium.CODE, rewrite.path, rewrite.before, rewrite.after[:MAX_TEXT]))
    if proposal.command:
        line = read_line(proposal.command, proposal.cwd, proposal.project)
        for program in line.programs:
            if program.name:
                _take_program(facts, program, proposal)
        for path in line.paths:
            _take_path(facts, path, line)
    for touch in facts.touches:
        facts.named[touch.path] = touch.act not in (Act.REMOVE, Act.STAGE)
    if proposal.aliases or proposal.worktrees:
        facts.touches = [
            touch if path == touch.path else touch._replace(path=path)
            for touch in facts.touches
            for path in _own_names(touch.path, proposal)
            if path != "." or touch.act is not Act.REMOVE or touch.path == "."  # To remove a worktree spares this one.
        ]
        facts.texts = [text._replace(path=path) for text in facts.texts for path in _own_names(text.path, proposal)]
    for at, touch in enumerate(facts.touches) if proposal.existing else ():
        if touch.act is Act.CREATE and touch.path in proposal.existing:
            facts.touches[at] = touch._replace(act=Act.EDIT)
    return facts


def _own_names(path: str, proposal: Proposal) -> list[str]:
    """What the project calls a path. A link inside it has a name of its own, and that of its target comes last."""
    written = outside_worktrees(path, proposal.project, proposal.worktrees)
    found = [outside_worktrees(own, "", proposal.worktrees) for alias, own in proposal.aliases if alias == path]
    return list(dict.fromkeys(found)) or [written]


def _take_program(facts: Facts, program: Program, proposal: Proposal) -> None:
    words = (program.typed or program.name, *program.argv)
    form = form_of(words)
    if is_idle(form) or (program.joint == "|" and form.name in _FILTERS):
        return
    place = None if program.folder is None else locate(program.folder or ".", proposal.cwd, proposal.project)
    if form.name == "git" and place is not None and not program.elsewhere and (other := read_git(program).folder):
        place = locate(other.text, locate(place, proposal.project, ""), proposal.project) if other.known else None
    folder = None if place is None else _own_names(place, proposal)[-1]
    if place is not None:
        facts.named[place] = True
    written = [word.text for word in program.words]
    outer = {wrapper.partition(" ")[0] for wrapper in program.via}
    starts = [at for at, word in enumerate(written[: -len(words)] or written[:1]) if word.rpartition("/")[2] in outer]
    head = (form.name, *form.operands)
    gate = None if program.elsewhere else _GATES.get(head[:2]) or _GATES.get(head[:3])
    wrapped = (*(form_of(written[at:]) for at in starts), *filter(None, [tool_form(form)]))
    facts.runs.append(
        Run(
            form,
            wrapped,
            words,
            folder,
            "" if program.elsewhere else facts.branch,
            gate,
            program.work is Work.LOOK,
            program.elsewhere,
            program.stdin.text if program.stdin else "",
            place,
        )
    )
    if program.elsewhere or folder is None or not is_inside(folder):
        return
    if head[:2] in (("git", "checkout"), ("git", "switch")):
        facts.branch = _branch_after(form, facts.branch)
    elif head[:3] == ("gh", "pr", "checkout"):
        facts.branch = ""
    elif head[:2] == ("git", "add"):
        start = locate(folder, proposal.project, "")
        staged = (locate(operand, start, proposal.project) for operand in form.operands[1:] if operand != "--")
        facts.touches += [Touch(path, Act.STAGE, tree=True) for path in staged]
    elif gate is Gate.COMMIT or head[:3] in (("gh", "pr", "create"), ("gh", "pr", "edit")):
        medium = Medium.COMMIT if gate is Gate.COMMIT else Medium.PULL_REQUEST
        facts.texts.append(Text(medium, folder, "", _message(program)[:MAX_TEXT]))


def _branch_after(form: Form, branch: str) -> str:
    if "--" in form.operands or len(form.operands) < 2:
        return branch
    makes = not form.flags.isdisjoint({"-b", "-B", "-c", "-C"})
    return form.operands[1][:100] if makes or len(form.operands) == 2 else branch


def _message(program: Program) -> str:
    options, argv = _MESSAGE_OPTIONS[program.name], program.argv
    parts = [value for name, _, value in (word.partition("=") for word in argv) if name in options and value]
    for option, value in pairwise(argv):
        if option in options or (program.name == "git" and re.fullmatch(r"-[a-z]{1,4}m", option)):
            parts.append(value)
    return "\n\n".join([*parts, *([program.stdin.text] if program.stdin else [])])


def _take_path(facts: Facts, path: Path, line: Line) -> None:
    program = line.programs[path.by]
    if path.access is not Access.WRITE:
        facts.touches.append(Touch(path.text, Act.READ if path.access is Access.READ else Act.REMOVE, False, path.tree))
    elif program.name != "mkdir" and program.work is not Work.REVISE:  # To restore a file undoes a break.
        appends = any(sign.endswith(">>") for sign, _ in program.redirects) or "-a" in program.argv
        whole = (path.mention.redirected or program.name in ("tee", "touch", "cp", "mv")) and not appends
        by_hand = program.name in _TYPISTS and not (program.name.startswith("python") and path.mention.redirected)
        facts.touches.append(Touch(path.text, Act.CREATE if whole else Act.EDIT, by_hand, path.tree))
        facts.texts += [Text(Medium.CODE, path.text, old, new[:MAX_TEXT]) for old, new in _written(program)]


def _written(program: Program) -> Iterator[tuple[str, str]]:
    """The text that goes and the text that comes, where the command shows them."""
    if program.name in ("echo", "printf"):
        yield "", " ".join(word for word in program.argv if word not in ("-e", "-n")).replace("\\n", "\n")
    elif program.name in ("cat", "tee") and program.stdin:
        yield "", program.stdin.text
    elif program.name in ("sed", "gsed", "perl"):
        for script in [word for word in program.argv if not word.startswith("-")][:8]:
            if insertion := _INSERTION.match(script):
                yield "", insertion[1]
            else:
                for _, old, new in _SUBSTITUTION.findall(script[:2000]):
                    yield old.replace("\\", ""), new.replace("\\n", "\n").replace("\\", "")
