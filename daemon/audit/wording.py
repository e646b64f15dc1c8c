"""A finding in words, with the lines of the instruction files that ask for it, and its fix."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from context_graph.daemon.audit.bill import Waste
from context_graph.daemon.audit.causes import Blame
from context_graph.daemon.audit.instructions import stands_in
from context_graph.daemon.audit.totals import Total
from context_graph.daemon.events.event import Sought
from context_graph.daemon.text.quoting import code, plain, quote

MAX_LINES, LINE_CHARS = 3, 160
COMPILE = "Ask your agent to run `cgctl rules guide` and follow it."

Files = Mapping[str, str]  # The instruction files by name, the project's main one first.


class Line(NamedTuple):
    source: str  # `CLAUDE.md:12`
    text: str  # Not yet redacted.


class Worded(NamedTuple):
    text: str
    fix: str
    lines: list[Line] = []  # noqa: RUF012


def worded(total: Total, files: Files) -> Worded:
    item, (what, _), file = total.latest, total.form, next(iter(files), "the instruction file")
    match item.kind:
        case Waste.FAILURE:
            return _failure(total, files, file)
        case Waste.INSTRUCTION:
            text = f"You keep typing {quote(what, 400)}"
            if there := next((name for name, content in files.items() if stands_in(what, content)), ""):
                return Worded(
                    text, f"It is in {there} already. If the agent does not keep to it, have it checked. {COMPILE}"
                )
            return Worded(text, f"Add this line to {file}: - {plain(what)}")
        case Waste.RULE:
            text = f"The rule {quote(what, 200)} ({plain(item.source)}) was broken, last by {code(item.line, 80)}"
            fix = f"If it still holds, `cgctl rules harden {total.key}` stops every such call. If not, remove it."
            return Worded(text, fix, [Line(item.source, what)])
        case Waste.RERUN:
            text = f"{code(what)} is run again with nothing changed, only to see other lines of its output"
            line = f"{code(what)} is slow. Run it once with `> /tmp/check.log 2>&1`, and search that file."
            return Worded(text, f"Add this line to {file}: - {line}")
        case Waste.FLOOD:
            text = f"{code(what)} prints {total.characters // total.times:,} characters or more a time when all is well"
            whose = "the commit hooks" if what == "git commit" else "it"
            fix = f"Make {whose} print only failures and totals, by a quiet reporter or with the tests' logging off."
            return Worded(text, fix, lines_asking(what, files))


def lines_asking(what: str, files: Files, sought: Sought | None = None) -> list[Line]:
    """A single word stands for a command, a file or a skill only where it is marked as one."""
    name = re.escape(what)
    marked = (
        rf"(?<![\w/.-])/{name}(?![\w/.-])|`{name}` skill|skill `{name}`" if sought is Sought.SKILL else rf"`{name}[ `]"
    )
    pattern = rf"(?<![\w/.-]){name}(?![\w:/-]|\.\w)" if re.search(r"[ /.]", what) else marked
    found = (
        Line(f"{file}:{number}", line)
        for file, content in files.items()
        if what in content
        for number, line in enumerate(content.split("\n"), 1)
        if re.search(pattern, line)
    )
    return list(found)[:MAX_LINES]


def _failure(total: Total, files: Files, file: str) -> Worded:
    item, (what, instead) = total.latest, total.form
    if item.blame is Blame.GLOB:
        line = (
            "The shell is zsh, where a glob that matches no file is an error. Quote the globs that a program expands."
        )
        return Worded(f"Commands fail with {quote(item.line, 100)}", f"Add this line to {file}: - {line}")
    lines = lines_asking(what, files, item.sought)
    where = " and ".join(line.source for line in lines)
    if item.sought and item.sought is not Sought.SCRIPT:
        text, fact = (
            f"The agent looks for the {item.sought} {code(what)}, which does not exist",
            f"There is no {item.sought} {code(what)} here.",
        )
    elif item.sought:
        text, fact = f"{code(what)} fails, as there is no such script", f"{code(what)} does not exist here."
    else:
        text, fact = (
            f"{code(what)} fails with {quote(item.line, LINE_CHARS)}",
            f"{code(what)} fails with {quote(item.line, 80)}.",
        )
    if instead and lines:
        fix = f"In {where}, change {code(what)} to {code(instead)}, which worked."
    elif instead:
        fix = f"Add this line to {file}: - Run {code(instead)}, not {code(what)}."
    elif lines and item.blame in (Blame.ABSENCE, Blame.USAGE):
        fix = f"Correct or remove what {where} says of it{', or provide it' if item.sought else ''}."
    elif item.blame in (Blame.ABSENCE, Blame.USAGE):
        fix = f"{'Provide it, or add' if item.sought else 'Add'} this line to {file}: - {fact}"
    elif item.blame is Blame.CODE:
        fix = "Have the agent mend this test or error on its own branch, so that other work stops meeting it."
    else:
        fix = (
            f"Remove the cause. If it must stay, say in {file} how to get past it: the references show what was tried."
        )
    return Worded(text, fix, lines)
