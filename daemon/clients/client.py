"""What the daemon needs of a client. Each client's package fills in one `Client`, and `known.py` lists them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from context_graph.daemon.events.kinds import Occasion

if TYPE_CHECKING:  # `cgctl status` reads the tables of hooks, and these would double its time.
    from context_graph.daemon.clients.archive import Archived, Held
    from context_graph.daemon.clients.fields import Json
    from context_graph.daemon.events.event import Event
    from context_graph.daemon.events.proposal import Proposal
    from context_graph.daemon.secrets.redactor import Redactor


@dataclass(frozen=True)
class Hook:
    """One event of the client's that we take."""

    arguments: str  # Of `context-graph-cli`.
    timeout: int  # Seconds. The hooks keep far shorter budgets of their own.
    matcher: str = ""
    recent: bool = False  # An old client that meets an event it does not know drops every hook in the file.
    occasion: Occasion | None = None
    plain: bool = False  # Plain stdout reaches the model.


ALL_TURNS = "*"  # For `Heading.rewinds`.


class Heading(NamedTuple):
    """What it takes to find a payload's session and project, before its events can be read."""

    name: str  # As `Event.name`.
    session_id: str
    cwd: str = ""
    source: str = ""
    transcript_path: str = ""
    turn: str = ""  # The id of the prompt that opened this turn.
    rewinds: str = ""  # The first of the turns that the user took back before this prompt.
    automatic: bool = False  # The client itself marks this prompt as not typed.
    prompt_digest: int = 0  # To be found in `Event.scheduled`.
    idle: float | None = None  # For a fork, the seconds since its parent last answered.
    agent_id: str = ""
    call: str = ""  # The id of the call, for a client with `hooks_omit`.


class Answer(NamedTuple):
    context: str = ""  # For the model. With `stops` or `extends` it is the reason.
    notice: str = ""  # For the human.
    stops: bool = False  # The proposed call must not run.
    extends: bool = False  # The turn must go on.


class Launch(NamedTuple):
    """How the client's process was started."""

    arguments: Sequence[str]
    variable: Callable[[str], str | None]  # Of its environment.


ReadFile = Callable[[str], bytes]  # Empty for a file that is not there.


@dataclass(frozen=True)
class Places:
    """Where the client keeps instructions and hooks. A name that ends in a slash is a folder of Markdown files."""

    user_folder: Callable[[str], str]  # From the path of a transcript, which may be empty.
    # In that folder, and in each folder of a project: every name, with its rivals, beside which it is not read.
    user_instructions: Mapping[str, tuple[str, ...]]
    instructions: Mapping[str, tuple[str, ...]]
    reads_above: bool  # Those of the folders above the project too.
    user_settings: tuple[str, ...]
    settings: tuple[str, ...]
    hooks_off: str  # A regular expression for the setting that stops all hooks.
    # From the user's folder and the project: these places as the client's settings make them.
    configured: Callable[[ReadFile, str, str], Places] | None = None
    managed: tuple[str, ...] = ()  # The whole paths of the organisation's instructions.
    excluded: tuple[str, ...] = ()  # Globs for the whole paths of files that are not loaded.
    personal: tuple[str, ...] = ()  # Names in a project that are meant to stay out of its commits.
    top_rivals_count: bool = False  # A rival at the top of the project, or above it, counts in every folder.
    # From the launch, the user's folder and the project: other folders whose instructions hold, and which those are.
    added_folders: Callable[[Launch, ReadFile, str, str], list[str]] | None = None
    added_instructions: tuple[str, ...] = ()


class Transcript(Protocol):
    """Turns the records of one transcript into the payloads that the client's hooks would have had."""

    def read(self, record: Json) -> Iterator[Json]: ...

    def end(self) -> Iterator[Json]: ...


class Hearing(NamedTuple):
    """What is known round a live payload."""

    pid: int  # The client's, or 0.
    session: Literal["unknown", "open", "ended"]
    lines_after: Callable[[str, int], tuple[list[bytes], int]]  # From a path and an offset: new lines, and their end.


class Follower(Protocol):
    """Supplies what a client's hooks leave out, from its earlier hooks, its process and its transcript."""

    def payloads(self, payload: Json, hearing: Hearing) -> list[Json]:
        """Those of events that fired no hook, and last this one made whole. `attended` says that a person is there."""


@dataclass(frozen=True)
class Client:
    name: str  # As in `Event.client`, a hook's `--from` and a recorded payload's `client`.
    title: str
    hooks: Mapping[str, Hook]
    places: Places

    heading: Callable[[Json], Heading]
    # From a payload, its time, its project, the redactor, the ids of the calls that are already counted, and whether
    # its calls will be scored.
    events: Callable[[Json, float, str, Redactor, Container[str], bool], list[Event]]
    # From a payload and its project: the call that it asks leave for, or reports.
    proposal: Callable[[Json, str], Proposal | None]
    # What a hook prints, from the event's name.
    reply: Callable[[str, Answer], str]
    is_record: Callable[[Json], bool]  # Whether a line of a file is from one of its transcripts.
    transcript: Callable[[], Transcript]
    may_be_prompt: Callable[[bytes], bool]  # Spares decoding most lines of a live transcript.
    calls_run: Callable[[Iterable[Json]], set[str]]  # The ids of those calls in these records that fire a hook.
    subagent_file: Callable[[str, str], str]  # From a transcript's path and an agent's id, which may be a `*`.
    archive_folder: Callable[[], Path]
    archived: Callable[[], Iterator[Archived]]
    # From a transcript and a project's folder: whether the archive's layout says that it is of that project.
    is_filed_under: Callable[[Archived, str], bool] = lambda _session, _folder: False
    # If it keeps sessions in a database: those that a path means, which is a folder's, a database's or a `Held.path`.
    held_at: Callable[[Path], list[Held]] = lambda _: []
    is_attended: Callable[[Json], bool] = lambda _: False  # Whether a live payload says that a person is there.
    is_payload: Callable[[Json], bool] = lambda _: False  # Whether a recorded payload that names no client is its.
    # If its hooks leave calls out or cut them short: whether the transcript is the better account of this one.
    hooks_omit: Callable[[Json], bool] | None = None
    follower: Callable[[], Follower] | None = None  # One serves all of the client's live sessions.
    # From a payload that reports several calls and the id of one: that call as a payload of its own.
    entry: Callable[[Json, str], Json] = lambda payload, _: payload
    # From the `_meta` of an MCP call: the id of the session that makes it, if this client has put one there.
    calling_session: Callable[[Json], str] = lambda _: ""
    # The rest are from a transcript's path. The session's other files, where `subagent_file` cannot name them:
    later_files: Callable[[str], list[str]] = lambda _: []
    # If a rewind ends a session and resumes it: the first turn that was taken back before this transcript began.
    undone_turn: Callable[[str], str] | None = None
    forked_from: Callable[[str], str] = lambda _: ""  # The id of the session that this one is a fork of.
    # If only one process at a time can have a session open: whether one has. None if there is no telling.
    is_held: Callable[[str], bool | None] = lambda _: None


def complete(payload: Json, session_id: str, name: str) -> bool:
    """Every client gives these two under the same keys, and a person who runs a hook by hand may leave them out.

    Says whether the payload now has a session.
    """
    payload["session_id"] = payload.get("session_id") or session_id
    payload.setdefault("hook_event_name", name)
    return bool(payload["session_id"])
