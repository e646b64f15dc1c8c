"""An agent's latest calls, cut down to what tells a loop from progress."""

from itertools import takewhile

from msgspec import Struct

from context_graph.daemon.events.event import Call, Change, Check, Failure
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.text.excerpts import digest, one_line
from context_graph.daemon.text.normalise import normalise, without_positions

MAX_STEPS = 30
MAX_CHANGES = 30
SUMMARY_LIMIT = 70


class Step(Struct, omit_defaults=True, gc=False):
    """Most fields are digests, which are only ever compared. Zero stands for none."""

    number: int = 0
    summary: str = ""
    asked: int = 0  # The input.
    intent: int = 0  # What the agent said the call was for.
    aim: int = 0  # What it is an attempt at: the file of an edit or a read, else the input.
    answer: int = 0  # The result.
    failure: int = 0
    wall: int = 0  # The failure's main line alone, wherever it arose.
    check: Check | None = None
    runs: bool = False
    edits: bool = False  # It is a call of an editing tool, whether or not that worked.
    path: str = ""  # The first file that it wrote.
    fresh: bool = False  # It made an edit that had not been made before.
    undoes: int = 0  # The two texts that it went back between.
    discards: bool = False  # It took an edit back, rather than wrote a whole file that happens to be as before.
    routine: bool = False  # Its answer is no more than an acknowledgement, which is the same every time.
    probes: bool = False  # It ran a script of the agent's own, which did not report success.
    waste: float = 0.0  # One if it brought nothing new, a half if it went over old ground in another way.
    mends: bool = False  # It ran a program that had failed the time before, and now went well or failed less than ever.
    presses_key: bool = False  # It pressed a key or scrolled.
    likeness: int = 0  # The result, without its times, ids and order.

    def is_like(self, other: "Step") -> bool:
        return self.asked == other.asked and self.answer == other.answer


