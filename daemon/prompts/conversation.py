"""The one reader of prompts: what each of the user's prompts was, and which of them is the task in hand.

A prompt is judged when it arrives. Whether it started a task is judged again from the work that followed it.
"""

from collections.abc import Container

from msgspec import Struct, field

from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.lazy import lazy
from context_graph.daemon.prompts.kinds import PromptKind
from context_graph.daemon.prompts.model import Model, Odds
from context_graph.daemon.prompts.outlines import gist, question_answered, steps_in_request, steps_of
from context_graph.daemon.prompts.surroundings import Surroundings, aftermath, meet, note_call, note_reply, repeats
from context_graph.daemon.prompts.wording import Features
from context_graph.daemon.shell.commits import commit_message
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.quoting import clip, ends, plain

TASK_CHARS, FOLLOW_UP_CHARS, ANSWER_CHARS = 600, 240, 160
MAX_PROMPTS, MAX_ANSWERS = 12, 3
BARE_CHARS = 60
RESENT_CHARS = 40
# The log-odds that each verdict takes.
TASK_ODDS = 0.0
WRONG_ODDS = -0.5
AGAIN_ODDS = 0.0
AGAIN_AFTER_REPORT_ODDS = -1.5
SURE_TASK_ODDS, SURE_FOLLOW_UP_ODDS = 2.5, -1.0
MAX_SURE_FOLLOW_UPS = 6  # With more, the work has probably moved on.
MAX_COMMITS, SUBJECT_CHARS = 2, 72
PASTE_LINES = 3
REPORT_WITHIN = 6  # Prompts.
FADING = 0.15  # What a prompt's claim to a place in the brief loses with each later prompt.
# A screen that is pasted again to ask for the next thing is no complaint.
_FAULT = lazy(r"(?i)error|fail|exception|traceback|panic|fatal|could not|cannot|unable|denied|not found")
# It can only mean what is already in hand.
_NAMES_NOTHING = lazy(r"(?i)(?:\w+ ){1,2}(?:the|this|that) (?:bug|issue|problem|error|rest)s?\W*")


class Prompt(Struct, omit_defaults=True):
    text: str
    number: int = 0
    kind: PromptKind = PromptKind.FOLLOW_UP
    odds: float = 0.0  # That it started a task.
    wrong: bool = False  # It reports a fault, as a task may too.
    bare: bool = False
    scraps: bool = False
    question: str = ""  # What the agent had asked, where the words need it.
    answers: list[str] = []  # What the user chose when the agent put questions in the work that followed.
    plan: str = ""  # The steps that came with it, or that the user then approved.
    approved: bool = False
    edited: bool = False  # Files were edited in the work that followed.
    elsewhere: bool = False  # The first of them was not among those that the session had edited before.
    committed: bool = False  # And have been committed.
    commits: list[str] = []  # The subjects of the latest commits that followed it. One that is not known is empty.

    @property
    def tells(self) -> bool:
        return not self.bare or bool(self.question or self.plan or self.answers)


class Pending(Struct, omit_defaults=True):
    """The evidence on the latest prompt, while the verdict may still change."""

    words: float = 0.0
    before: Features = {}
    otherwise: PromptKind = PromptKind.FOLLOW_UP  # What it is, if not a task.


class Conversation(Struct, omit_defaults=True):
    prompts: list[Prompt] = []  # Oldest first. The least telling are dropped.
    around: Surroundings = field(default_factory=Surroundings)
    pending: Pending | None = None
    last_words: str = ""  # The gist of the agent's message, if it has spoken since the latest prompt.
    scrapped_at: int = 0  # The number of the last prompt that called work off.
    committed_at: int = 0  # The session's calls at its last commit.

    @property
    def tasks(self) -> list[Prompt]:
        return [prompt for prompt in self.prompts if prompt.kind is PromptKind.TASK]

    @property
    def steering(self) -> list[Prompt]:
        """The prompts that say something, after the one that set the task in hand."""
        start = max((task.number for task in self.tasks), default=-1)
        return [prompt for prompt in self.prompts if prompt.number > start and prompt.tells]

    @property
    def requests(self) -> list[Prompt]:
        return [prompt for prompt in self.prompts if prompt.tells]

    @property
    def goal(self) -> Prompt | None:
        """The task in hand, if that is sure: it plainly began something, and all that was said since plainly did not.

        Whatever is asked after a commit may be the next piece of work, however it is worded.
        """
        tasks, since = self.tasks, self.steering
        if not tasks or (len(tasks) > 1 and tasks[-1].odds <= SURE_TASK_ODDS):
            return None
        said = [prompt for prompt in since if not prompt.bare]
        doubtful = (each.odds >= SURE_FOLLOW_UP_ODDS or each.scraps or each.elsewhere for each in said)
        if len(said) > MAX_SURE_FOLLOW_UPS or any(doubtful):
            return None
        return None if any(prompt.commits for prompt in [tasks[-1], *since][:-1]) else tasks[-1]

    def claim(self, prompt: Prompt) -> float:
        """How much is lost without this prompt: it may have been a task after all, or have steered the work."""
        if not prompt.tells:
            return float("-inf")
        steered = 0.5 * (prompt.edited or prompt.wrong) + 3 * (prompt.scraps or prompt.approved)
        return prompt.odds + steered - FADING * (self.around.prompts - prompt.number)


