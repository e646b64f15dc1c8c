"""Dealing a brief's room out to its sections.

Each section offers its items, best first. The room is dealt out in rounds, so that no long section starves
another, and an item is either told whole or left out.
"""

from dataclasses import dataclass, field

from context_graph.daemon.messages.sections import LINES, SECTIONS, Facts, Section
from context_graph.daemon.text.quoting import PREFIX, counted

_OPENINGS = {
    "compact": "Notes on this session from before the compaction, recorded from its prompts and tool calls.",
    "resume": "This session was resumed. Notes recorded from its earlier prompts and tool calls.",
    "fork": "This session is a fork. Notes recorded from the prompts and tool calls of the one it came from.",
    "crisis": "Identity continuity fell under 0.5. Notes recorded from this session's prompts and tool calls.",
    "manual": "Notes on this session, given on request, recorded from its prompts and tool calls.",
    "startup": "",  # The handoff has its own.
    "clear": "The conversation was cleared. Pinned rules are kept.",
    "subagent": "The user's standing rules, recorded in the main session.",
}
_WITHOUT_SESSION = ("startup", "clear", "subagent")
_ROOM_TO_COUNT_RULES = 35


@dataclass
class _Draft:
    section: Section
    offered: list[str]
    taken: list[str] = field(default_factory=list)

    @property
    def heading(self) -> str:
        title = self.section.title
        return title and title + (LINES if self.section.joint == LINES else " ")

    def grow(self, quota: int, room: int) -> int:
        """Take what fits of the first so many items. Returns the room that is left."""
        for item in self.offered[:quota]:
            cost = len(item) + (len(self.section.joint) if self.taken else len(self.heading) + 1)
            if item not in self.taken and cost <= room:
                room -= cost
                self.taken.append(item)
        return room

    def text(self, facts: Facts) -> str:
        order = self.section.order(facts) if self.section.order else self.offered
        return self.heading + self.section.joint.join(item for item in dict.fromkeys(order) if item in self.taken)


def compose(facts: Facts, trigger: str, limit: int) -> str:
    if trigger not in _OPENINGS:
        raise ValueError(f"unknown trigger '{trigger}': it is one of {', '.join(_OPENINGS)}")
    drafts = [
        _Draft(section, section.offer(facts))
        for section in SECTIONS
        if (trigger in section.also if trigger in _WITHOUT_SESSION else trigger in (section.only or _OPENINGS))
    ]
    rules = [draft for draft in drafts if draft.section.counts_rules and draft.offered]
    handed = facts.handoff.opening if facts.handoff else ""
    has_notes = (
        rules if trigger in _WITHOUT_SESSION else facts.digest.step or facts.digest.request or facts.digest.rules
    )
    opening = f"{PREFIX} {handed or (has_notes and _OPENINGS[trigger]) or 'Notes kept for this project.'}"
    room = limit - len(opening) - (_ROOM_TO_COUNT_RULES if rules else 0)
    for turn in range(max(len(section.quotas) for section in SECTIONS)):
        for draft in drafts:
            room = draft.grow(draft.section.quotas[: turn + 1][-1], room)
    lines = [draft.text(facts) for draft in drafts if draft.taken]
    if left_out := sum(len(draft.offered) - len(draft.taken) for draft in rules):
        lines.append(f"{counted(left_out, 'more rule')} did not fit here.")
    return "\n".join([opening, *lines]) if lines or handed else ""
