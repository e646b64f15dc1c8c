"""What a shell line is made of. All of it may hold secrets, so none of it is stored."""

import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from context_graph.daemon.shell.work import Work

MAX_FOLDER = 1000


class Word(NamedTuple):
    text: str  # As the program gets it. A part that cannot be known stays as it was written: `$HOME/a`.
    known: bool = True
    start: int = 0  # `command[start:end]` is the word as written, with its quotes.
    end: int = 0
    glob: bool = False  # It is a pattern, which stands for the files that match.


class Assignment(NamedTuple):
    name: str
    value: Word


class Redirect(NamedTuple):
    sign: str  # `<`, `>`, `>>` or `&>`, with any descriptor before it.
    target: Word


@dataclass(slots=True, eq=False)
class Program:
    """One program that a line runs, once its wrappers are taken off. Readers share it, and must not change it."""

    name: str  # Without its folder. Empty if it cannot be known.
    args: tuple[Word, ...] = ()
    argv: tuple[str, ...] = ()  # The texts of `args`.
    typed: str = ""  # The name with its folder: `./bin/brew`.
    words: tuple[Word, ...] = ()  # The whole command, from its first wrapper on.
    via: tuple[str, ...] = ()  # The wrappers, outermost first: "sudo", "uv run", "bash".
    env: tuple[Assignment, ...] = ()
    redirects: tuple[Redirect, ...] = ()
    stdin: Word | None = None  # A here-document, a here-string, or what `echo` or `cat <<` pipes in.
    folder: str | None = ""  # Where `cd` has led: from the line's own folder, or absolute. None if unknown.
    joint: str = ""  # What joins it to the program before: `&&`, `||`, `|`, `&`, or `;` for a new line too.
    conditional: bool = False  # It is in a branch, a function or a loop of unknown length, and may never run.
    captured: bool = False  # It is in a substitution, so its output and exit code are not the line's.
    elsewhere: bool = False  # It runs in a container or on another machine.
    work: Work = Work.RUN


class Arguments(NamedTuple):
    options: dict[str, Word | None]  # `-rf` gives `-r` and `-f`.
    operands: list[Word]

    def has(self, *names: str) -> bool:
        return not self.options.keys().isdisjoint(names)

    def value(self, *names: str) -> Word | None:
        return next(filter(None, map(self.options.get, names)), None)


def split_arguments(args: Sequence[Word], valued: Collection[str] = (), *, leading: bool = False) -> Arguments:
    """Part options from operands as getopt does. With `leading`, the first operand ends the options."""
    options: dict[str, Word | None] = {}
    operands: list[Word] = []
    rest = iter(args)
    for word in rest:
        text = word.text
        if text == "--":
            operands += rest
        elif text[:1] != "-" or text == "-":
            operands.append(word)
            if leading:
                operands += rest
        elif text[1] == "-" or text in valued:
            name, equals, value = text.partition("=")
            options[name] = word._replace(text=value) if equals else next(rest, None) if name in valued else None
        else:
            for after, letter in enumerate(text[1:12], 2):
                if (name := "-" + letter) in valued:
                    options[name] = word._replace(text=text[after:]) if text[after:] else next(rest, None)
                    break
                options[name] = None
    return Arguments(options, operands)


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def moved(folder: str | None, target: Word) -> str | None:
    """The folder after a `cd` to the target. None is unknown."""
    if not target.known or target.glob or len(target.text) + len(folder or "") > MAX_FOLDER:
        return None
    if target.text.startswith(("/", "~")):
        return target.text
    return None if folder is None else posixpath.join(folder, target.text)