def hear(conversation: Conversation, model: Model, text: str, written: str = "") -> Prompt:
    """Take a prompt in. `text` is on one line and without its rules, and `written` is as the user laid it out."""
    settle(conversation, model)
    around, prompts, odds = conversation.around, conversation.prompts, model.read(text)
    resent = prompts.pop() if _is_resent(conversation, text) else None
    prompt = Prompt(ends(text, TASK_CHARS), around.prompts + 1, bare=is_bare(text, odds), scraps=odds.scraps > 0)
    prompt.question = question_answered(around.reply, text, around.asked)
    prompt.plan = steps_in_request(written)
    prompt.kind = _kind(conversation, odds, text, written)
    prompt.wrong = prompt.kind is not PromptKind.FOLLOW_UP
    before = meet(around, text)
    prompt.odds = model.starts_task(odds.task, before)
    if not prompt.bare and (not conversation.tasks or (resent and resent.kind is PromptKind.TASK)):
        prompt.kind, prompt.odds = PromptKind.TASK, resent.odds if resent else prompt.odds
    elif not prompt.bare and prompt.kind is not PromptKind.AGAIN and not _NAMES_NOTHING.fullmatch(text):
        conversation.pending = Pending(odds.task, before, prompt.kind)
        prompt.kind = PromptKind.TASK if prompt.odds > TASK_ODDS else prompt.kind
    conversation.last_words = ""
    if prompt.scraps:
        conversation.scrapped_at = prompt.number
    _make_room(conversation)
    prompts.append(prompt)
    return prompt


def is_bare(text: str, odds: Odds) -> bool:
    return len(text) <= BARE_CHARS and (odds.bare > 0 or not any(map(str.isalnum, text)))


def revise(conversation: Conversation, model: Model) -> None:
    """Judge the latest prompt by the work so far. With neither a call nor a reply, nothing more is known."""
    pending, around = conversation.pending, conversation.around
    if pending and (around.calls or around.reply):
        prompt = conversation.prompts[-1]
        prompt.odds = model.starts_task(pending.words, pending.before, aftermath(around))
        prompt.kind = PromptKind.TASK if prompt.odds > TASK_ODDS else pending.otherwise


def settle(conversation: Conversation, model: Model) -> None:
    revise(conversation, model)
    conversation.pending = None


def conclude(conversation: Conversation, model: Model, message: str) -> None:
    """Take in the end of a turn."""
    if message:
        note_reply(conversation.around, message)
        conversation.last_words = gist(message)
    settle(conversation, model)


def declare(conversation: Conversation, task: str) -> None:
    """The task is known outright, so that nothing said before it is in doubt."""
    conversation.prompts, conversation.pending, conversation.last_words = [], None, ""
    if task:
        meet(conversation.around, task)
        conversation.prompts.append(Prompt(ends(task, TASK_CHARS), conversation.around.prompts, PromptKind.TASK))


def follow(conversation: Conversation, call: Call, step: int, edited: Container[str]) -> None:
    """Take a call in. `edited` are the files that the session had edited before it."""
    done = call.outcome is Outcome.OK
    writes = {path for path in call.writes if not path.startswith("/")} if done else set()
    commits = done and Work.COMMIT in call.works
    known = sum(path in edited for path in writes)
    note_call(conversation.around, call, len(writes) - known, known, commits)
    if commits:
        conversation.committed_at = step
    if not conversation.prompts:
        return
    latest = conversation.prompts[-1]
    if writes:
        if not latest.edited:
            latest.elsewhere = not known and any(prompt.edited for prompt in conversation.prompts)
        latest.edited, latest.committed = True, False
    if commits:
        for prompt in conversation.prompts:
            prompt.committed = prompt.edited
        asked = (conversation.requests or [latest])[-1]
        subject = clip(plain(commit_message(call.command).partition("\n")[0]), SUBJECT_CHARS)
        asked.commits = [*asked.commits, subject][-MAX_COMMITS:]
    if done and call.note and call.kind is CallKind.PLAN:
        latest.plan, latest.approved = steps_of(call.note), True
    elif done and call.note and call.kind is CallKind.QUESTION:
        answers = [ends(plain(line), ANSWER_CHARS) for line in call.note.splitlines()]
        latest.answers = (latest.answers + answers)[-MAX_ANSWERS:]


def _kind(conversation: Conversation, odds: Odds, text: str, written: str) -> PromptKind:
    """What a prompt is, if it starts no task. Once a fault has been reported, less shows that it has come back."""
    recent = conversation.around.prompts - REPORT_WITHIN
    reported = any(prompt.wrong and prompt.number > recent for prompt in conversation.prompts)
    wrong = odds.wrong > WRONG_ODDS
    says_so = wrong and odds.again > (AGAIN_AFTER_REPORT_ODDS if reported else AGAIN_ODDS)
    tried = any(prompt.edited for prompt in conversation.prompts[-1:])
    pasted = wrong or (len(written.splitlines()) >= PASTE_LINES and bool(_FAULT.search(text)))
    if says_so or (tried and pasted and repeats(conversation.around, text)):
        return PromptKind.AGAIN
    return PromptKind.COMPLAINT if wrong else PromptKind.FOLLOW_UP


def _is_resent(conversation: Conversation, text: str) -> bool:
    """The user stopped the agent before it had done anything, and sent the prompt again, perhaps amended."""
    around, prompts = conversation.around, conversation.prompts
    untouched = bool(prompts) and not (around.calls > 1 or around.reply or prompts[-1].edited)
    return untouched and prompts[-1].text[:RESENT_CHARS] == text[:RESENT_CHARS]


def _make_room(conversation: Conversation) -> None:
    prompts, tasks = conversation.prompts, conversation.tasks[-2:]
    for prompt in prompts:
        if prompt.kind is not PromptKind.TASK or prompt is not tasks[-1]:
            prompt.text = clip(prompt.text, FOLLOW_UP_CHARS)
    if len(prompts) >= MAX_PROMPTS:
        start = tasks[0].number if tasks else 0
        spare = [prompt for prompt in prompts[:-2] if prompt not in tasks]
        prompts.remove(min(spare, key=lambda prompt: (prompt.number > start, conversation.claim(prompt))))
