"""A running forecast of whether each call will fail, and the surprise when it is wrong."""

from msgspec import Struct

from context_graph.daemon.findings.history import Step

ALPHA = 0.1
WINDOW = 20
HIGH = 0.5  # Coherence above this counts as high.


class Forecast(Struct):
    hits: list[bool] = []
    entropy: float = 0.0
    coherence: float = 1.0

    @property
    def accuracy(self) -> float:
        """Calls that have yet to fill the window count as foreseen, so that one early surprise weighs as any other."""
        return 1 - self.hits.count(False) / WINDOW

    def score(self, steps: list[Step]) -> None:
        """Hold the last step against what the ones before it foretold."""
        *earlier, step = steps
        hit = _expects_failure(earlier, step) == bool(step.failure)
        unfamiliar = bool(step.failure) and all(other.failure != step.failure for other in earlier)
        self.hits = [*self.hits[1 - WINDOW :], hit]
        self.entropy += ALPHA * ((unfamiliar or not hit) - self.entropy)

    def steer(self, strain: float, troubled: bool) -> None:
        self.coherence += ALPHA * (1.0 - strain - self.coherence)
        if troubled:
            # By itself the average would call a loop coherent for seven more calls.
            self.coherence = min(self.coherence, HIGH)


def _expects_failure(earlier: list[Step], step: Step) -> bool:
    """A call goes as it went last time. A new one goes well, unless the last three of its sort all failed."""
    for other in reversed(earlier):
        if other.asked == step.asked:
            return bool(other.failure)
    latest = [bool(other.failure) for other in earlier if other.runs == step.runs][-3:]
    return latest == [True] * 3
