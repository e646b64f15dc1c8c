"""The bills of a repository's sessions added up: what keeps coming back, what it cost, and whether it has stopped."""

from array import array
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import nlargest

from context_graph.daemon.audit.bill import Bill, Item, Waste
from context_graph.daemon.audit.causes import Blame
from context_graph.daemon.audit.instructions import is_request_or_courtesy
from context_graph.daemon.events.event import Sought

DAY = 86_400
MAX_SINGLES, MAX_BLOCKS, MAX_FORMS, MAX_EVIDENCE = 20_000, 40, 12, 3
FEWEST_SESSIONS, FEWEST_FLOODS, FEWEST_REQUESTS = 3, 5, 3
MOST_IN_A_BLOCK, LONGEST_BLOCK = 4, 400  # More sentences or characters that always come together are a template.
FEWEST_SINCE, BY_CHANCE = 5, 0.05
# How much of each counts as one wasted call.
SECONDS_A_CALL, CHARACTERS_A_CALL = 20, 10_000


@dataclass(slots=True)
class Total:
    key: str
    latest: Item
    first_at: float
    sessions: int = 0
    times: int = 0
    seconds: float = 0
    characters: int = 0
    company: int = 0  # Equal for two that were seen in just the same sessions.
    forms: Counter[tuple[str, str]] = field(default_factory=Counter)  # What was run, and what worked in its place.
    first: str = ""  # As in `Item`.
    besides: set[str] = field(default_factory=set)
    evidence: list[tuple[float, str, int]] = field(default_factory=list)  # The latest times, sessions and steps.

    @property
    def cost(self) -> float:
        if self.latest.kind is Waste.FLOOD:
            return self.characters / CHARACTERS_A_CALL
        return self.times + self.seconds / SECONDS_A_CALL

    @property
    def form(self) -> tuple[str, str]:
        """The commonest, and one with a remedy if two sessions or all have found it."""
        mended = [(form, times) for form, times in self.forms.most_common() if form[1]]
        sure = mended and mended[0][1] >= min(2, self.sessions - 1)
        return mended[0][0] if sure else (self.forms.most_common(1)[0][0][0], "")

    @property
    def recurs(self) -> bool:
        item = self.latest
        if item.kind is Waste.RULE:
            return True
        if item.kind is Waste.RERUN:
            return self.sessions > 1
        if item.blame is Blame.USAGE or (item.missing and item.missing.sought is not Sought.FILE):
            return self.sessions > 1
        if item.kind is Waste.INSTRUCTION and "" not in self.besides and len(self.besides) < FEWEST_REQUESTS:
            return False
        if item.kind is Waste.FLOOD and self.times < FEWEST_FLOODS:
            return False
        # Within a day, one piece of work may go on through several sessions.
        return self.sessions >= FEWEST_SESSIONS and (item.blame is not Blame.CODE or item.at - self.first_at > DAY)


class Totals:
    def __init__(self) -> None:
        self.calls = 0
        self._starts, self._running = array("d"), array("d")  # The second are of sessions that ran a program.
        self._totals: dict[str, Total] = {}
        self._room = MAX_SINGLES

    @property
    def sessions(self) -> int:
        return len(self._starts)

    def add(self, bill: Bill) -> None:
        if not (bill.calls or bill.items):
            return
        self.calls += bill.calls
        insort(self._starts, bill.started)
        if bill.ran:
            insort(self._running, bill.started)
        for key, item in bill.items.items():
            if (total := self._totals.get(key)) is None:
                total = self._totals[key] = Total(key, item, bill.started)
            _add(total, item, bill)
        if len(self._totals) > self._room:
            self._drop_old_singles()

    def recurring(self) -> Iterator[Total]:
        """Sentences that always come together are one finding, or none."""
        blocks: dict[int, list[Total]] = {}
        for total in self._totals.values():
            if total.latest.kind is Waste.INSTRUCTION and total.sessions > 1:
                blocks.setdefault(total.company, []).append(total)
            elif total.latest.kind is not Waste.INSTRUCTION and total.recurs:
                yield total
        fit = (block for block in blocks.values() if any(total.recurs for total in block) and not _is_template(block))
        for block in nlargest(MAX_BLOCKS, fit, key=lambda block: block[0].times):
            if said := [total for total in block if total.recurs and _instructs(total)]:
                said[0].forms = Counter({(" ".join(total.latest.what for total in said), ""): 1})
                yield said[0]

    def spread(self, total: Total) -> tuple[int, int]:
        """How many sessions could have had it from its first to its last, and how many have begun since."""
        item = total.latest
        starts = self._running if item.runs or item.kind in (Waste.RERUN, Waste.FLOOD) else self._starts
        first, after = bisect_left(starts, total.first_at), bisect_right(starts, item.at)
        return max(after - first, total.sessions), len(starts) - after

    def has_stopped(self, total: Total) -> bool:
        """Whether so many sessions have gone by without it that chance will hardly do."""
        before, since = self.spread(total)
        return since >= FEWEST_SINCE and (1 - (total.sessions - 1 or 0.5) / (before + 1)) ** since < BY_CHANCE

    def _drop_old_singles(self) -> None:
        """What one session alone has seen is nearly all of the table."""
        singles = [key for key, total in self._totals.items() if total.sessions == 1]
        for key in singles[: len(singles) // 2]:
            del self._totals[key]
        self._room = max(MAX_SINGLES, len(self._totals) + MAX_SINGLES // 4)


def _is_template(block: list[Total]) -> bool:
    return len(block) > MOST_IN_A_BLOCK or sum(len(total.latest.what) for total in block) > LONGEST_BLOCK


def _instructs(total: Total) -> bool:
    return "" in total.besides or not is_request_or_courtesy(total.latest.what)


def _add(total: Total, item: Item, bill: Bill) -> None:
    total.latest, total.first_at = (
        item if item.at > total.latest.at else total.latest,
        min(total.first_at, bill.started),
    )
    total.sessions += 1
    total.first = item.first or total.first
    total.times += item.times
    total.seconds += item.seconds
    total.characters += item.characters
    total.company ^= hash(bill.session_id)
    if (form := (item.what, item.instead)) in total.forms or len(total.forms) < MAX_FORMS:
        total.forms[form] += 1
    if len(total.besides) < FEWEST_REQUESTS or not item.beside:
        total.besides.add(item.beside)
    total.evidence = sorted([*total.evidence, (item.at, bill.session_id, item.step)], reverse=True)[:MAX_EVIDENCE]
