"""The form of a commit's message, or of a pull request's title and body."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Self

from msgspec import Meta, Struct, field

from context_graph.daemon.calls.facts import Gate, Medium, Run
from context_graph.daemon.rules import permission
from context_graph.daemon.rules.checks import wording
from context_graph.daemon.rules.checks.inquiry import Inquiry, Scope
from context_graph.daemon.rules.checks.keys import Item
from context_graph.daemon.rules.checks.shapes import has_shape, shapes_in
from context_graph.daemon.rules.permission import Wordings
from context_graph.daemon.shell.parts import Word, split_arguments

_OPTIONS = {  # Those that give the subject, and those that give the rest.
    Gate.COMMIT: (("-m", "--message"), ("--trailer",)),
    Gate.PULL_REQUEST: (("-t", "--title"), ("-b", "--body")),
}
_OF_GIT = ("fixup!", "squash!", "amend!", "Merge ", "Revert ")


class Keys(Struct):
    subject: list[Item] = []
    subject_not: list[Item] = []
    subject_length: Annotated[int, Meta(ge=0)] = 0
    message_has: list[Item] = []
    one_line: bool = False
    places: list[Medium] = field(default_factory=list, name="in")


class Message(Struct, frozen=True, omit_defaults=True, tag="message"):
    KEYS: ClassVar = Keys

    gates: tuple[Gate, ...]
    shapes: tuple[str, ...] = ()  # The subject has one of these,
    barred: tuple[str, ...] = ()  # and none of these.
    longest: int = 0
    needs: tuple[str, ...] = ()  # Each is the shape of a part of the whole.
    one_line: bool = False

    @classmethod
    def from_keys(cls, keys: Keys, source: str) -> Iterator[Self]:
        if keys.subject or keys.subject_not or keys.subject_length or keys.message_has or keys.one_line:
            gates = tuple(Gate(place.value) for place in keys.places if place is not Medium.CODE) or (Gate.COMMIT,)
            shapes, barred, needs = (
                shapes_in(each, source) for each in (keys.subject, keys.subject_not, keys.message_has)
            )
            yield cls(gates, shapes, barred, keys.subject_length, needs, keys.one_line)

    def breaks(self, inquiry: Inquiry, scope: Scope) -> Iterator[Wordings]:
        for run in inquiry.facts.runs:
            if run.gate and run.gate in self.gates and inquiry.holds_in(scope, run.folder):
                subject, whole = _texts_of(run, run.gate)
                if (subject and self._misfits(subject)) or (whole and self._lacks(whole)):
                    yield permission.wordings(subject) if subject else []

    def meaning(self) -> str:
        faults = [f"subject is not like {wording.quoted(self.shapes)}"] if self.shapes else []
        faults += [f"subject is like {wording.quoted(self.barred)}"] if self.barred else []
        faults += [f"subject is over {self.longest} characters"] if self.longest else []
        faults += [f"text lacks {wording.quoted(self.needs)}"] if self.needs else []
        faults += ["text has a second line"] * self.one_line
        return f"Stops a {wording.either(self.gates)} whose {', or whose '.join(faults)}."

    def _misfits(self, subject: str) -> bool:
        unlike = bool(self.shapes) and not has_shape(subject, self.shapes)
        return unlike or has_shape(subject, self.barred) or 0 < self.longest < len(subject)

    def _lacks(self, whole: str) -> bool:
        return (self.one_line and "\n" in whole) or not all(has_shape(whole, [f"*{each}*"]) for each in self.needs)


def _texts_of(run: Run, gate: Gate) -> tuple[str, str]:
    """The subject and the whole. Either is empty if the command does not show it."""
    first, rest = _OPTIONS[gate]
    parts: list[str] = []
    bodies: list[str] = []
    for at, word in enumerate(run.words):
        if word.startswith("-") and run.words[at - 1] not in (*first, *rest):
            given = split_arguments([Word(word)], (*first, *rest))
            for names, texts in ((first, parts), (rest, bodies)):
                if given.has(*names):
                    value = given.value(*names)
                    texts.append(value.text if value else "".join(run.words[at + 1 : at + 2]))
    if run.stdin:
        (bodies if parts else parts).append(run.stdin)
    whole = "\n\n".join([*parts, *bodies, *["Signed-off-by: "] * ("--signoff" in run.form.flags)]).strip()
    subject = "\n".join(parts).strip().partition("\n")[0]
    if "$" in subject or subject.startswith(("`", *_OF_GIT)):
        return "", ""
    is_shown = subject and "$(" not in whole and not any(each.startswith("$") for each in (*parts, *bodies))
    return subject, whole if is_shown and (bodies or gate is Gate.COMMIT) else ""
