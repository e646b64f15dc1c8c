"""What every matcher is given: the call, the session's ledger, and how far the rule reaches."""

from typing import Protocol

from context_graph.daemon.calls.facts import Facts
from context_graph.daemon.ledger.ledger import Ledger
from context_graph.daemon.rules.globs import fits
from context_graph.daemon.rules.source import Origin
from context_graph.daemon.text.paths import is_inside


class Scope(Protocol):
    """The part of a rule that says where it holds."""

    @property
    def origin(self) -> Origin: ...

    @property
    def folder(self) -> str: ...

    @property
    def globs(self) -> tuple[str, ...]: ...


class Inquiry:
    def __init__(self, facts: Facts, ledger: Ledger, finishing: bool = False) -> None:
        self.facts, self.ledger = facts, ledger
        self.finishing = finishing  # There is no call: the agent is ending its turn.
        forms = [form for run in facts.runs for form in (run.form, *run.wrapped)]
        self.programs = {form.name for form in forms}
        self.operands = {operand for form in forms for operand in form.operands}

    def holds_in(self, scope: Scope, folder: str | None) -> bool:
        """A rule with `paths:` reaches the model only once it works on such a file."""
        if scope.globs and not any(within(scope, path) is not None for path in self.ledger.typed):
            return False
        if scope.origin is Origin.USER:
            return True
        return folder is not None and is_inside(folder) and f"{folder}/".startswith(f"{scope.folder}/".lstrip("/"))


def within(scope: Scope, path: str) -> str | None:
    """The path as the rule's own globs see it, or None if the rule does not cover it."""
    if scope.folder:
        if not path.startswith(f"{scope.folder}/"):
            return None
        path = path[len(scope.folder) + 1 :]
    return path if not scope.globs or fits(path, scope.globs) else None
