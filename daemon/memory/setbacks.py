"""Failures followed from their first sighting to the success that shows them gone, and what came between."""

from collections.abc import Iterator

from msgspec import Struct

from context_graph.daemon.bounded import latest
from context_graph.daemon.calls.commands import Command, Use, covers
from context_graph.daemon.calls.variants import variant_of
from context_graph.daemon.events.event import Call, Failure
from context_graph.daemon.memory.graph import Relation, Trace
from context_graph.daemon.memory.remedies import is_honest_edit, is_safe, is_safe_variant, is_source, may_repeat
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.programs.purposes import prepares

MAX_SETBACKS = 8
MAX_EDITS = 5
MAX_COMMANDS = 2
STAND_IN_WITHIN = 6  # Calls.


class Setback(Struct, omit_defaults=True):
    failure: Failure = Failure("", "")
    key: str = ""  # Of the command that failed.
    command: str = ""
    step: int = 0  # The call at which it was last seen.
    times: int = 1
    minor: bool = False  # A look that found nothing, a rejected edit: it says little about the project.
    counted: bool = False  # The output had counts, so the command itself is sound.
    tried: list[str] = []  # Files that were edited without clearing it.
    edits: list[str] = []  # Files edited, and commands run, since it was last seen.
    commands: list[str] = []
    hidden: bool = False  # The command has since failed otherwise, so later work is not what cleared this.
    cleared: bool = False
    instead: str = ""  # The command that worked in this one's place.
    dodged: bool = False  # It was got round in a way that must not be passed on, so nothing gets the credit.


def note_failure(setbacks: list[Setback], new: Setback) -> None:
    for old in list(setbacks):
        if old.failure.signature == new.failure.signature:
            setbacks.remove(old)
            if not old.cleared:
                new.times, new.tried = old.times + 1, latest(old.tried, old.edits, MAX_EDITS)
        elif old.key == new.key:
            old.hidden = True
    setbacks.append(new)
    if len(setbacks) > MAX_SETBACKS:
        setbacks.remove(min(setbacks[:-1], key=lambda old: (not (old.minor or old.cleared), old.step)))


def note_edits(setbacks: list[Setback], paths: list[str], call: Call) -> None:
    for setback in setbacks:
        if not (setback.hidden or setback.cleared):
            setback.edits = latest(setback.edits, paths, MAX_EDITS)
            setback.dodged = setback.dodged or not is_honest_edit(call)


def note_success(setbacks: list[Setback], command: Command, step: int) -> Iterator[Trace]:
    """Close the setbacks that this success clears, and yield what cleared them."""
    for setback in setbacks:
        if setback.cleared:
            continue
        remedies: list[tuple[Relation, str]] = []
        if covers(command.key, setback.key):
            setback.cleared = True
            remedies += [(Relation.CLEARED_BY_EDIT, path) for path in setback.edits if is_source(path)]
            commands = [text for text in setback.commands if _mends(text, setback)]
            if all(map(is_safe, commands)):
                remedies += [(Relation.CLEARED_BY_COMMAND, text) for text in commands]
        elif _take_stand_in(setback, command, step):
            remedies.append((Relation.AVOIDED_BY, command.text))
        elif not setback.hidden and command.use in (Use.CHORE, Use.RUN):
            setback.commands = latest(setback.commands, [command.text], MAX_COMMANDS)
        if not (setback.minor or setback.dodged):
            for relation, target in remedies:
                yield Trace(relation, setback.failure.signature, target, setback.failure.line)


def last_setback(setbacks: list[Setback]) -> Setback | None:
    """The latest failure that still stands, else the latest of all. A minor one never hides a real one."""
    return max(setbacks, key=lambda old: (not (old.minor or old.cleared or old.hidden), old.step), default=None)


def _mends(command: str, setback: Setback) -> bool:
    """Beside an edit, only a command that changes the environment is a likely part of the remedy."""
    return not setback.edits or any(map(prepares, read_line(command).programs))


def _take_stand_in(setback: Setback, command: Command, step: int) -> bool:
    """Close the setback if this command is its own in another form, and say whether it was."""
    if setback.counted or setback.edits or step - setback.step > STAND_IN_WITHIN or command.use <= Use.LOOK:
        return False
    if not (variant := variant_of(setback.command, setback.failure.line, command.text, "")):
        return False
    safe = is_safe_variant(variant, setback.failure.line)
    if safe and may_repeat(command.text):
        setback.cleared, setback.instead = True, command.text
    elif safe or command.use is not Use.CHECK:  # A check in any other form may simply have left the failure out.
        setback.cleared = setback.dodged = True
    return setback.cleared
