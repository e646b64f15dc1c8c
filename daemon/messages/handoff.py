"""What a new session is told of the last one: what it left outstanding, or in one line that it left nothing."""

from dataclasses import dataclass

from context_graph.daemon.calls.commands import covers, parse
from context_graph.daemon.calls.facts import Gate
from context_graph.daemon.events.event import Standing
from context_graph.daemon.ledger.ledger import Ledger, Run
from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.messages import requests
from context_graph.daemon.prompts.conversation import Conversation, Prompt
from context_graph.daemon.prompts.outlines import ending
from context_graph.daemon.text.paths import holds_any
from context_graph.daemon.text.quoting import code, counted, plain, quote

MAX_FILES, MAX_REQUESTS, MAX_TASKS, MAX_CHECKS = 5, 2, 5, 2
MAX_RULES, RULE_CHARS = 4, 400
FILES_CHARS, ENDING_CHARS, SHORT_ENDING_CHARS = 260, 260, 120


@dataclass(frozen=True)
class Handoff:
    digest: Digest
    ledger: Ledger
    rules: list[str]  # Those of the digest that another session may see.
    age: float  # Seconds since its last event.
    standing: Standing | None = None  # Without git's word, the record has to do.
    is_last: bool = True  # Otherwise later sessions have edited nothing.
    is_live: bool = False

    @property
    def has_uncommitted(self) -> bool:
        """Of the files that the session edited."""
        if self.standing is None:
            return bool(self._edited_since_commit)
        return any(holds_any(path, self.ledger.edits) for path in self.standing.uncommitted)

    @property
    def is_finished(self) -> bool:
        answered = self.digest.conversation.around.reply or not _open(self.digest.conversation)
        return bool(answered) and not (self.has_uncommitted or self._failing or requests.open_tasks(self.digest))

    @property
    def opening(self) -> str:
        """Empty if the session was asked nothing and changed nothing."""
        if not (self.digest.request or self.ledger.edits):
            return ""
        if self.is_live:
            return "Another session is live in this project, and may go on changing its files. Its task is its own."
        which = f"last session {'in' if self.is_last else 'that edited'} this project"
        if not self.is_finished:
            return f"The {which} stopped here, {_ago(self.age)}. This is background, not a task to resume."
        return " ".join([f"The {which}, {_ago(self.age)}, {self._outcome}.", *self._last_exchange, *self._by_git])

    @property
    def lines(self) -> list[str]:
        if self.is_finished:
            return []
        conversation = self.digest.conversation
        asked = _open(conversation) or conversation.requests[-1:]
        task = [each for each in conversation.tasks[-1:] if each in asked[:-MAX_REQUESTS]]
        quoted = [requests.told(each, is_task=len(asked) == 1) for each in (*task, *asked[-MAX_REQUESTS:])]
        tasks, end = requests.open_tasks(self.digest), ending(conversation.around.reply, ENDING_CHARS)
        rules = [quote(rule, RULE_CHARS) for rule in reversed(self.rules)]
        unseen = self.standing is None and self._edited_since_commit[::-1]
        lines = [
            *self._by_git,
            unseen and f"Edited there, with no commit seen afterwards: {_files(unseen, len(unseen))}.",
            quoted and f"The user had last asked{', oldest first' if len(quoted) > 1 else ''}: {'; '.join(quoted)}",
            rules and f"Rules the user gave in that session: {_some(rules[:MAX_RULES], len(rules), '; ')}",
            tasks and f"Tasks left open on the agent's list: {_some(tasks[:MAX_TASKS], len(tasks), '; ')}",
            (self.has_uncommitted or self._failing) and self._checks,
            end and f"The agent's last message ended: {quote(end, ENDING_CHARS + 1)}",
        ]
        return [line for line in lines if isinstance(line, str) and line]

    @property
    def _edited_since_commit(self) -> list[str]:
        return self.ledger.edited_after(self.ledger.gates.get(Gate.COMMIT, 0))

    @property
    def _failing(self) -> list[Run]:
        """The checks that failed after the last edit, and were not run again, whole or as part of another."""
        runs = [run for run in self.ledger.runs if run.step >= self.ledger.edited > 0]
        keys = [parse(run.command, "").key for run in runs]
        return [
            run
            for at, run in enumerate(runs)
            if run.error and not any(covers(later, keys[at]) for later in keys[at + 1 :])
        ]

    @property
    def cares_about_changes(self) -> bool:
        """Whether later changes on disk matter. Edits that no commit was seen for may as well have been stashed."""
        return bool(self.lines or self._edited_since_commit)

    @property
    def _outcome(self) -> str:
        if not self.ledger.edits:
            return "was not seen to edit a file"
        if self._edited_since_commit:
            return "made edits that git no longer shows as changes"
        subjects = [subject for prompt in self.digest.conversation.prompts for subject in prompt.commits]
        return "was seen to commit its edits" + (
            f", last as {quote(subjects[-1], 80)}" if subjects and subjects[-1] else ""
        )

    @property
    def _last_exchange(self) -> list[str]:
        conversation = self.digest.conversation
        said = [f"Its last request: {quote(each.text, requests.REQUEST_CHARS)}" for each in _open(conversation)[-1:]]
        if conversation.around.reply:
            end = ending(conversation.around.reply, SHORT_ENDING_CHARS)
            said.append(f"The agent ended: {quote(end, SHORT_ENDING_CHARS + 1)}")
        return said

    @property
    def _by_git(self) -> list[str]:
        standing, said = self.standing or Standing(), []
        if standing.count:
            said.append(f"By git, not committed: {_files(standing.uncommitted, standing.count)}.")
        if standing.unpushed:
            said.append(f"By git, not pushed: {counted(standing.unpushed, 'commit')}.")
        return said

    @property
    def _checks(self) -> str:
        """Nothing is said of documents, or where a check may have run out of sight."""
        ledger = self.ledger
        runs = {run.step: run for run in (*ledger.latest.values(), *self._failing) if run.step >= ledger.edited}
        if not ledger.edited or not runs:
            return "No check was seen after the last edit." if ledger.edited > ledger.unseen else ""
        telling = sorted(runs.values(), key=lambda run: (not run.error, -run.step))[:MAX_CHECKS]
        said = [f"{code(run.command, 80)} {_result(run)}" for run in sorted(telling, key=lambda run: run.step)]
        return f"After the last edit, {', and '.join(said)}."


def _open(conversation: Conversation) -> list[Prompt]:
    """The requests since the last commit, with the one that led to it if its edits went on."""
    still: list[Prompt] = []
    for prompt in conversation.requests:
        settled = prompt.committed or (prompt.commits and not prompt.edited)
        still = [] if settled else [prompt] if prompt.commits else [*still, prompt]
    return [prompt for prompt in still if prompt.number >= conversation.scrapped_at]


def _result(run: Run) -> str:
    """A filter hides the exit code, so only counts can then show a pass."""
    if run.error:
        return f"failed with {quote(run.error, 100)}"
    return "showed no error" if "|" in run.command and not run.check else "passed"


def _files(paths: list[str], count: int) -> str:
    named = [plain(path) for path in paths[:MAX_FILES]]
    while len(named) > 1 and sum(map(len, named)) > FILES_CHARS:
        named.pop()
    return _some(named, count, ", ")


def _some(items: list[str], count: int, joint: str) -> str:
    return joint.join(items) + (f" and {count - len(items)} more" if count > len(items) else "")


def _ago(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"
