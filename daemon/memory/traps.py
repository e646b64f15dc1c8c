"""Traps: failures that come of how a command is given or of the set-up here, each with what got past it.

A session follows a failure for a few calls. If it finds the remedy, the repository keeps the two together.
"""

from msgspec import Struct

from context_graph.daemon.calls import variants
from context_graph.daemon.calls.commands import Use, covers, parse
from context_graph.daemon.calls.variants import Variant
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.memory import remedies
from context_graph.daemon.memory.relevance import command_bears_on, may_bear_on
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.programs.purposes import prepares
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.quoting import PREFIX, clip, code, plain, quote

MAX_TRAPS, MAX_STUMBLES, MAX_SESSIONS = 40, 4, 6
MAX_STEPS = 2  # Of a remedy. After more, nobody knows which one helped.
VARIANT_WITHIN, REMEDY_WITHIN = 6, 15  # Calls.
TOLD_FIRST_FOR = 30 * 86_400.0


class Step(Struct, frozen=True, omit_defaults=True):
    """A command that was run, or a few changed lines of a file."""

    text: str
    path: str = ""


class Trap(Struct, omit_defaults=True):
    gist: int
    line: str
    failed: str
    variant: Variant | None = None  # The form that works,
    steps: list[Step] = []  # or what was done before the same command passed.
    source: str = ""  # The session that found the remedy.
    sessions: list[str] = []  # The latest that met it.
    at: float = 0
    at_once: bool = False  # A session got past it with its very next call.

    @property
    def key(self) -> int:
        variant = self.variant
        return digest(repr((self.gist, variant and (variant.kept, variant.gone or variant.added, variant.quoted))))


class Stumble(Struct, omit_defaults=True):
    """A failure whose remedy is not yet in sight."""

    command: str
    line: str
    gist: int
    agent_id: str = ""
    calls: int = 0  # Since.
    counted: bool = False  # Its checks ran, so the form of the command is sound.
    steps: list[Step] = []
    muddled: bool = False  # Too much was done since, or something that must not be passed on.
    detours: int = 0  # Calls since it was first met, beside the one in hand.


def known(traps: list[Trap], call: Call, project: str) -> Trap | None:
    """The trap that this call has failed in."""
    if not (traps and call.failure and call.command and call.outcome is Outcome.FAILED):
        return None
    gist = digest(variants.gist(call.failure.line, call.command, project))
    alike = (trap for trap in reversed(traps) if trap.gist == gist and _is_safe(trap))
    return next(
        (t for t in alike if not t.variant or variants.has_failing_form(t.variant, call.command, project)), None
    )


def meet(trap: Trap, session_id: str, at: float) -> None:
    trap.sessions, trap.at = list(dict.fromkeys([*trap.sessions, session_id]))[-MAX_SESSIONS:], max(trap.at, at)


def outdated(traps: list[Trap], stumbles: list[Stumble], call: Call, project: str) -> list[Trap]:
    """Those whose remedy this call shows not to work, or whose failing command has just passed."""
    if not (traps and call.command):
        return []
    if call.outcome is Outcome.OK:
        key = parse(call.command, project).key
        return [trap for trap in traps if trap.variant and key == trap.variant.failed and not call.hides_exit_code]
    if not call.failure or call.outcome is not Outcome.FAILED:
        return []
    line, found = call.failure.line, []
    gist = digest(variants.gist(line, call.command, project))
    for trap in traps:
        if variant := trap.variant:
            refused = variants.blames_usage(line) and any(word in line for word in variant.added)
            followed = variants.has_working_form(variant, call.command, project)
            fails = followed and (gist == trap.gist or refused)
            fails = fails and not variants.has_failing_form(variant, call.command, project)
        else:
            tried = any(each.gist == gist == trap.gist and {*trap.steps} <= {*each.steps} for each in stumbles)
            fails = tried or (Step(parse(call.command, project).key) in trap.steps and variants.blames_usage(line))
        found += [trap] if fails else []
    return found


def follow(stumbles: list[Stumble], call: Call, agent_id: str, project: str) -> list[Trap]:
    """Take a call in, and return what it teaches."""
    if call.outcome in (Outcome.REFUSED, Outcome.REJECTED):
        return []
    lessons = []
    for stumble in [each for each in stumbles if each.agent_id == agent_id]:
        stumble.calls += 1
        lesson, over = _advance(stumble, call, project)
        lessons += [lesson] if lesson else []
        if over or stumble.calls >= REMEDY_WITHIN:
            stumbles.remove(stumble)
        stumble.detours += 1
    line = call.failure.line if call.failure and call.command else ""
    if variants.is_telling(line) and (not call.check or variants.blames_surroundings(line)):
        gist, counted = digest(variants.gist(line, call.command, project)), bool(call.check and call.check.passed)
        others = [each for each in stumbles if (each.gist, each.agent_id) != (gist, agent_id)]
        detours = sum(each.detours for each in stumbles if each not in others)
        new = Stumble(call.command, line, gist, agent_id, counted=counted, detours=detours)
        stumbles[:] = [*others[1 - MAX_STUMBLES :], new]
    return lessons


def learn(traps: list[Trap], lesson: Trap, session_id: str, at: float) -> None:
    """A remedy that is found again stays as it was worded, and one that differs takes its place."""
    old = next((trap for trap in traps if trap.key == lesson.key), None)
    lesson.source, lesson.sessions, lesson.at = session_id, old.sessions if old else [], old.at if old else 0
    again = old and old.variant and lesson.variant and old.variant.added == lesson.variant.added
    trap = old if old and again and _is_safe(old) else lesson
    trap.at_once |= lesson.at_once
    meet(trap, session_id, at)
    others = [each for each in traps if each is not old]
    traps[:] = [*sorted(others, key=lambda each: (len(each.sessions) > 1, each.at))[1 - MAX_TRAPS :], trap]


