"""A finding in words, with the lines of the instruction files that ask for it, and its fix."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from context_graph.daemon.audit.bill import Waste
from context_graph.daemon.audit.causes import Blame
from context_graph.daemon.audit.instructions import stands_in
from context_graph.daemon.audit.totals import Total
from context_graph.daemon.events.event import Missing, Sought
from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.quoting import code, plain, quote

MAX_LINES, LINE_CHARS = 3, 160
COMPILE = "Ask your agent to run `cgctl rules guide` and follow it."
_BARS = lazy(r"(?i)(?:\b(?:not|never|no|avoid|instead of|rather than)|n't)\b[^.,;:]{0,40}$")  # Just before a name.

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
            return Worded(text, fix)


def _failure(total: Total, files: Files, file: str) -> Worded:
    item, (what, instead) = total.latest, total.form
    if item.blame is Blame.GLOB:
        line = "The shell is zsh, where a glob that matches no file is an error. Quote globs that a program expands."
        return Worded(f"Commands fail with {quote(item.line, 100)}", f"Add this line to {file}: - {line}")
    if item.blame is Blame.FOLDER:
        text = f"The shell stays in a folder after a `cd`, and later commands fail, as with {quote(item.line, 100)}"
        line = "The shell stays where a `cd` left it. Use a subshell, as in `(cd DIR && COMMAND)`."
        return Worded(text, f"Add this line to {file}: - {line}")
    if item.missing and not instead:
        return _absence(item.missing, files, file)
    text, lines = f"{code(what)} fails with {quote(item.line, LINE_CHARS)}", _naming(what, files)
    lines = [line for line in lines if not (instead and instead in line.text.replace(what, ""))]
    # An instruction may ask for no more than the part that fails, such as a launcher.
    dropped = [word for word in what.split() if word not in instead.split()] if instead and not lines else []
    asking = [line for word in dropped[:1] for line in _lines(rf"`{re.escape(word)}`", word, files)][:1]
    if instead and asking:
        fix = f"Change {_sources(asking)}, which asks for {code(dropped[0])}: {code(instead)} works without it."
    elif instead and lines:
        fix = f"In {_sources(lines)}, change {code(what)} to {code(instead)}, which worked."
    elif instead:
        fix = f"Add this line to {file}: - Run {code(instead)}, not {code(what)}."
    elif total.first:
        fix = f"Add this line to {file}: - If {code(what)} fails like that, run {code(total.first)} first."
    elif item.blame is Blame.USAGE and lines:
        fix = f"Correct the command in {_sources(lines)}."
    elif item.blame is Blame.CODE:
        fix = "Have this test or error mended once, so that other work stops meeting it."
    else:
        line = f"{code(what)} can fail with {quote(item.line, 80)}"
        cause = f"Remove the cause, or correct {_sources(lines)}" if lines else "Remove the cause"
        fix = f"{cause}. Or add this line to {file}, ending it with what to do: - {line}"
    return Worded(text, fix, lines or asking)


def _absence(missing: Missing, files: Files, file: str) -> Worded:
    name, escaped = missing.what, re.escape(missing.what)
    if missing.sought is Sought.SCRIPT:
        where = f" in {plain(missing.folder)}/" if missing.folder else ""
        text = f"{code(missing.command)} finds no such script{where}"
        fact, lines = (
            f"Do not run {code(missing.command)}{where}: there is no such script.",
            [] if missing.folder else _naming(missing.command, files),
        )
    else:
        noun = "file or folder" if missing.sought is Sought.FILE else missing.sought.value
        where = "on the PATH" if missing.sought is Sought.PROGRAM else "here"
        text, fact = f"The agent looks in vain for the {noun} {code(name)}", f"There is no {noun} {code(name)} {where}."
        if missing.sought is Sought.SKILL:
            lines = _lines(rf"(?<![\w/.-])/{escaped}(?![\w/-])|`{escaped}` skill|skill `{escaped}`", name, files)
        else:  # A path may be given from a folder further down.
            lines = _naming(name, files) or (_naming(name.partition("/")[2], files) if name.count("/") > 1 else [])
    if lines:
        return Worded(text, f"Provide it, or correct {_sources(lines)} if that sends the agent to it.", lines)
    return Worded(text, f"Provide it, or add this line to {file}: - {fact}")


def _naming(what: str, files: Files) -> list[Line]:
    """A single word stands for a command only where it is marked as one."""
    name = re.escape(what)
    return _lines(
        rf"(?<![\w/.-]){name}(?![\w:-]|[./]\w)" if re.search(r"[ /.]", what) else rf"`{name}[ `]", what, files
    )


def _lines(pattern: str, word: str, files: Files) -> list[Line]:
    found = (
        Line(f"{file}:{number}", line)
        for file, content in files.items()
        if word in content
        for number, line in enumerate(content.split("\n"), 1)
        if word in line and (named := re.search(pattern, line)) and not _BARS.search(line, 0, named.start())
    )
    return list(islice(found, MAX_LINES))


def _sources(lines: list[Line]) -> str:
    return ", ".join(line.source for line in lines)
