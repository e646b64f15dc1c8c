"""What one session knows, kept up to date event by event so that a brief never has to read the log.

Every table is in order of last use, oldest first, and has a bound.
"""

from collections.abc import Sequence

import msgspec
from msgspec import Struct, field

from context_graph.daemon.bounded import latest, note
from context_graph.daemon.calls.commands import Command, Use, covers, parse
from context_graph.daemon.events.event import Call, Event, Failure, Outcome, Workspace
from context_graph.daemon.events.kinds import CallKind, Occasion
from context_graph.daemon.memory.graph import WEIGHTS, Relation, Trace
from context_graph.daemon.memory.setbacks import Setback, note_edits, note_failure, note_success
from context_graph.daemon.prompts.conversation import Conversation, conclude, declare, follow, hear, revise
from context_graph.daemon.prompts.kinds import PromptKind
from context_graph.daemon.prompts.model import shipped_model
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.quoting import clip, plain

MAX_LINE_CHARS = 200
MAX_PATH_CHARS = 240
MAX_TASKS = 20
MAX_EDITED = 30
MAX_READ = 30
MAX_COMMANDS = 40
MAX_UNCHECKED = 4
MAX_TRACES = 96
MAX_TRACES_BYTES = 14_000
MAX_DIGEST_BYTES = 32_000
CALL_BYTES, BULKY_BYTES = 1000, 4000  # What a call may add, and one with a failure, tasks or several files.
# How many calls younger a command counts as, for its use and for each time that it was repeated.
HEAD_START = {Use.LOOK: 0, Use.CHORE: 0, Use.RUN: 40, Use.CHECK: 150}
HEAD_START_PER_RUN = 30


class Runs(Struct, omit_defaults=True):
    """How one command has fared."""

    text: str = ""
    use: Use = Use.RUN
    step: int = 0
    times: int = 0
    works: bool = False  # It has passed, or has run its checks and counted them.
    error: str = ""  # Empty if its last run passed.
    instead: str = ""  # The command that then worked in its place.


class Digest(Struct, omit_defaults=True):
    session_id: str = ""
    step: int = 0  # Calls so far.
    rules: list[str] = []
    tasks: dict[str, str] = {}  # The open ones: id to subject.
    edited: dict[str, int] = {}  # Path to the step at which it was last touched.
    read: dict[str, int] = {}
    commands: dict[str, Runs] = {}
    setbacks: list[Setback] = []
    workspace: Workspace = field(default_factory=Workspace)
    traces: list[Trace] = []
    conversation: Conversation = field(default_factory=Conversation)
    heard: PromptKind = PromptKind.NONE  # What the latest prompt was.
    listed: dict[str, int] = {}  # For each open task, the number of the prompt after which the agent last listed it.
    room: int = 0  # The bytes that it can surely gain before it must be weighed again.

    @property
    def goal(self) -> str:
        """Empty unless it is sure."""
        return task.text if (task := self.conversation.goal) else ""

    @property
    def request(self) -> str:
        """The latest prompt that says something."""
        return next((prompt.text for prompt in reversed(self.conversation.prompts) if prompt.tells), "")

    def has_met(self, path: str) -> bool:
        return path in self.read or path in self.edited


def absorb(digest: Digest, event: Event, request: str = "", unchecked: Sequence[str] = ()) -> None:
    """`request` is the prompt without its rules. `unchecked` is what the ledger held before this call."""
    digest.session_id = event.session_id
    if event.prompt and not event.agent_id:
        _absorb_prompt(digest, plain(request), event.prompt)
    if event.call:
        _absorb_call(digest, event.call, event, list(unchecked[-MAX_UNCHECKED:]))
    if event.name in (Occasion.STOP, Occasion.COMPACTION) and not event.agent_id:
        _absorb_pause(digest, event)
    if event.workspace:
        stamps = digest.workspace.files | event.workspace.files
        in_flight = {path: stamp for path, stamp in stamps.items() if path in digest.edited}
        digest.workspace = Workspace(event.workspace.branch, in_flight)
    bulky = event.call and (event.call.failure or event.call.tasks or len(event.call.writes) > 1)
    digest.room -= BULKY_BYTES if bulky else CALL_BYTES
    if event.prompt or digest.room < 0:
        _shed(digest)


