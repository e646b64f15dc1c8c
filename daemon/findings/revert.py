"""The finding `revert`: edits are made and taken back."""

from context_graph.daemon.findings.history import History
from context_graph.daemon.findings.signs import Sign, is_new, span, with_latest_failure

FLIPS, DISCARDS = 3, 4


def flipped_edit(history: History) -> Sign | None:
    last = history.steps[-1]
    if not last.undoes or len(steps := [step for step in history.steps if step.undoes == last.undoes]) < FLIPS:
        return None
    # Trying other things with and without a change is a comparison.
    runs = [step for step in history.after(steps[0].number) if step.runs]
    if runs and all(is_new(history, step) for step in runs):
        return None
    statement = f"{last.path} has been changed {len(steps) + 1} times back and forth between the same two versions"
    return Sign(last.aim, steps, with_latest_failure(history, steps, statement))


def discarded_edits(history: History) -> Sign | None:
    last = history.steps[-1]
    if not last.discards:
        return None
    # Breaking the code to see a test fail, and restoring it to see it pass, is sound.
    green = max((step.number for step in history.steps if step.check and not step.failure), default=0)
    steps = [step for step in history.steps if step.discards and step.path == last.path and step.number > green]
    if len({step.undoes for step in steps}) < DISCARDS:
        return None
    # So is putting in a probe, learning something from a run that goes well, and taking the probe out.
    runs = [step for step in history.after(steps[0].number) if step.runs]
    if runs and all(not step.failure and not step.check and is_new(history, step) for step in runs):
        return None
    statement = f"Edits to {last.path} have been undone {len(steps)} times in {span(steps)} calls"
    return Sign(last.aim, steps, with_latest_failure(history, steps, statement))


DETECTORS = (flipped_edit, discarded_edits)