class History(Struct):
    steps: list[Step] = []
    changes: list[tuple[int, int, int]] = []  # Digests of the path, the text before and the text after.
    count: int = 0
    failure: Failure | None = None  # The latest.
    excerpt: str = ""  # Of the latest result.
    revision: int = 0  # Of the last call that checked one out, and its answer.

    def add(self, call: Call) -> Step:
        self.count += 1
        step = Step(
            number=self.count,
            summary=one_line(call.summary, SUMMARY_LIMIT),
            asked=call.input_digest,
            intent=call.intent_digest,
            aim=_aim(call),
            answer=call.result_digest if call.excerpt else 0,
            check=call.check,
            runs=call.runs,
            edits=call.kind is CallKind.EDIT,
            presses_key=call.presses_key,
            likeness=call.likeness and call.likeness ^ self.revision,
            path=call.writes[0][-SUMMARY_LIMIT:] if call.writes else "",
        )
        if call.changes_revision and not (call.failure or call.check):
            self.revision = digest(f"{step.asked} {step.answer}")
        elif step.answer:
            # The same outcome on another revision is news, as in a bisect.
            step.answer = self._noisy_twin(step) or step.answer ^ self.revision
        if call.failure:
            # With other counts it is not the same failure, even if the part of the output in view is.
            counts = (call.check.passed, call.check.failed) if call.check else ()
            step.failure = digest(f"{call.failure.signature} {counts}") ^ self.revision
            step.wall = digest(f"{without_positions(normalise(call.failure.line))} {counts}") ^ self.revision
            step.mends = self._is_best_yet(step)
            self.failure = call.failure
        elif call.runs and not (call.check or call.reports_success or call.writes):
            step.probes = any(other.path and other.path.rpartition("/")[2] in call.command for other in self.steps)
        for change in call.changes:
            self._note(change, step)
        if (
            (call.writes and not step.undoes)
            or call.kind is CallKind.DELEGATE
            or (call.changes_workspace and not call.failure)
        ):
            step.fresh = all(step.asked != other.asked for other in self.steps)
        if not call.failure and (not call.writes or (call.runs and not call.changes and not step.answer)):
            answers = (
                step.answer
                and not call.changes_workspace
                and (call.command or call.kind in (CallKind.LOOKUP, CallKind.FETCH))
            )
            step.routine = bool(call.check or not answers)
        if call.runs and not call.failure:
            tries = [other for other in self.steps if other.aim == step.aim or (other.check and step.check)]
            step.mends = bool(tries and tries[-1].failure)
        self.excerpt = call.excerpt
        self.steps.append(step)
        del self.steps[:-MAX_STEPS]
        step.waste = 1.0 if self._is_stale(step, call.reads) else 0.5 * self._is_old_ground(step)
        return step

    def _noisy_twin(self, step: Step) -> int:
        """The answer that this call has had but for noise, with nothing changed since. A second run may be a timing."""
        since = takewhile(lambda other: not other.fresh, reversed(self.steps)) if step.likeness else ()
        twins = [other for other in since if other.asked == step.asked and other.likeness == step.likeness]
        return twins[0].answer if len(twins) > 1 else 0

    def _is_best_yet(self, step: Step) -> bool:
        """Whether a failing check has fewer failures than in any earlier run, and not because less of it ran."""
        if not (now := step.check):
            return False
        earlier = [other.check for other in self.steps if other.aim == step.aim and other.check and other.failure]
        return bool(earlier) and all(now.failed < then.failed and now.passed >= then.passed for then in earlier)

    def _note(self, change: Change, step: Step) -> None:
        """Remember an edit, and mark the step if it brings back an earlier text."""
        path, before, after = digest(change.path), change.before, change.after
        earlier = [(old, new) for where, old, new in self.changes if where == path]
        if not after:
            # Restored from version control: what went is unknown, so no two of these are the same pair.
            undoes, before = any(other.path == step.path for other in self.steps), step.number
        elif change.whole:
            before = before or (earlier[-1][1] if earlier else 0)
            undoes = before != after and any(after in pair for pair in earlier)
        else:
            undoes = (after, before) in earlier
        if undoes:
            step.undoes, step.discards = digest(f"{path} {sorted((before, after))}"), not change.whole
            step.path = change.path[-SUMMARY_LIMIT:]
        self.changes.append((path, before, after))
        del self.changes[:-MAX_CHANGES]

    def _is_stale(self, step: Step, reads: list[str]) -> bool:
        if step.failure:
            return len(self.standing(step)) > 1
        if step.routine or step.path:
            return False
        edited = troubled = False
        for other in reversed(self.steps[:-1]):
            if other.aim == step.aim and other.answer == step.answer:
                # While new edits go in and nothing fails, a file that is read again is a reference.
                return step.probes or troubled or not edited
            edited, troubled = edited or other.fresh, troubled or other.probes or bool(other.failure)
            if other.fresh and (not (reads or step.probes) or (other.edits and other.path in reads)):
                break  # The same answer after an edit says that nothing broke, which is news.
        return False

    def _is_old_ground(self, step: Step) -> bool:
        if step.failure:
            return any(other.wall == step.wall for other in self.steps[:-1])
        return step.discards or bool(step.path and not step.fresh and not step.runs)

    def standing(self, step: Step) -> list[Step]:
        """The steps that met this step's failure, back to the last time that what they tried went well."""
        found: list[Step] = []
        passed: set[int] = set()
        green = False
        for other in reversed(self.steps):
            if not other.failure:
                passed.add(other.aim)
                green = green or other.check is not None
            elif other.failure == step.failure:
                if other.aim in passed or (green and other.check):
                    break
                found.append(other)
        return found[::-1]

    def after(self, number: int) -> list[Step]:
        return self.steps[max(0, len(self.steps) - (self.count - number)) :]


def _aim(call: Call) -> int:
    if call.kind is CallKind.EDIT:
        return digest("edit " + call.summary.partition(" ")[2])
    return digest(" ".join(call.reads)) if call.reads and not (call.runs or call.writes) else call.input_digest
