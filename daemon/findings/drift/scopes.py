"""Requests that name a sort of work and no subject, which would otherwise look like drift. The patterns are English."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from context_graph.daemon.findings.drift.closeness import Step
from context_graph.daemon.text.paths import is_document

PROMPT_CHARS = 600  # A request stands at the start. Further down is pasted text.


def _only_looks(steps: Sequence[Step]) -> bool:
    return not any(step.wrote for step in steps)


def _on_documents(steps: Sequence[Step]) -> bool:
    paths = [step.path for step in steps if step.path]
    return 2 * sum(map(is_document, paths)) > len(paths)


@dataclass(slots=True, frozen=True)
class Scope:
    """A request that names a sort of work and no subject, so that its calls need share no terms."""

    asked_by: re.Pattern[str]
    covers: Callable[[Sequence[Step]], bool]


SCOPES = {
    "survey": Scope(
        re.compile(
            r"\b(?:explain|explore|overview|tour|summari[sz]e|understand|familiar\w*|audit|review|describe|map out"
            r"|look (?:around|through)|walk me through|how does|what does)\b"
            r"[^.\n]{0,40}\b(?:repo|repository|code ?base|project|architecture)\b"
        ),
        _only_looks,
    ),
    "documents": Scope(
        re.compile(
            r"\bdocument (?:it|them|th\w+|every\w*)\b"
            r"|\b(?:write|update|add)\b[^.\n]{0,30}\b(?:docs|documentation|readme|changelog)\b"
        ),
        _on_documents,
    ),
}


def scopes_in(prompt: str) -> list[str]:
    text = prompt[:PROMPT_CHARS].lower()
    return [name for name, scope in SCOPES.items() if scope.asked_by.search(text)]


def covered(steps: Sequence[Step], scopes: Sequence[str]) -> bool:
    return any(scope.covers(steps) for name, scope in SCOPES.items() if name in scopes)
