"""An agent's latest calls, cut down to what tells a loop from progress."""

from msgspec import Struct

from context_graph.daemon.watch.events import Call, Change, Check, Failure, Outcome
from context_graph.daemon.watch.excerpts import digest, one_line
from context_graph.daemon.watch.normalise import gist

MAX_STEPS = 30
MAX_CHANGES = 40
SUMMARY_LIMIT, LINE_LIMIT = 70, 130


class Step(Struct, omit_defaults=True):
    number: int = 0
    asked: int = 0  # The digest of the input.
    answer: int = 0  # The digest of the result, or zero if there was no output.
    summary: str = ""
    signature: int = 0  # The digest of its failure, or zero if it went well.
    wall: int = 0  # The digest of that failure's main line alone, which different calls can share.
    check: Check | None = None
    runs: bool = False
    path: str = ""  # The first file that it wrote.
    fresh: bool = False  # It made an edit that had not been made before.
    undoes: int = 0  # The digest of the two texts that it went back between, if it undid an edit.

    def is_like(self, other: "Step") -> bool:
        return self.asked == other.asked and self.answer == other.answer


class History(Struct):
    steps: list[Step] = []
    changes: list[tuple[int, int, int]] = []  # Digests of the path, the text before and the text after.
    count: int = 0
    failure: Failure | None = None  # The latest.
    excerpt: str = ""  # Of the latest result.

    def add(self, call: Call) -> Step:
        self.count += 1
        step = Step(
            number=self.count,
            asked=call.input_digest,
            answer=call.result_digest if call.excerpt else 0,
            summary=one_line(call.summary, SUMMARY_LIMIT),
            check=call.check,
            runs=call.runs,
            path=call.writes[0][-SUMMARY_LIMIT:] if call.writes else "",
        )
        if call.failure:
            # With fewer tests failing it is not the same failure, even if the part of the output in view is.
            failing = call.check.failed if call.check else 0
            step.signature = digest(f"{call.failure.signature} {failing}")
            step.wall = digest(f"{gist(call.failure.line)} {failing}")
            self.failure = call.failure
        for change in call.changes:
            step.undoes = self._note(change) or step.undoes
        edits = bool(call.writes) and (call.outcome is Outcome.OK or call.runs)
        step.fresh = edits and not step.undoes and all(step.asked != earlier.asked for earlier in self.steps)
        self.excerpt = call.excerpt
        self.steps.append(step)
        del self.steps[:-MAX_STEPS]
        return step

    def _note(self, change: Change) -> int:
        """Remember an edit. If it brings back an earlier text, give the digest of the pair."""
        path, before, after = digest(change.path), change.before, change.after
        earlier = [(old, new) for where, old, new in self.changes if where == path]
        if change.whole:
            before = before or (earlier[-1][1] if earlier else 0)
            undoes = before != after and any(after in pair for pair in earlier)
        else:
            undoes = (after, before) in earlier
        self.changes.append((path, before, after))
        del self.changes[:-MAX_CHANGES]
        return path ^ before ^ after if undoes else 0

    def since(self, step: Step) -> list[Step]:
        """The steps after this one."""
        return self.steps[len(self.steps) - (self.count - step.number) :]
