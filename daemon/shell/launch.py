"""From the words of one command to the programs that it starts: through wrappers, `find -exec` and `bash -c`."""

from collections.abc import Iterator
from dataclasses import replace

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Assignment, Program, Word, moved, names, split_arguments
from context_graph.daemon.shell.programs.find import EXECS, found_by
from context_graph.daemon.shell.programs.powershell import CMDLETS, equivalent
from context_graph.daemon.shell.programs.purposes import work_of
from context_graph.daemon.shell.programs.wrappers import SHELLS, program_name, unwrap
from context_graph.daemon.shell.words import joined
from context_graph.daemon.shell.work import Work

MAX_WRAPPERS = 8

ASSIGNMENT = lazy(r"([A-Za-z_]\w*)=")
_UNKNOWN = Word("$@", known=False)
_SCRIPTED = SHELLS | {"eval", "ssh"}
_SHELL_OPTIONS = names("-o -O")


def launch(program: Program, piped: Program | None) -> Iterator[Program | Word]:
    """Complete a program of which only the words are set. A word that follows it is a script that it runs."""
    words = list(program.words) or [Word(":")]
    for _ in range(MAX_WRAPPERS):
        if not (inner := unwrap(words)):
            break
        words = inner.words
        program.via += (inner.name,)
        program.elsewhere |= inner.elsewhere
        if inner.folder and not program.elsewhere:
            program.folder = moved(program.folder, inner.folder)
        while len(words) > 1 and (named := ASSIGNMENT.match(words[0].text)):
            word = words.pop(0)
            value = word._replace(text=word.text[named.end() :], start=min(word.start + named.end(), word.end))
            program.env += (Assignment(named[1], value),)
        if inner.name == "xargs":
            found = found_by(piped) if piped and piped.name == "find" else [_UNKNOWN]
            words = _filled(words, inner.placeholder, found) if inner.placeholder else words + found
        elif inner.name == "ssh" and len(words) == 1:
            program.via, words = program.via[:-1], [Word("ssh"), *words]
            break
    if words[0].text.lower() in CMDLETS:
        program.via += (words[0].text,)
        words, text = equivalent(words)
        program.stdin = text or program.stdin
    elif words[0].text == "ssh" and program.stdin and not program.elsewhere:  # With no command, it runs its input.
        program.elsewhere, words = True, [words[0], program.stdin]
    program.name, program.args = program_name(words[0]), tuple(words[1:])
    program.typed = words[0].text
    program.argv = tuple([word.text for word in program.args])
    script = _script_of(program) if program.name in _SCRIPTED else None
    program.work = Work.LOOK if script and script.known else Work.UNKNOWN if script else work_of(program)
    yield program
    if script and script.known:
        yield script
    elif program.name == "find" and "find" not in program.via:
        yield from _executed(program)


def _executed(find: Program) -> Iterator[Program | Word]:
    words: list[Word] | None = None
    found = [_UNKNOWN] if "-execdir" in find.argv else found_by(find)
    for word in find.args:
        if words is None:
            words = [] if word.text in EXECS else None
        elif word.text not in (";", "+"):
            words.append(word)
        elif words:
            filled = tuple(_filled(words, "{}", found))
            yield from launch(replace(find, words=filled, via=(*find.via, "find"), redirects=(), env=()), None)
            words = None


def _filled(words: list[Word], placeholder: str, found: list[Word]) -> list[Word]:
    filled = []
    for word in words:
        filled += (
            found if word.text == placeholder else [word._replace(known=False) if placeholder in word.text else word]
        )
    return filled


def _script_of(program: Program) -> Word | None:
    if not program.args and program.name not in SHELLS:
        return None
    if program.name == "eval" or (program.name == "ssh" and program.elsewhere):
        return joined(list(program.args))._replace(text=" ".join(program.argv))
    if program.name not in SHELLS:
        return None
    given = split_arguments(program.args, _SHELL_OPTIONS, leading=True)
    if given.has("-n", "--version"):
        return None
    if given.operands:
        return given.operands[0] if given.has("-c") else None
    return program.stdin or (_UNKNOWN if program.joint == "|" else None)
