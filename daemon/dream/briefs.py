"""The brief: a digest told in at most 2,000 characters, as facts with their sources.

Each section offers its items, best first. The space is dealt out in rounds, so that no long section starves
another, and an item is either told whole or left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from context_graph.daemon.commands._forms import Use
from context_graph.daemon.dream.digest import Digest, Runs, files_in_flight, worth
from context_graph.daemon.dream.graph import Graph
from context_graph.daemon.dream.quoting import PREFIX, clip, code, counted, ends, plain, quote
from context_graph.daemon.dream.recall import proven_commands, recall_failure
from context_graph.daemon.dream.setbacks import last_setback
from context_graph.daemon.events._event import Workspace
from context_graph.daemon.rules._typed import normal

MAX_BRIEF_CHARS = 2000
GOAL_CHARS = 420
RECENT = 10  # Calls.
MAX_STALE_FILES = 5

_OPENINGS = {
    "compact": "Notes on this session from before the compaction, recorded from its prompts and tool calls.",
    "resume": "This session was resumed. Notes recorded from its earlier prompts and tool calls.",
    "fork": "This session is a fork. Notes recorded from the prompts and tool calls of the one it came from.",
    "crisis": "Identity continuity fell under 0.5. Notes recorded from this session's prompts and tool calls.",
    "manual": "Notes on this session, given on request, recorded from its prompts and tool calls.",
    "startup": "History of this project's last session, recorded from its prompts and tool calls. It is background,"
    " not a task to resume.",
    "clear": "The conversation was cleared. Pinned rules are kept.",
    "subagent": "The user's standing rules, recorded in the main session.",
}
_ONLY = {"clear": ("pins",), "subagent": ("pins", "rules")}

# Each section's title in a session's own brief, its title as history, and what parts its items.
_LINES = "\n- "
_SECTIONS = {
    "earlier": ("Earlier request, for context:", "Earlier request, for context:", " "),
    "goal": ("Current goal, in the user's words:", "The user had last asked:", " "),
    "remarks": ("The user then said:", "The user then said:", " "),
    "pins": ("Rules the user pinned for this project:", "Rules the user pinned for this project:", _LINES),
    "rules": ("Standing rules, in the user's words:", "Rules the user gave in that session:", _LINES),
    "stale": ("Stale since then:", "Stale since then:", _LINES),
    "tasks": ("Open tasks on the agent's list:", "Tasks left open:", _LINES),
    "edited": ("Files edited, latest first:", "Files edited, latest first:", ", "),
    "read": ("Files read:", "Files read:", ", "),
    "works": ("Commands that work:", "Commands that worked:", ", "),
    "dead_ends": ("Commands that have only failed:", "Commands that only failed:", _LINES),
    "failure": ("Last failure:", "Last failure:", " "),
    "other": ("Also run:", "Also run:", ", "),
    "proven": ("Commands that worked in other sessions:", "Commands that worked in other sessions:", ", "),
}
# Each round lets the sections grow to so many items, in this order.
_ALL = 1000
_ROUNDS = (
    {"goal": 1, "pins": _ALL, "rules": _ALL, "stale": 3, "failure": 2, "edited": 3, "works": 2, "remarks": 1},
    {"tasks": 3, "edited": 8, "read": 3, "works": 4, "dead_ends": 2, "remarks": 2, "earlier": 1},
    {"tasks": 6, "edited": 14, "read": 6, "works": 8, "other": 3, "dead_ends": 3},
    {"tasks": 12, "edited": 30, "read": 12, "works": 14, "other": 6, "dead_ends": 5, "proven": 3},
)
_HISTORY_ROUNDS = (_ROUNDS[0], {"earlier": 1, "tasks": 5, "edited": 10, "works": 5, "dead_ends": 2, "proven": 4})
_ROOM_TO_COUNT_RULES = 50


@dataclass
class _Section:
    title: str
    joint: str
    offered: list[str]
    taken: list[str] = field(default_factory=list)

    def cost(self, item: str) -> int:
        opening = len(self.title) + 1 + len(self.first_joint)
        return len(item) + (len(self.joint) if self.taken else opening)

    @property
    def first_joint(self) -> str:
        return _LINES if self.joint == _LINES else " "


def brief(digest: Digest, graph: Graph, trigger: str, pins: Sequence[str] = (), stale: Sequence[str] = ()) -> str:
    """What to tell the agent at this trigger, or "" if nothing is known."""
    if trigger not in _OPENINGS:
        raise ValueError(f"unknown trigger '{trigger}': it is one of {', '.join(_OPENINGS)}")
    history = trigger == "startup"
    offers = _offers(digest, graph, pins, stale)
    sections = {
        name: _Section(past if history else title, joint, offers[name] if name in _ONLY.get(trigger, offers) else [])
        for name, (title, past, joint) in _SECTIONS.items()
    }
    opening = f"{PREFIX} {_OPENINGS[trigger]}"
    if not digest.step and not digest.goal and not (digest.rules and trigger != "clear"):
        opening = f"{PREFIX} Notes kept for this project."
    room = MAX_BRIEF_CHARS - len(opening) - _ROOM_TO_COUNT_RULES
    for quotas in _HISTORY_ROUNDS if history else _ROUNDS:
        for name, quota in quotas.items():
            section = sections[name]
            for item in section.offered[:quota]:
                if item not in section.taken and section.cost(item) <= room:
                    room -= section.cost(item)
                    section.taken.append(item)
    for name in ("rules", "remarks"):  # Taken newest first, told in the order said.
        sections[name].taken.reverse()
    lines = [s.title + s.first_joint + s.joint.join(s.taken) for s in sections.values() if s.taken]
    if left_out := sum(len(sections[name].offered) - len(sections[name].taken) for name in ("pins", "rules")):
        lines.append(f"{counted(left_out, 'more rule')} did not fit here.")
    return "\n".join([opening, *lines]) if lines else ""


def staleness(saved: Workspace, now: Workspace) -> list[str]:
    """How the workspace differs from the one that the notes were made in. What was not looked at is not stale."""
    lines = []
    if saved.branch and now.branch and saved.branch != now.branch:
        lines.append(f"The branch was {clip(plain(saved.branch), 60)} and is now {clip(plain(now.branch), 60)}.")
    moved = [path for path, stamp in saved.files.items() if now.files.get(path, stamp) != stamp]
    for what, exists in (("Changed on disk", True), ("Gone from disk", False)):
        if paths := [plain(path) for path in moved if bool(now.files[path]) == exists]:
            more = f" and {len(paths) - MAX_STALE_FILES} more" if len(paths) > MAX_STALE_FILES else ""
            lines.append(f"{what}: {', '.join(paths[:MAX_STALE_FILES])}{more}.")
    return lines


def dead_ends(digest: Digest) -> list[Runs]:
    """The commands that have failed every time, the latest first."""
    return [
        runs for runs in reversed(digest.commands.values()) if runs.error and not runs.works and runs.use > Use.LOOK
    ]


def _offers(digest: Digest, graph: Graph, pins: Sequence[str], stale: Sequence[str]) -> dict[str, list[str]]:
    pinned = {normal(plain(pin)): plain(pin) for pin in pins if pin.strip()}
    commands = sorted(digest.commands.values(), key=worth, reverse=True)
    sound = [runs for runs in commands if runs.works or not runs.error]
    failure = _last_failure(digest, graph)
    return {
        "goal": [f'"{ends(digest.goal, GOAL_CHARS)}"'] if digest.goal else [],
        "earlier": [f'"{digest.earlier}"'] if digest.earlier else [],
        "remarks": [f'"{remark}"' for remark in reversed(digest.remarks)],
        "pins": list(pinned.values()),
        "rules": [plain(rule) for rule in reversed(digest.rules) if normal(plain(rule)) not in pinned],
        "stale": [plain(line) for line in stale],
        "tasks": list(dict.fromkeys(clip(plain(subject), 110) for subject in digest.tasks.values())),
        "edited": [plain(path) for path in files_in_flight(digest)],
        "read": [plain(path) for path in reversed(digest.read)],
        "works": [
            code(runs.text) + (" (failed last time)" if runs.error else "")
            for runs in sound
            if runs.works and runs.use >= Use.RUN
        ],
        "dead_ends": [
            f"{code(runs.text)}: {quote(runs.error, 80)}" + (f"; {code(runs.instead)} worked" if runs.instead else "")
            for runs in dead_ends(digest)
            if not (failure and f"{code(runs.text)} gave" in failure[0])
        ],
        "failure": failure,
        "other": [code(runs.text) for runs in sound if not runs.error and (runs.use < Use.RUN or not runs.works)],
        "proven": [code(key) for key in proven_commands(graph) if key not in digest.commands],
    }


def _last_failure(digest: Digest, graph: Graph) -> list[str]:
    setback = last_setback(digest.setbacks)
    if setback is None:
        return []
    age = digest.step - setback.step
    if setback.minor and (setback.cleared or age > RECENT):
        return []
    command = code(setback.command, 200 if setback.key in digest.commands else 70)
    told = f"{command} gave {quote(setback.failure.line, 160)}"
    if age > RECENT:
        told = f"{age} calls ago, {told}"
    if setback.cleared:
        return [f"{told}; {code(setback.instead)} worked." if setback.instead else f"{told}, since cleared."]
    if setback.times > 1:
        told += f" {setback.times} times"
    if setback.tried:
        told += f", also after edits to {_paths(setback.tried)}"
    if setback.edits and age <= RECENT:
        told += f". Edited since, without a rerun: {_paths(setback.edits)}"
    return [f"{told}.", *filter(None, [recall_failure(graph, digest, setback.failure)])]


def _paths(paths: list[str]) -> str:
    named = [plain(path) for path in reversed(paths[-2:])]
    return ", ".join(named) + (" and others" if len(paths) > len(named) else "")
