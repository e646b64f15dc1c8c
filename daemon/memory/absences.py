"""Scripts, skills, files and programs that sessions have looked for in vain, for as long as they stay away."""

import re

from msgspec import Struct

from context_graph.daemon.bounded import latest
from context_graph.daemon.calls.missing import asked_for, folder_of
from context_graph.daemon.events.event import Call, Missing, Outcome, Sought
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import names
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.quoting import code, counted, plain

MAX_ABSENCES, MAX_SESSIONS = 40, 6
# Seconds since it was last looked for: by one session, and by several.
TOLD_ONCE_MET, TOLD_OFTEN_MET = 3 * 86_400.0, 30 * 86_400.0
# The files in which scripts are given their names.
MANIFESTS = names(
    "package.json deno.json composer.json pyproject.toml Makefile makefile GNUmakefile justfile Justfile mise.toml"
    " .mise.toml Taskfile.yml Rakefile build.gradle build.gradle.kts"
)


class Absence(Struct, omit_defaults=True):
    missing: Missing
    sessions: list[str] = []  # The latest that looked for it.
    at: float = 0


def take(absences: list[Absence], call: Call, session_id: str, project: str, at: float) -> bool:
    """Whether anything has changed."""
    # But for a write, only a call that names the thing can show it.
    said = "\0".join([call.command, call.summary, *call.reads])
    kept = [
        each
        for each in absences
        if not (call.writes or each.missing.what.rpartition("-")[2] in said)
        or each.missing == call.missing
        or not _shows(call, each.missing, project)
    ]
    changed = len(kept) < len(absences)
    if call.missing:
        met = next((each for each in kept if each.missing == call.missing), Absence(call.missing))
        met.sessions, met.at = latest(met.sessions, [session_id], MAX_SESSIONS), max(met.at, at)
        others = sorted((each for each in kept if each is not met), key=lambda each: (_is_worth(each, at), each.at))
        kept = [*others[1 - MAX_ABSENCES :], met]
    absences[:] = kept
    return changed or call.missing is not None


def worth_telling(absences: list[Absence], now: float) -> list[Absence]:
    return [each for each in absences if _is_worth(each, now)]


def forget(absences: list[Absence], session_id: str) -> None:
    for each in absences:
        each.sessions = [name for name in each.sessions if name != session_id]
    absences[:] = [each for each in absences if each.sessions]


def in_a_line(absence: Absence) -> str:
    missing, number = absence.missing, len(absence.sessions)
    source = f"{counted(number, 'session')}{' or more' if number == MAX_SESSIONS else ''}"
    if missing.sought is Sought.SCRIPT:
        where = f" in {plain(missing.folder)}/" if missing.folder else " here"
        if " -" in missing.command:  # An option may have chosen the place.
            where = f" when run{where}" if missing.folder else ""
        return f"{code(missing.command, 80)} finds no {code(missing.what, 40)} script{where} (tried in {source})."
    noun = "file or folder" if missing.sought is Sought.FILE else missing.sought
    where = "on the PATH" if missing.sought is Sought.PROGRAM else "here"
    return f"There is no {noun} {code(missing.what, 120)} {where} (looked for in {source})."


def _is_worth(absence: Absence, now: float) -> bool:
    """A path that one session guessed is unlikely to be guessed again."""
    if len(absence.sessions) > 1:
        return now - absence.at < TOLD_OFTEN_MET
    return absence.missing.sought is not Sought.FILE and now - absence.at < TOLD_ONCE_MET


def _shows(call: Call, missing: Missing, project: str) -> bool:
    """Whether a call shows that the thing exists, or may have made it."""
    name, went_well = missing.what, call.outcome is Outcome.OK
    if missing.sought is Sought.FILE:
        paths = call.writes + (call.reads if went_well and not call.command else [])
        return any(f"{path}/".startswith(f"{name}/") for path in paths)
    if any(name.rpartition(":")[2] in path.removesuffix(".md").split("/")[-2:] for path in call.writes):
        return True
    if missing.sought is Sought.SKILL:
        return went_well and call.summary == f"{call.tool} {name}"
    if missing.sought is Sought.SCRIPT and any(path.rpartition("/")[2] in MANIFESTS for path in call.writes):
        return True
    if call.missing or not (went_well or call.check):
        return False
    if name not in call.command:
        return missing.sought is Sought.PROGRAM and "-" in name and name.replace("-", " ", 1) in call.command
    if Work.INSTALL in call.works or (missing.sought is Sought.SCRIPT and _may_define(call, missing, project)):
        return True
    return any(
        (each.sought, each.what, each.folder) == (missing.sought, name, missing.folder)
        and missing.command.startswith(each.command)
        for each in asked_for(call, project)
    )


def _may_define(call: Call, script: Missing, project: str) -> bool:
    """A program that we do not know, and that is given the script's name, may have written it into a manifest."""
    named = re.compile(rf"(?<![\w/-]){re.escape(script.what)}(?![\w/-])")
    return any(
        named.search(" ".join(program.argv) + (program.stdin.text if program.stdin else ""))
        for program in read_line(call.command, "", project).programs
        if program.work is Work.RUN and folder_of(program, call, project) in ("", script.folder)
    )
