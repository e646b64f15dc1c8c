"""Thirteen coupled oscillators, whose agreement r gives the evidence of trouble its inertia.

    dθᵢ/dt = COUPLING · r · sin(ψ − θᵢ) + pull · sin(targetᵢ − θᵢ)

The first term is Kuramoto's mutual coupling, with ψ the mean phase. The second draws each oscillator to a
target of its own. Strain fans the targets out round the circle and strengthens the pull. Without strain the
targets coincide, so even evenly spread phases, on which coupling has no grip, come back into step.
"""

from collections.abc import Sequence
from math import cos, hypot, sin, tau

from context_graph.daemon.identity.vectors import DIGITS, KURAMOTO_N, check_vector, clamp_unit

# Calibrated together: one step at full strain takes r under 0.7, a second under 0.5, and two calm steps undo it.
COUPLING = 0.75
RESTING_PULL = 0.2
FULL_PULL = 1.75
FULL_STRAIN = 0.8  # The least strain of a finding. All findings act alike.
FAN_WIDTH = 0.85  # The share of the circle that the targets cover at full strain.
SUBSTEPS = 3  # Euler steps in one unit of time. One long step would overshoot.

IN_STEP = (0.0,) * KURAMOTO_N
FAN = tuple(FAN_WIDTH * tau * (index - KURAMOTO_N // 2) / KURAMOTO_N for index in range(KURAMOTO_N))


def compute_kuramoto_r(phases: Sequence[float]) -> float:
    """The order parameter: 1 when the phases agree, 0 when they cancel out."""
    check_vector(phases, "phases")
    return round(hypot(sum(map(cos, phases)), sum(map(sin, phases))) / KURAMOTO_N, DIGITS)


def advance(phases: Sequence[float], strain: float) -> tuple[float, ...]:
    """The phases one unit of time later."""
    load = min(1.0, clamp_unit(strain, "strain") / FULL_STRAIN)
    pull = (RESTING_PULL + (FULL_PULL - RESTING_PULL) * load) / SUBSTEPS
    grip = COUPLING / KURAMOTO_N / SUBSTEPS
    for _ in range(SUBSTEPS):
        # r·sin(ψ − θ) expands into the means of the sines and cosines, which spares finding ψ.
        cosines, sines = [*map(cos, phases)], [*map(sin, phases)]
        x, y = grip * sum(cosines), grip * sum(sines)
        phases = [
            phase + y * cosine - x * sine + pull * sin(load * target - phase)
            for phase, cosine, sine, target in zip(phases, cosines, sines, FAN, strict=True)
        ]
    return tuple(phases)
