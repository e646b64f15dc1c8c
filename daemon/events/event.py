"""The event: all that the rest of the daemon knows of a hook payload.

An event is small, redacted and self-contained. It is what the store logs, so replaying a log gives the same
numbers as the live session did.
"""

from enum import StrEnum

from msgspec import Struct, field

from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.secrets.known import Fingerprint
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.terms import Terms


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "failed"  # It ran and failed, by its exit code or by its output.
    REJECTED = "rejected"  # The client would not run it: bad input, or an edit that does not match.
    REFUSED = "refused"  # The user interrupted or denied it. Not the agent's fault.
    PENDING = "pending"  # It started or polled something that is still running.


class Failure(Struct, frozen=True, omit_defaults=True):
    signature: str  # Equal for the same failure, whatever its times, pids, addresses and temporary paths.
    line: str  # The most telling part of the output, on one line.


class Check(Struct, frozen=True, omit_defaults=True):
    """The counts that a test runner, compiler or linter printed."""

    passed: int = 0
    failed: int = 0


class Fault(Struct, frozen=True, omit_defaults=True):
    """One test that failed, or one error in a file."""

    line: str  # Without times and positions, so it is equal in every run.
    path: str = ""  # As the output gave it.
    test: bool = False


class Sought(StrEnum):
    SCRIPT = "script"
    SKILL = "skill"
    FILE = "file"
    PROGRAM = "program"


class Missing(Struct, frozen=True, omit_defaults=True):
    """What a call asked for, and was told does not exist."""

    sought: Sought
    what: str  # Its name or path.
    command: str = ""  # For a script, the command up to its name, with any options of the runner,
    folder: str = ""  # and where that ran.


class Task(Struct, frozen=True, omit_defaults=True):
    """A change to the agent's task list. An empty subject leaves the known one."""

    id: str
    subject: str = ""
    open: bool = True


class Change(Struct, frozen=True, array_like=True):
    """One edit, as digests of the text that went and the text that came. Zero is unknown, as in a git restore."""

    path: str
    before: int = 0
    after: int = 0
    whole: bool = False  # The digests are of the whole file.


class Fate(StrEnum):
    REMOVED = "removed"
    RESTORED = "restored"  # To what git holds of it.
    SAVED = "saved"  # Git may have staged, committed or stashed changes. It has no path.
    REVERTED = "reverted"  # These two have the subject of a commit for a path.
    REAPPLIED = "reapplied"


class Loss(Struct, frozen=True, array_like=True):
    """What a call does to the edits and commits made before it, if it goes well."""

    path: str  # A folder ends in a slash.
    fate: Fate


