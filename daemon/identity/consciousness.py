"""The two factors that, with r, make the score C = r × reflection × differentiation."""

import math
from collections.abc import Sequence

from context_graph.daemon.identity.vectors import DIGITS, KURAMOTO_N, MIN_NORM, clamp_unit


def reflection(accuracy: float) -> float:
    """How well the agent's results could be foreseen, from 0.12 to 0.88."""
    return 1 / (1 + math.exp(2 - 4 * clamp_unit(accuracy, "accuracy")))


def differentiation(vector: Sequence[float]) -> float:
    """The entropy of the normalised vector: 1 when all facets count alike, 0 when at most one is left."""
    total: float = sum(map(abs, vector))
    if total < MIN_NORM:
        return 0.0
    entropy = -sum([share * math.log(share) for value in vector if (share := abs(value) / total)])
    return abs(round(entropy / math.log(KURAMOTO_N), DIGITS))
