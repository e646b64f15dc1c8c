"""Purpose vectors, and the formula that compares two of them: IC = cos × r.

At thirteen elements a numpy call costs more than the arithmetic, so this is plain Python.
"""

import math
from collections.abc import Sequence
from operator import mul

KURAMOTO_N = 13
MIN_NORM = 1e-8  # A shorter vector has no direction.
MAX_NORM = 1e38  # History is kept as float32.
DIGITS = 12  # Rounding error lives beyond these digits, and must not tip a value over a threshold.


def check_vector(values: Sequence[float], name: str = "purpose vector") -> float:
    """Return the norm of 13 finite numbers. Raise ValueError for anything else."""
    if len(values) != KURAMOTO_N:
        raise ValueError(f"{name} must have {KURAMOTO_N} values, not {len(values)}")
    norm = math.hypot(*values)
    if not norm <= MAX_NORM:
        raise ValueError(f"{name} must hold finite numbers with a norm up to {MAX_NORM:g}, not {list(values)}")
    return norm


def check_finite(value: float, name: str) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value}")
    return float(value)


def clamp_unit(value: float, name: str) -> float:
    """Bring a finite number into 0..1."""
    return min(1.0, max(0.0, check_finite(value, name)))


def cosine_similarity_13d(a: Sequence[float], b: Sequence[float]) -> float:
    """The cosine of the angle between two vectors, or 0 if either has no direction."""
    norm_a, norm_b = check_vector(a), check_vector(b)
    if norm_a < MIN_NORM or norm_b < MIN_NORM:
        return 0.0
    dot: float = sum(map(mul, map(float, a), map(float, b)))
    return round(dot / (norm_a * norm_b), DIGITS)


def cross_session_ic(current_vector: Sequence[float], previous_vector: Sequence[float], r: float) -> float:
    """cos(current, previous) × r, in 0..1. The formula is the same within a session."""
    return max(0.0, cosine_similarity_13d(current_vector, previous_vector)) * clamp_unit(r, "r")