class Call(Struct, omit_defaults=True):
    """One tool call with its result. Paths are relative to the project where they lie inside it."""

    tool: str
    tool_use_id: str = ""
    summary: str = ""  # The call on one short line: `pytest -q`, `Edit src/a.py`.
    command: str = ""  # For Bash, the command as written.
    outcome: Outcome = Outcome.OK
    failure: Failure | None = None  # Set for FAILED and REJECTED.
    check: Check | None = None
    reads: list[str] = []
    writes: list[str] = []
    tasks: list[Task] = []
    replaces_tasks: bool = False  # `tasks` is the whole list, as TodoWrite sends it.
    input_terms: Terms = field(default_factory=Terms)
    result_terms: Terms = field(default_factory=Terms)
    input_digest: int = 0  # Equal for the same request, whatever its description or timeout.
    intent_digest: int = 0  # Of that description.
    result_digest: int = 0  # Equal for the same answer.
    excerpt: str = ""  # A short line of the answer, for evidence.
    changes: list[Change] = []  # The edits whose text is known.
    polls: bool = False  # It sleeps, or asks after a job.
    runs: bool = False  # It runs a program, beyond looking at files and writing them.
    hides_exit_code: bool = False  # Its exit code may not be that program's, as after a pipe.
    reports_success: bool = False  # Its output ends by saying that all is well.
    changes_workspace: bool = False  # It changes the workspace without naming a file, as a commit or an install does.
    answers_by_exit_code: bool = (
        False  # It ends in a search or a test, for which a silent exit code of 1 only means "no".
    )
    changes_revision: bool = False  # It checks out another revision.
    presses_key: bool = False  # It presses a key or scrolls, which takes many like calls to get anywhere.
    kind: CallKind = CallKind.OTHER
    verifies: bool = False  # It runs tests, a linter or a compiler, whether or not they printed counts.
    note: str = ""  # The text of a plan, or the questions put to the user with their answers.
    tests_off: list[str] = []  # The tests that it skips or removes, each as `path::name`.
    tests_on: list[str] = []  # And those that it adds or brings back.
    likeness: int = 0  # Equal for answers that differ only in times, ids or order. Zero where none is taken.
    works: list[Work] = []  # The kinds of work that a command did.
    blamed: list[Work] = []  # Of a command that failed: one of these works is sure to be the cause.
    ran_no_test: bool = False  # A test runner's whole output says that it ran none.
    changes_unnamed_files: bool = False  # It may have changed the branch, or files that it does not name.
    rereads: bool = False  # It only reads files that its session has lately read or edited. Search leaves it out.
    folder: str = ""  # Where a command with no `cd` ran, if that was below the project's root.
    diff: str = ""  # The lines that a small edit changed. It is kept only where the edit may be a remedy.
    printed: int = 0  # The characters of a command's output that the model was given.
    faults: list[Fault] = []  # The first few that a check's output names.
    missing: Missing | None = None
    seconds: float = 0  # How long a command ran, by the client's own measure. Zero if it gave none.
    waited: float = 0  # Else the time from request to result, which may hold a wait for the user's permission.
    stated: float | None = None  # With neither, the seconds that a check's own output gives.
    losses: list[Loss] = []


class Standing(Struct, omit_defaults=True):
    """What git says is not yet committed or pushed."""

    uncommitted: list[str] = []  # The first few paths.
    count: int = 0  # Of all such paths.
    unpushed: int = 0  # Commits of the branch that are on no remote, if there is any remote.


class Workspace(Struct, omit_defaults=True):
    """Facts from disk, which the service attaches. Replay has none."""

    branch: str = ""
    files: dict[str, str] = {}  # Path to a stamp that changes with the file; "" for a file that is gone.
    standing: Standing | None = None  # Only at a session's start, and if git answered in time.


class Event(Struct, omit_defaults=True):
    name: str  # An Occasion, or the client's own name for an event that we do not take.
    session_id: str
    at: float  # Seconds since the epoch.
    agent_id: str = ""  # Empty for the main agent.
    project: str = ""
    transcript_path: str = ""
    source: str = ""  # SessionStart's source, SessionEnd's reason or PreCompact's trigger.
    # The user's words, or a subagent's own prompt. Empty for a notification that arrived as a prompt.
    prompt: str = ""
    prompt_terms: Terms = field(default_factory=Terms)
    call: Call | None = None
    batch: list[str] = []  # At the end of a batch, the ids of all the calls that the model made in one message.
    workspace: Workspace | None = None
    client: str = ""  # Its name in `CLIENTS`. Ingest sets it.
    pasted: list[tuple[int, int]] = []  # The spans of `prompt` that the user pasted rather than wrote.
    message: str = ""  # At the end of a turn, the agent's last message.
    extended: bool = False  # At the end of a turn, a hook has already extended it.
    attended: bool = False  # A person is known to be at the terminal.
    scheduled: list[int] = []  # Digests of prompts that the client will send later, on the agent's orders.
    secrets: list[Fingerprint] = []  # Of those that were first met in this payload.
    names: list[int] = []  # Digests of the identifiers and paths first met in it that could be taken for secrets.
    long_message: str = ""  # For search, a last message of which `message` has only the ends.
