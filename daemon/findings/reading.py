"""What one look at an agent yields: facets, findings and their evidence."""

from msgspec import Struct

from context_graph.daemon.events.event import Failure
from context_graph.daemon.findings.kinds import Kind


class Measure(Struct, frozen=True):
    """One facet's value, where 1 is on course, and in a line what lowered it."""

    value: float = 1.0
    evidence: str = ""


class Finding(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    evidence: str  # What was seen, as one or two plain sentences of at most 280 characters.
    failure: Failure | None = None  # The failure at its heart, for recall.
    unedited: bool = False  # No file was written from the first of its calls to the last.

    @property
    def is_trouble(self) -> bool:
        return self.kind is not Kind.WAITING


class Reading(Struct):
    measures: list[Measure]  # One for each entry of FACETS, in that order.
    findings: list[Finding]  # Those that hold now, the most telling first.
    strain: float  # The facets' combined deficit, 0 to 1, which pulls the oscillators apart.
    accuracy: float  # The share of recent calls whose success or failure the forecast got right.
    entropy: float
    coherence: float

    @property
    def vector(self) -> list[float]:
        return [measure.value for measure in self.measures]

    @property
    def troubles(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_trouble]
