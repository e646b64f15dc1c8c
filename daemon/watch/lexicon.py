"""One project's own common words, learned from its history."""

from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from context_graph.daemon.watch.goal import Goal

MAX_TERMS = 4000


class Lexicon(Struct):
    tasks: int = 0
    counts: dict[str, int] = {}


def learn(lexicon: Lexicon, goal: "Goal") -> None:
    """Fold in what the agent has seen since it was last folded."""
    lexicon.tasks += bool(goal.unfolded)
    for term in goal.unfolded:
        lexicon.counts[term] = lexicon.counts.get(term, 0) + 1
    goal.unfolded = []
    lexicon.counts = dict(sorted(lexicon.counts.items(), key=lambda item: -item[1])[:MAX_TERMS])
