"""What is still to do: the agent's task list, and the separate things that a prompt asked for.

Moving on to one of these looks just like drift, since the files and names all change. The agenda tells them apart.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import islice

from msgspec import Struct, field

from context_graph.daemon.events.event import Call
from context_graph.daemon.findings.drift.lexicon import Table
from context_graph.daemon.findings.drift.marks import Marks
from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.terms import terms_of

MAX_TASKS, MAX_REQUESTS, MAX_ITEM_CHARS = 50, 12, 120
LIST_CHARS, FEWEST_ITEMS = 1500, 3
STEM_CHARS = 5  # Enough to match "limiting" with "limiter".
# An item is taken up when so many calls each use words that make up this share and this sum of its unused weight.
TAKEN_CALLS, TAKEN_SHARE, TAKEN_WEIGHT = 3, 0.4, 0.6
BACKLOG_WEIGHT = 0.3  # Of the unused words of a list that calls take up. An item may be a single word.

_SENTENCE_END = lazy(r"[.;!?]\s|[\n。；！？]|,? (?:and )?then ")
_ITEM = lazy(r"(?:^[ \t]{0,8}[-*•]|(?<!\S)\(?\d{1,2}[.)]) +([^\n]{1,120}?)(?= \(?\d{1,2}[.)] |$)", re.MULTILINE)
_SERIES = lazy(r"(?:[^,.:\n]{1,60}, ){3,}[^,.\n]{1,60}")


class Item(Struct, array_like=True):
    subject: str
    listed: int  # The number of calls made when it was listed.


class Agenda(Struct):
    tasks: dict[str, Item] = {}  # The open ones, by id.
    requests: list[str] = []  # The first sentences of the latest prompts.
    backlog: str = ""  # The words of a list in a prompt, or of a document that holds the work.
    finished: int = 0  # When a task of long standing was last closed with others still open.
    touched: int = 0  # When a call last had to do with an open task.
    stems: str = ""  # Of the open tasks' terms, each between spaces.
    used: Marks = field(default_factory=lambda: Marks(size=8191))  # Stems that the goal's calls have used.

    def note_prompt(self, prompt: str) -> None:
        sentences = (part.strip()[:MAX_ITEM_CHARS] for part in _SENTENCE_END.split(prompt))
        self.requests = [*islice((part for part in sentences if len(part) > 5), MAX_REQUESTS), *self.requests]
        del self.requests[MAX_REQUESTS:]
        if len(items := _ITEM.findall(prompt)) >= FEWEST_ITEMS or (items := _SERIES.findall(prompt[:LIST_CHARS])):
            self.note_backlog(terms_of("\n".join(items)).words)

    def note_backlog(self, words: list[str]) -> None:
        self.backlog = " ".join(dict.fromkeys(words + self.backlog.split()))[:LIST_CHARS]

    def set_aside(self) -> None:
        """The user has asked for something else, so the open tasks are not neglected until the list next changes."""
        self.stems = ""

    def note_call(self, call: Call, asked: list[str], calls: int, old: int) -> None:
        """Tasks listed by call number `old` are of long standing."""
        if call.tasks or call.replaces_tasks:
            self._update(call, calls, old)
        elif self.stems.strip() and not any(f" {stem} " in self.stems for stem in stems_of(asked)):
            return
        self.touched = calls

    def _update(self, call: Call, calls: int, old: int) -> None:
        before = dict(self.tasks)
        # A rewritten list numbers its tasks afresh, so there a task is known by its subject.
        listed = {item.subject: item.listed for item in before.values()}
        if call.replaces_tasks:
            self.tasks = {}
        closed = []
        for task in call.tasks:
            subject = task.subject[:MAX_ITEM_CHARS] or (before[task.id].subject if task.id in before else "")
            if not task.open:
                self.tasks.pop(task.id, None)
                closed.append(listed.get(subject, calls))
            elif subject:
                if len(self.tasks) >= MAX_TASKS and task.id not in self.tasks:
                    if call.replaces_tasks:
                        continue
                    del self.tasks[next(iter(self.tasks))]
                self.tasks[task.id] = Item(subject, listed.get(subject, calls))
        if self.tasks and closed and min(closed) <= old:
            self.finished = calls
        subjects = "\n".join(item.subject for item in self.tasks.values())
        self.stems = f" {' '.join(dict.fromkeys(stems_of(terms_of(subjects).words)))} "

    def explains(self, asked: Mapping[str, int], since: int, table: Table) -> bool:
        """Whether the calls after number `since`, which used these terms, moved on to something planned before."""
        stems = set(stems_of(term for term, calls in asked.items() if calls >= TAKEN_CALLS))
        taken = {word[:STEM_CHARS]: table.get(word, 1.0) for word in self.backlog.split() if word[:STEM_CHARS] in stems}
        if sum(taken[stem] for stem in self.used.missing(taken)) >= BACKLOG_WEIGHT:
            return True
        tasks = [item.subject for item in self.tasks.values() if item.listed <= since]
        # Most sentences of a prompt ask for nothing, so there one shared word is put down to chance.
        return any(self._taken_up(task, stems, 1, table) for task in tasks) or any(
            self._taken_up(request, stems, 2, table) for request in self.requests
        )

    def _taken_up(self, subject: str, stems: set[str], least: int, table: Table) -> bool:
        weights = {word[:STEM_CHARS]: table.get(word, 1.0) for word in terms_of(subject).words}
        unused = {stem: weights[stem] for stem in self.used.missing(weights)}
        taken = [weight for stem, weight in unused.items() if stem in stems]
        return len(taken) >= least and sum(taken) >= max(TAKEN_WEIGHT, TAKEN_SHARE * sum(unused.values()))


def stems_of(terms: Iterable[str]) -> list[str]:
    return [term[:STEM_CHARS] for term in terms]
