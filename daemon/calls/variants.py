"""A command that failed beside one that then worked: is the second the first in another form, and what changed?

A form is what is left of a command without its arguments: variables, wrappers, program, subcommands and options.
"""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import locate, read_line
from context_graph.daemon.shell.parts import Program, names
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.normalise import normalise, without_positions

MAX_PROGRAMS, MAX_CHANGED, MAX_SHOWN = 12, 3, 110

_PLAIN_WORD = lazy(r"[A-Za-z=][\w:=-]*")
_SPECIAL = lazy(r"[*?\[!]|^=")  # To the shell, unless it is quoted.
_FROM_THE_SHELL = lazy(r"(?:\(eval\)|(?:/\S*/)?(?:z|ba|da|fi)?sh):")
_BAD_USAGE = lazy(
    r"(?i)\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|missing|no such|no rule to make|not a"
    r"|does not contain|no)\W(?:.{0,30}\b)?(?:(?:sub)?command|script|option|flag|argument|target|task|recipe|field)"
    r"|\b(?:command|script|task|executable)\b.{0,60}\bnot (?:be )?(?:found|defined)|: not found$|deprecated|^usage:"
)
_SURROUNDINGS = lazy(
    r"(?i)refused|not ?found|no such|no module|cannot (?:find|connect|open|resolve|load)|can't (?:find|connect|open)"
    r"|(?:could not|couldn't|unable to|failed to) (?:find|connect|open|resolve|load|locate|read)|does ?n[o']t exist"
    r"|not (?:installed|running|set|configured|initiali[sz]e|available|logged)|missing|denied|already in use|ENOENT"
    r"|ECONN|EADDR|EACCES|out of (?:date|sync)|outdated|is required|must be set|migration|\bplease run\b|\btry running"
)
_SAYS_NOTHING = lazy(r"(?i)^exit code|^no output|exit(?:ed with)? (?:code|status)|task failed|command failed")
_VERDICTS = names(
    "status state result outcome code exit fail fails failed failure failures error errors fatal ok success passed"
    " valid false true null found with the an of occurred"
)
_ASSERTION = lazy(r"(?i)assert|\bexpect(?:ed)?\b.*\b(?:got|received|to |but)|mismatch")
_IDLE = lazy(r"-[qvsh]+|--(?:verbose|quiet|silent|debug|help|version|dry-run|no-color|color|tb|list|fix|write)")


class Variant(Struct, frozen=True, omit_defaults=True):
    failed: str  # Each is one program of its line, as written.
    works: str
    kept: tuple[str, ...] = ()  # What the two forms have in common, as far as it identifies them.
    gone: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    quoted: str = ""  # The kind of word that had to be quoted, if that was all.


class _Spelling(NamedTuple):
    text: str
    form: tuple[str, ...]
    arguments: frozenset[str]
    bare: frozenset[str]  # Unquoted words that the shell takes for its own.
    folder: str
    work: Work


def gist(line: str, command: str, project: str) -> str:
    """A failure's line without what changes with the command's arguments, or with the test that met it."""
    line = re.sub(r"^(?:FAILED|ERROR) \S+ - ", "", line)
    arguments = {word for each in _spellings(command, project) for word in each.arguments if len(word) > 2}
    line = " ".join("_" if re.search(r"^\W?/|[/=].*[*?\[]|^\S*\*", word) else word for word in line.split())
    for word in sorted(arguments, key=len, reverse=True):
        line = line.replace(word, "_")
    return re.sub(r"\d+", "#", without_positions(normalise(line)))[:120]


def is_telling(line: str) -> bool:
    return len(line) >= 12 and says_something(line) and not _ASSERTION.search(line)


def says_something(line: str) -> bool:
    """Whether it is more than a verdict, which any two failures may share."""
    words = {*re.findall(r"[^\W\d_]{2,}", line.lower())} - _VERDICTS
    return len(words) > 1 and not _SAYS_NOTHING.search(line)


def blames_surroundings(line: str) -> bool:
    """Whether a failure is of the machine, the set-up or the way in which the command was given, not of the code."""
    return bool(_SURROUNDINGS.search(line) or blames_usage(line))


def blames_usage(line: str) -> bool:
    return bool(_BAD_USAGE.search(line) or (_FROM_THE_SHELL.match(line) and "No such file" not in line))


def variant_of(failed: str, line: str, worked: str, project: str) -> Variant | None:
    """`line` is what the first failed with. Whether the change is safe to pass on is not judged here."""
    before, after = _spellings(failed, project), _spellings(worked, project)
    unchanged = {each.text for each in before} & {each.text for each in after}
    suspects = [each for each in before if each.work is not Work.LOOK] or before
    # A look that fails for another reason has only missed its file.
    for old in (each for each in before if each.work is not Work.LOOK or blames_usage(line)):
        for new in after:
            if (old.text in unchanged or new.text in unchanged) and old.folder == new.folder:
                continue
            if variant := _compare(old, new, line, alone=suspects == [old]):
                return variant
    return None


def has_failing_form(variant: Variant, command: str, project: str) -> bool:
    def fits(each: _Spelling) -> bool:
        if variant.quoted:
            return variant.quoted in map(_kind_of, each.bare)
        form = {*each.form, f"cd {each.folder}"}
        return form >= {*variant.kept, *variant.gone} and (bool(variant.gone) or not form >= set(variant.added))

    return any(map(fits, _spellings(command, project)))


def has_working_form(variant: Variant, command: str, project: str) -> bool:
    forms = ({*each.form, f"cd {each.folder}"} for each in _spellings(command, project))
    wanted = {*variant.kept, *variant.added}
    return bool(wanted) and any(form >= wanted and form.isdisjoint(variant.gone) for form in forms)


