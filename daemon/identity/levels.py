"""The words for scores: every threshold on IC, r, C, entropy and coherence."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from context_graph.daemon.identity.vectors import check_finite

HEALTHY_IC = 0.9
WARNING_IC = 0.7
CRISIS_IC = 0.5
HYPERSYNC_LEVEL = 0.95
JOHARI_MIDPOINT = 0.5


class IdentityStatus(StrEnum):
    """The status that drives crisis detection, from worst to best."""

    CRITICAL = "Critical"
    DEGRADED = "Degraded"
    WARNING = "Warning"
    HEALTHY = "Healthy"

    @classmethod
    def from_ic(cls, ic: float) -> "IdentityStatus":
        return cls.HEALTHY if check_finite(ic, "IC") > HEALTHY_IC else cls(_band(ic, "IC", STATUS_BANDS))


class ConsciousnessState(StrEnum):
    """A name for a range of the score C."""

    DORMANT = "Dormant"
    FRAGMENTED = "Fragmented"
    EMERGING = "Emerging"
    CONSCIOUS = "Conscious"
    HYPERSYNC = "Hypersync"

    @classmethod
    def from_level(cls, level: float) -> "ConsciousnessState":
        return cls.HYPERSYNC if check_finite(level, "C") > HYPERSYNC_LEVEL else cls(_band(level, "C", STATE_BANDS))

    def short_name(self) -> str:
        return SHORT_NAMES[self]


class Johari(NamedTuple):
    quadrant: str
    guidance: str

    @property
    def action(self) -> str:
        return self.guidance.partition(" - ")[0]


# Each band is (lowest value, word). The last also takes whatever lies below it.
STATUS_BANDS = ((WARNING_IC, "Warning"), (CRISIS_IC, "Degraded"), (0.0, "Critical"))
IC_BANDS = ((HEALTHY_IC, "Healthy"), (WARNING_IC, "Good"), (CRISIS_IC, "Warning"), (0.0, "Degraded"))
SYNC_BANDS = ((0.8, "Good synchronization"), (0.5, "Partial synchronization"), (0.0, "Fragmented"))
STATE_BANDS = ((0.8, "Conscious"), (0.5, "Emerging"), (0.3, "Fragmented"), (0.0, "Dormant"))

ORDINALS = {status: ordinal for ordinal, status in enumerate(IdentityStatus)}
SHORT_NAMES = {
    ConsciousnessState.DORMANT: "DOR",
    ConsciousnessState.FRAGMENTED: "FRG",
    ConsciousnessState.EMERGING: "EMG",
    ConsciousnessState.CONSCIOUS: "CON",
    ConsciousnessState.HYPERSYNC: "HYP",
}
QUADRANTS = {  # By (entropy is high, coherence is high).
    (False, True): Johari("Open", "DirectRecall - proceed with retrieval"),
    (True, False): Johari("Blind", "TriggerDream - blind spot detected"),
    (False, False): Johari("Hidden", "GetNeighborhood - explore related context"),
    (True, True): Johari("Unknown", "EpistemicAction - clarify uncertainty"),
}


def _band(value: float, name: str, bands: Sequence[tuple[float, str]]) -> str:
    check_finite(value, name)
    for lowest, word in bands:
        if value >= lowest:
            return word
    return bands[-1][1]


def status_ordinal(status: IdentityStatus) -> int:
    """0 for Critical, up to 3 for Healthy."""
    return ORDINALS[status]


def classify_ic(ic: float) -> str:
    """The word for IC in hook text. This is a different vocabulary from IdentityStatus."""
    return _band(ic, "IC", IC_BANDS)


def is_ic_crisis(ic: float) -> bool:
    return check_finite(ic, "IC") < CRISIS_IC


def is_ic_warning(ic: float) -> bool:
    return CRISIS_IC <= check_finite(ic, "IC") < WARNING_IC


def classify_sync(r: float) -> str:
    return _band(r, "r", SYNC_BANDS)


def classify_johari(entropy: float, coherence: float) -> Johari:
    high_entropy = check_finite(entropy, "entropy") >= JOHARI_MIDPOINT
    high_coherence = check_finite(coherence, "coherence") > JOHARI_MIDPOINT
    return QUADRANTS[high_entropy, high_coherence]
