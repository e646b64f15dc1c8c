"""Whether the branch and the files are still as the agent last saw them."""

from msgspec import Struct, field

from context_graph.daemon.events.event import Call, Workspace
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.findings.reading import Measure
from context_graph.daemon.text.excerpts import one_line

MAX_FILES = 30
BRANCH_COST, FILES_COST = 0.6, 0.6  # What another branch takes from the facet, and what all files changed take.
RECOVERY = 0.1  # With each call the agent has seen more of the workspace as it is now.


def workspace_measure(saved: Workspace, now: Workspace) -> Measure:
    """How much of what was saved still stands. A file or a branch that either side does not know counts as same."""
    value, facts = 1.0, []
    if saved.branch and now.branch and saved.branch != now.branch:
        value -= BRANCH_COST
        facts.append(f"the branch changed from {saved.branch} to {now.branch}")
    known = [path for path in saved.files if path in now.files]
    if changed := [path for path in known if saved.files[path] != now.files[path]]:
        value -= FILES_COST * len(changed) / len(known)
        more = f" and {len(changed) - 3} more" if len(changed) > 3 else ""
        facts.append(f"{', '.join(changed[:3])}{more} changed on disk")
    return Measure(max(0.0, value), one_line("; ".join(facts), 200))


class Surroundings(Struct):
    seen: Workspace = field(default_factory=Workspace)
    measure: Measure = Measure()

    def look(self, now: Workspace | None, call: Call | None) -> None:
        if call:
            value = self.measure.value + RECOVERY
            self.measure = Measure(value, self.measure.evidence) if value < 0.999 else Measure()
            if call.kind is CallKind.DELEGATE or call.changes_unnamed_files:
                self.seen = Workspace()
            for path in call.writes:
                self.seen.files.pop(path, None)
        if now is None:
            return
        measure = workspace_measure(self.seen, now)
        if measure.value < self.measure.value:
            self.measure = measure
        files = [item for item in self.seen.files.items() if item[0] not in now.files] + list(now.files.items())
        self.seen = Workspace(now.branch or self.seen.branch, dict(files[-MAX_FILES:]))