def forget(traps: list[Trap], session_id: str) -> None:
    traps[:] = [trap for trap in traps if trap.source != session_id]
    for trap in traps:
        trap.sessions = [name for name in trap.sessions if name != session_id]


def recurring(traps: list[Trap], now: float) -> list[Trap]:
    """Those worth telling beforehand, the commonest first. An edit has been made, and needs no telling."""
    often = [trap for trap in traps if len(trap.sessions) > 1 and now - trap.at < TOLD_FIRST_FOR and _is_safe(trap)]
    commands = [trap for trap in often if not any(step.path for step in trap.steps)]
    return sorted(commands, key=lambda trap: (len(trap.sessions), trap.at), reverse=True)


def is_obvious(trap: Trap) -> bool:
    """Whether an agent that sees the error needs no telling: the next call mended it, or the error says how."""
    return trap.at_once or (bool(trap.steps) and all(step.text in trap.line for step in trap.steps))


def in_a_line(trap: Trap) -> str:
    return f"{_failed(trap, 80)} gave {quote(trap.line, 80)}; {_remedy(trap, 80)}"


def hint(trap: Trap, session_id: str) -> str:
    when = "Earlier in this session" if trap.source == session_id else "In an earlier session here"
    return f"{PREFIX} {when}, {_failed(trap, 110)} also gave {quote(trap.line, 120)}; {_remedy(trap, 110)}"


def _is_safe(trap: Trap) -> bool:
    """A trap is judged whenever it is told, since an earlier release may have stored it."""
    if not variants.says_something(trap.line):
        return False
    if trap.variant:
        return remedies.is_safe_variant(trap.variant, trap.line)
    return all(_is_safe_step(step, trap.line) for step in trap.steps)


def _is_safe_step(step: Step, line: str) -> bool:
    if step.path:
        return remedies.is_safe_edit(step.path, step.text, line)
    return remedies.is_safe(step.text) and command_bears_on(step.text, line)


def _failed(trap: Trap, limit: int) -> str:
    """A command that may do harm goes by its first word, since the reader may have run quite another."""
    if remedies.may_repeat(trap.variant.works if trap.variant else trap.failed):
        return code(trap.failed, limit)
    firsts = (each.words[0].text for each in read_line(trap.failed).programs if each.words and each.name != "cd")
    return code(f"{next(firsts, '')} …", limit)


def _change(variant: Variant, limit: int) -> str:
    if variant.quoted:
        return "with its argument in quotes"
    gone, added = (code(" ".join(words), limit) for words in (variant.gone, variant.added))
    if not variant.added:
        return f"without {gone}"
    return f"with {added} in place of {gone}" if variant.gone else f"with {added}"


def _remedy(trap: Trap, limit: int) -> str:
    if variant := trap.variant:
        whole = remedies.may_repeat(variant.works)
        return f"{code(variant.works, limit)} worked." if whole else f"it worked {_change(variant, limit)}."
    said = [f"this edit to {plain(step.path)}" if step.path else code(step.text, limit) for step in trap.steps]
    lines = [f"\n  {line[:2]}{plain(line[2:])}" for step in trap.steps if step.path for line in step.text.split("\n")]
    return f"it passed after {' and '.join(said)}{':' if lines else '.'}{''.join(lines)}"


def _advance(stumble: Stumble, call: Call, project: str) -> tuple[Trap | None, bool]:
    """The lesson, if there is one, and whether the failure is behind us."""
    failed, ran = parse(stumble.command, project), parse(call.command, project) if call.command else None
    line, passed = clip(stumble.line, 160), call.outcome is Outcome.OK
    if ran and passed and covers(ran.key, failed.key):
        sure = variants.blames_surroundings(line) or any(map(_prepares, stumble.steps))
        worth = stumble.steps and sure and not stumble.muddled and failed.use >= Use.CHORE
        return Trap(stumble.gist, line, failed.key, steps=stumble.steps) if worth else None, True
    untouched = not (stumble.counted or stumble.steps or stumble.muddled) and stumble.calls <= VARIANT_WITHIN
    through = ran and untouched and (passed or (call.check and call.check.passed))
    if through and (variant := variants.variant_of(stumble.command, stumble.line, call.command, project)):
        trap = Trap(stumble.gist, line, variant.failed, variant, at_once=not stumble.detours)
        return trap if remedies.is_safe_variant(variant, line) else None, True
    if not ran and call.writes and passed:
        # A failure that names the file is an ordinary one, in the code that was being written.
        ordinary = f"/{call.writes[0]}".rpartition("/")[2] in line
        _note(stumble, Step(call.diff, call.writes[0]), not (ordinary or call.tests_off))
    elif ran and not call.failure and ran.use is not Use.LOOK and not _is_bystander(ran.key, line):
        _note(stumble, Step(ran.key), ran.use is not Use.SCRIPT)
    return None, False


def _note(stumble: Stumble, step: Step, fit: bool) -> None:
    if fit and len(stumble.steps) < MAX_STEPS and _is_safe_step(step, stumble.line):
        stumble.steps = list(dict.fromkeys([*stumble.steps, step]))
    elif step not in stumble.steps:
        stumble.muddled = True


def _is_bystander(command: str, line: str) -> bool:
    """A command that is not known to be safe may have done anything."""
    only_checks = read_line(command).works <= (CHECKS - {Work.BUILD}) | {Work.LOOK}
    return only_checks or (remedies.is_safe(command) and not may_bear_on(command, line))


def _prepares(step: Step) -> bool:
    return not step.path and any(map(prepares, read_line(step.text).programs))