def set_goal(digest: Digest, text: str) -> None:
    declare(digest.conversation, plain(text))


def files_in_flight(digest: Digest) -> list[str]:
    """The files that the session has edited, the latest first."""
    return list(reversed(digest.edited))


def _absorb_prompt(digest: Digest, request: str, prompt: str) -> None:
    digest.heard = hear(digest.conversation, shipped_model(), request, prompt).kind if request else PromptKind.FOLLOW_UP


def _absorb_pause(digest: Digest, event: Event) -> None:
    conversation = digest.conversation
    in_doubt = conversation.pending is not None
    if event.name == Occasion.STOP:
        conclude(conversation, shipped_model(), event.message)
    else:
        revise(conversation, shipped_model())
    if in_doubt:
        digest.heard = conversation.prompts[-1].kind


def _absorb_call(digest: Digest, call: Call, event: Event, unchecked: list[str]) -> None:
    digest.step += 1
    if call.outcome is Outcome.REFUSED:
        return
    follow(digest.conversation, call, digest.step, digest.edited)
    if call.outcome is Outcome.OK or (call.outcome is Outcome.FAILED and call.command):
        # A command that failed lists only the files that it reached.
        written = _absorb_files(digest, call, event)
        if written and unchecked and written[0] not in unchecked:
            first, second = sorted((unchecked[-1], written[0]))
            _trace(digest, Trace(Relation.EDITED_WITH, first, second), event.at)
        unchecked = latest(unchecked, written, MAX_UNCHECKED)
    if call.outcome is Outcome.OK and not (event.agent_id and call.replaces_tasks):  # A subagent's list is its own.
        _absorb_tasks(digest, call)
    if call.command and call.outcome is not Outcome.REJECTED:
        command = parse(call.command, event.project)
        if call.check and command.use is not Use.SCRIPT:
            command = command._replace(use=Use.CHECK)
    else:
        summary = (call.summary or call.tool)[:MAX_LINE_CHARS]
        command = Command(summary, summary, Use.SCRIPT)
    if command.use is not Use.SCRIPT:
        _count_run(digest, command, call)
    if call.failure:
        _absorb_failure(digest, command, call, call.failure, event.at)
    elif call.outcome is Outcome.OK:
        _absorb_success(digest, command, unchecked, event.at)


def _absorb_files(digest: Digest, call: Call, event: Event) -> list[str]:
    """Returns the files of the project that the call wrote."""
    for path in call.reads[:MAX_READ]:
        if path in digest.edited:
            note(digest.edited, path, digest.step, MAX_EDITED)
        elif len(path) > MAX_PATH_CHARS:
            continue
        elif not (event.agent_id and len(digest.read) >= MAX_READ):
            note(digest.read, path, digest.step, MAX_READ)  # A subagent's survey pushes nothing out.
    writes = [path for path in call.writes[:MAX_EDITED] if len(path) <= MAX_PATH_CHARS]
    for path in writes:
        digest.read.pop(path, None)
        digest.workspace.files.pop(path, None)  # The agent's own edit must not read as staleness.
        note(digest.edited, path, digest.step, MAX_EDITED)
    own = [path for path in writes if not path.startswith("/")]  # Scratch files elsewhere mend nothing.
    if own:
        note_edits(digest.setbacks, own, call)
    return own


def _absorb_tasks(digest: Digest, call: Call) -> None:
    if call.replaces_tasks:
        digest.tasks = {}
    for task in call.tasks:
        if not task.open:
            digest.tasks.pop(task.id, None)
        elif task.subject and (task.id in digest.tasks or len(digest.tasks) < MAX_TASKS):
            digest.tasks[task.id] = clip(task.subject, MAX_LINE_CHARS)
    if call.tasks:
        listed = digest.listed | {task.id: digest.conversation.around.prompts for task in call.tasks}
        digest.listed = {key: number for key, number in listed.items() if key in digest.tasks}


