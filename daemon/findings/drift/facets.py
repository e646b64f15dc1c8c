"""The facets that compare single calls with the goal: its symbols, its files, its area of the tree and its tasks.

They explain, and do not decide: drift follows from the goal's terms and from where the edits are.
"""

from msgspec import Struct

from context_graph.daemon.findings.drift.agenda import Agenda
from context_graph.daemon.findings.drift.closeness import listing
from context_graph.daemon.findings.reading import Measure

RATE = 0.12  # The weight of the newest call in a moving average.
EXPLAINED_BELOW = 0.8
MAX_EXAMPLES = 4
IDLE_CALLS = 25  # So many calls with nothing to do with an open task halve that facet.


class Novelty(Struct):
    """A moving average of the share of one kind of name that the goal had not met."""

    share: float = 0.0
    examples: list[str] = []

    def note(self, names: list[str], unknown: list[str]) -> None:
        if names:
            self.share += RATE * (len(unknown) / len(names) - self.share)
            self.examples = [*dict.fromkeys([*(name[-60:] for name in unknown[:2]), *self.examples])][:MAX_EXAMPLES]

    def measure(self, kind: str) -> Measure:
        # Sound work meets new names all the time, so only a share near 1 counts for much.
        value = 1 - self.share**5
        if value >= EXPLAINED_BELOW:
            return Measure(value)
        return Measure(value, f"{self.share:.0%} of recent {kind} are new to the goal: {listing(self.examples)}")


def measure_tasks(agenda: Agenda, calls: int) -> Measure:
    idle = calls - agenda.touched
    value = 1 / (1 + (idle / IDLE_CALLS) ** 3)
    if value >= EXPLAINED_BELOW:
        return Measure(value)
    first = next(iter(agenda.tasks.values())).subject
    return Measure(value, f'{idle} calls have shared no word with the open tasks, such as "{first}"')
