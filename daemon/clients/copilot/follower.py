"""What Copilot's hooks leave out of a live session.

They seldom name the transcript. Only that has the agent's last message, the end of a compaction, and the output that
the client fetches when a job ends. A subagent's hooks name only the agent above it. The hooks of the start and of the
first prompt run at once, in either order.
"""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from context_graph.daemon.bounded import note
from context_graph.daemon.clients.client import Heading, Hearing
from context_graph.daemon.clients.copilot.launch import launch_of
from context_graph.daemon.clients.copilot.payloads import heading_of, time_of
from context_graph.daemon.clients.copilot.places import SESSIONS, TRANSCRIPT
from context_graph.daemon.clients.copilot.results import running_shell
from context_graph.daemon.clients.copilot.transcripts import CopilotTranscript
from context_graph.daemon.clients.decoding import decode_payload
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import Json, text_at
from context_graph.daemon.events.kinds import AFTER_CALLS, Occasion

MAX_SESSIONS, MAX_AGENTS, MAX_RECORDED = 64, 512, 32
REPEATED_START = "SessionStartRepeated"  # No occasion, so nothing follows from it.
_WANTED = (Occasion.START, Occasion.STOP)


@dataclass(slots=True)
class _Session:
    path: str  # Of its transcript.
    pid: int
    attended: bool
    heard: int = 0  # The time of the main agent's latest prompt or call, in milliseconds.
    started_early: bool = False  # Its start was taken with the prompt, and that hook is yet to come.
    compacting: int = 0  # Since when.
    first_job: int = 0  # When a command first went on in the background.
    read_to: int = 0
    transcript: CopilotTranscript = field(default_factory=CopilotTranscript)
    recorded: deque[Json] = field(default_factory=lambda: deque(maxlen=MAX_RECORDED))

    def is_over_by(self, heading: Heading, pid: int) -> bool:
        """Not by its end: a headless run ends after each turn, and goes on when a job finishes."""
        if heading.name == Occasion.START:
            return not self.started_early
        return heading.name == Occasion.PROMPT and pid != self.pid

    def catch_up(self, hearing: Hearing) -> None:
        lines, self.read_to = hearing.lines_after(self.path, self.read_to)
        for line in lines:
            with suppress(PayloadError):
                found = (each for each in self.transcript.read(decode_payload(line)) if not each["agent_id"])
                self.recorded += (each for each in found if each["hook_event_name"] in _WANTED or each.get("unhooked"))

    def take(self, name: str, since: int, until: int) -> list[Json]:
        """The recorded events of this name between the two times, each once. There are none if `since` is 0."""
        due = [each for each in self.recorded if each["hook_event_name"] == name and each["ts_ms"] <= until]
        for each in due:
            self.recorded.remove(each)
        return [each for each in due if 0 < since <= each["ts_ms"]]


class CopilotFollower:
    def __init__(self) -> None:
        self._sessions: dict[str, _Session] = {}
        self._owners: dict[str, str] = {}  # The session of each subagent.
        self._cleared = 0  # The terminal whose session was the last to end. If it starts another, that was `/clear`.

    def payloads(self, payload: Json, hearing: Hearing) -> list[Json]:
        heading = heading_of(payload)
        name = self._owners.get(heading.session_id, heading.session_id)
        session = self._session(name, heading, hearing.pid)
        payload = payload | {"transcript_path": session.path, "attended": session.attended}
        if heading.agent_id:
            note(self._owners, heading.agent_id, name, MAX_AGENTS)
            return [payload | {"parent_agent_id": name}]
        early, session.started_early = session.started_early, False
        if heading.name == Occasion.START:
            return [payload | {"hook_event_name": REPEATED_START} if early else self._start(payload, hearing)]
        if heading.name == Occasion.COMPACTION:
            session.compacting = time_of(payload)
        elif heading.name == Occasion.STOP:
            session.catch_up(hearing)
            return [*_job_results(session, payload), payload | _last_words(session, time_of(payload))]
        elif heading.name == Occasion.END:
            self._cleared = hearing.pid if session.attended else 0
        elif heading.name == Occasion.PROMPT or heading.name in AFTER_CALLS:
            return self._work(session, payload, heading, hearing)
        return [payload]

    def _session(self, name: str, heading: Heading, pid: int) -> _Session:
        session = self._sessions.get(name)
        if session is None or session.is_over_by(heading, pid):
            folder, attended = launch_of(pid)
            session = _Session(f"{folder}/{SESSIONS}/{name.replace('/', '')}/{TRANSCRIPT}", pid, attended)
            session.transcript.join(name)
        session.path = heading.transcript_path or session.path
        if heading.name != Occasion.PROPOSAL:  # The pid of that hook is a shell's, which tells nothing of the terminal.
            note(self._sessions, name, session, MAX_SESSIONS)
        return session

    def _start(self, payload: Json, hearing: Hearing) -> Json:
        follows_another = payload.get("source") == "new" and hearing.pid == self._cleared != 0
        self._cleared = 0 if hearing.pid == self._cleared else self._cleared
        return payload | {"source": "clear"} if follows_another else payload

    def _work(self, session: _Session, payload: Json, heading: Heading, hearing: Hearing) -> list[Json]:
        """A prompt or a call, whose reply can carry the brief of a start that fired no hook in time."""
        is_first, session.heard = not session.heard, time_of(payload)
        start: Json = {key: payload.get(key) for key in ("session_id", "cwd", "transcript_path", "attended")}
        start["hook_event_name"] = Occasion.START.value
        if heading.name == Occasion.PROMPT:
            payload["prompt_id"] = str(session.heard)
            if is_first and hearing.session != "open":
                session.started_early = True
                source = "new" if hearing.session == "unknown" else "resume"
                return [self._start(start | {"source": source}, hearing), payload]
        if session.compacting or session.first_job:
            session.catch_up(hearing)
        earlier = _job_results(session, payload)
        if session.take(Occasion.START, session.compacting, session.heard):
            session.compacting = 0
            earlier.append(start | {"source": "compact"})
        if not session.first_job and running_shell(text_at(payload.get("tool_result"), "text_result_for_llm")):
            session.first_job = session.heard
        return [*earlier, payload]


def _last_words(session: _Session, now: int) -> Json:
    """Nothing if the transcript is not yet written that far, since those of an earlier turn would mislead."""
    stops = session.take(Occasion.STOP, session.heard, now)
    return {key: stops[-1][key] for key in ("last_assistant_message", "source")} if stops else {}


def _job_results(session: _Session, payload: Json) -> list[Json]:
    whose = {"transcript_path": session.path, "attended": session.attended, "cwd": payload.get("cwd")}
    return [call | whose for call in session.take(Occasion.CALL, session.first_job, time_of(payload))]