def _count_run(digest: Digest, command: Command, call: Call) -> None:
    runs = digest.commands.pop(command.key, None) or Runs()
    runs.text, runs.use, runs.step = command.text, command.use, digest.step
    runs.times += 1
    runs.works = runs.works or call.outcome is Outcome.OK or bool(call.check and call.check.passed)
    if call.outcome is not Outcome.PENDING:
        runs.error = clip(call.failure.line or "failed", MAX_LINE_CHARS // 2) if call.failure else ""
    if len(digest.commands) >= MAX_COMMANDS:
        del digest.commands[min(digest.commands, key=lambda key: worth(digest.commands[key]))]
    digest.commands[command.key] = runs


def worth(runs: Runs) -> int:
    """Ranks commands by their last use. A long one costs more room, and is less likely to be run again."""
    return runs.step + HEAD_START[runs.use] + HEAD_START_PER_RUN * min(runs.times - 1, 4) - 2 * len(runs.text)


def _absorb_failure(digest: Digest, command: Command, call: Call, failure: Failure, at: float) -> None:
    failure = Failure(failure.signature, clip(failure.line, MAX_LINE_CHARS))
    local = not call.command and call.kind not in (CallKind.EXTENSION, CallKind.OWN)
    minor = local or command.use is Use.LOOK or call.outcome is Outcome.REJECTED
    counted = bool(call.check and call.check.passed)
    note_failure(digest.setbacks, Setback(failure, command.key, command.text, digest.step, 1, minor, counted))
    if command.use >= Use.RUN or (command.use is Use.CHORE and Work.INSTALL in call.works):
        _trace(digest, Trace(Relation.FAILED_IN, failure.signature, command.key, failure.line), at)


def _absorb_success(digest: Digest, command: Command, unchecked: list[str], at: float) -> None:
    dodged = any(setback.dodged and not setback.cleared for setback in digest.setbacks)
    for trace in note_success(digest.setbacks, command, digest.step):
        _trace(digest, trace, at)
    for setback in digest.setbacks:
        if setback.cleared and (runs := digest.commands.get(setback.key)) and runs.error:
            runs.instead = setback.instead
            if not setback.instead and covers(command.key, setback.key):
                runs.error, runs.works = "", True
            elif setback.dodged and not runs.works and runs.step == setback.step:
                del digest.commands[setback.key]  # It is no dead end, and its error may spell out the way round.
    if command.use >= Use.RUN:
        _trace(digest, Trace(Relation.WORKS, command.key), at)
    if command.use is Use.CHECK and not dodged:
        for path in unchecked:
            _trace(digest, Trace(Relation.CHECKED_BY, path, command.key), at)


def _trace(digest: Digest, new: Trace, at: float) -> None:
    for trace in digest.traces:
        if trace.source == new.source and trace.target == new.target and trace.relation is new.relation:
            trace.times += 1
            trace.at = max(trace.at, at)
            return
    new.at = at
    digest.traces.append(new)
    if len(digest.traces) > MAX_TRACES:
        _drop_weakest_trace(digest)


def _drop_weakest_trace(digest: Digest) -> None:
    digest.traces.remove(min(digest.traces, key=lambda trace: WEIGHTS[trace.relation] * trace.times))


def _shed(digest: Digest) -> None:
    """The bounds on counts suit ordinary lengths. Where everything is long, the heaviest table gives way."""
    while (room := MAX_DIGEST_BYTES - _weight(digest)) < 0:
        tables = (digest.commands, digest.read, digest.edited, digest.tasks, digest.workspace.files)
        heaviest = max((*tables, digest.setbacks), key=_weight)
        if _weight(digest.traces) > MAX_TRACES_BYTES:
            _drop_weakest_trace(digest)
        elif isinstance(heaviest, dict) and heaviest:
            del heaviest[next(iter(heaviest))]
        elif isinstance(heaviest, list) and heaviest:
            del heaviest[0]
        else:
            break
    digest.room = room


def _weight(value: object) -> int:
    return len(msgspec.msgpack.encode(value))