def are_alike(some: Iterable[str], others: Iterable[str]) -> bool:
    return SequenceMatcher(None, " ".join(some), " ".join(others)).ratio() >= 0.55


def _compare(old: _Spelling, new: _Spelling, line: str, alone: bool) -> Variant | None:
    """`alone` says that no other program of the line can have been the one that failed."""
    new = new._replace(form=tuple(word for word in new.form if word in old.form or not _IDLE.fullmatch(word)))
    gone = tuple(word for word in old.form if word not in new.form)
    added = tuple(word for word in new.form if word not in old.form)
    common = tuple(word for word in old.form if word in new.form)
    kept, works = tuple(word for word in common if word[0] != "-")[: 1 if gone else 3], new.text
    if not (gone or added):
        mended = [word for word in old.bare - new.bare if _names(line, word) and word in {*new.arguments, *new.form}]
        if mended:
            return Variant(old.text, works, quoted=_kind_of(mended[0]))
        added, works = ((f"cd {new.folder}",), f"cd {new.folder} && {works}") if new.folder != old.folder else ((), "")
        if new.folder in ("", ".") or new.folder.startswith(("/", "~")) or not blames_surroundings(line):
            return None
    if not (gone or added) or max(len(gone), len(added)) > MAX_CHANGED or all(map(_IDLE.fullmatch, gone + added)):
        return None
    same_arguments = old.arguments <= new.arguments or (bool(gone) and new.arguments <= old.arguments)
    launched_otherwise = (old.form[len(gone) :], gone) == (new.form[len(added) :], old.form[: len(gone)])
    if not gone:
        only_form = launched_otherwise or all(word.startswith(("-", "cd ")) or word[-1] == "=" for word in added)
        # An option may bring operands with it, as in `git push -u origin main`. A check would run less with them.
        only_form |= added[0][0] == "-" and new.work not in CHECKS
        found = only_form and same_arguments and (alone or any(_names(line, word) for word in kept))
    elif launched_otherwise:
        named = any(_names(line, word) for word in old.form[: len(gone) + 1])
        bare = ([word.rpartition("/")[2] for word in words] for words in (gone, added))
        akin = any(word[0] != "-" for word in common) or are_alike(*bare)
        replaced = named and blames_usage(line) and bool(old.arguments) and old.arguments == new.arguments
        found = replaced or (akin and same_arguments and (named or alone) and blames_surroundings(line))
    else:
        named = all(_names(line, word) for word in gone) and blames_usage(line) and old.form[0] == new.form[0]
        in_place = same_arguments and all(word[0] == "-" for word in added)
        found = named and (in_place if gone[0][0] == "-" else _replaces(gone, added, old, new))
    if launched_otherwise and gone and not any(_names(line, word) for word in kept):
        kept = ()  # The launcher fails whatever it is given.
    return Variant(old.text, works, kept, gone, added) if found else None


def _replaces(gone: tuple[str, ...], added: tuple[str, ...], old: _Spelling, new: _Spelling) -> bool:
    """Whether another script or subcommand does what the missing one was meant to, and is not just the next step."""
    if old.bare.issuperset(gone):
        return not new.bare and len(old.form) + len(old.arguments) == len(new.form) + len(new.arguments)
    return bool(added) and (are_alike(gone, added) or (old.work is new.work and old.work in CHECKS))


def _names(line: str, word: str) -> bool:
    """zsh leaves out the first of a word's equals signs, and many programs an option's dashes."""
    core = word[1:] if word[0] == "=" else word.lstrip("-") if len(word) > 3 else word
    return bool(re.search(rf"(?<!\w){re.escape(core)}(?![\w-])", line.replace("\\", "")))


def _kind_of(word: str) -> str:
    return "option" if word[0] == "-" else next((sign for sign in "[?!=" if sign in word), "*")


@lru_cache(maxsize=32)
def _spellings(command: str, project: str) -> list[_Spelling]:
    programs = read_line(command, "", project).programs[:MAX_PROGRAMS]
    return [_spelling(each, command, project) for each in programs if each.words and each.name not in ("", "cd")]


def _spelling(program: Program, command: str, project: str) -> _Spelling:
    form, arguments, bare = [f"{each.name}=" for each in program.env], set(), set()
    written = [command[word.start : word.end] or word.text for word in program.words]
    launch, after_option = len(program.words) - len(program.args), False
    for at, (word, typed) in enumerate(zip(program.words, written, strict=True)):
        text = word.text.replace("\\", "") or "''"
        is_option = bool(re.match(r"--?[A-Za-z]", text))
        if is_option or at in (0, launch - 1) or (_PLAIN_WORD.fullmatch(typed) and not after_option):
            form.append(text.partition("=")[0] if is_option else text)
        if form[-1:] != [text]:
            arguments.add(text)
        if _SPECIAL.search(text) and not re.search(r"""['"]""", typed):
            bare.add(text)
        after_option = is_option and "=" not in text
    variables = [f"{each.name}={each.value.text}" for each in program.env if f"{each.name}=" not in " ".join(written)]
    text = " ".join(" ".join([*variables, *written]).split()).replace(f"{project}/" if project else "\0", "")
    folder = locate(program.folder, project, project) if program.folder else ""
    shown = text if len(text) <= MAX_SHOWN else text[: MAX_SHOWN - 1] + "…"
    return _Spelling(shown, tuple(form), frozenset(arguments), frozenset(bare), folder, program.work)
