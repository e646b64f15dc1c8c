"""Following a live transcript, for a client whose hooks leave calls out or do not say how they ended."""

from dataclasses import dataclass, field

from context_graph.daemon.clients.client import Client, Heading, Transcript
from context_graph.daemon.clients.fields import Json
from context_graph.daemon.clients.recordings import records_in
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.ingest.turns import lines_after

MAX_FILES, MAX_WAITING = 32, 500


@dataclass(slots=True)
class _Reading:
    transcript: Transcript
    since: float  # What ended before this was taken in by an earlier daemon, or is from before we came.
    read_to: int = 0
    attended: bool = False
    waiting: dict[str, Json] = field(default_factory=dict)  # Calls that ended after the event in hand, by id.


@dataclass(slots=True)
class Recorded:
    own: Json  # The payload, with what the transcript adds to it.
    missed: list[Json]  # The calls that ended before it, whether or not they fired a hook, and any rewind.
    attended: bool


class Recordings:
    def __init__(self) -> None:
        self._files: dict[str, _Reading] = {}  # The longest unheard first.

    def up_to(self, client: Client, heading: Heading, payload: Json, at: float, since: float) -> Recorded:
        path = heading.transcript_path
        reading = self._files.pop(path) if path in self._files else _Reading(client.transcript(), since)
        if heading.name != Occasion.END:
            self._files = {**dict(list(self._files.items())[1 - MAX_FILES :]), path: reading}
        lines, reading.read_to = lines_after(path, reading.read_to)
        for found in (each for record in records_in(lines) for each in reading.transcript.read(record)):
            reading.attended = found.get("attended") is True
            if found["hook_event_name"] == Occasion.CALL and client.hooks_omit and client.hooks_omit(found):
                reading.waiting[found["tool_use_id"]] = found
            elif found["hook_event_name"] == Occasion.PROMPT and found.get("rewinds") and not found.get("prompt"):
                reading.waiting[found["record_id"]] = found | {"tool_use_id": found["record_id"]}
        # The hook's own payload says whose call it is.
        whose: Json = {key: payload[key] for key in ("session_id", "agent_id", "transcript_path") if key in payload}
        own = reading.waiting.pop(heading.call, None) if heading.name == Occasion.CALL else None
        timed = [((call["ts_ms"] or 0) / 1000, call) for call in reading.waiting.values()]
        reading.waiting = {call["tool_use_id"]: call for ended, call in timed[:MAX_WAITING] if ended > at}
        missed = [
            {**call, **whose, "cwd": call["cwd"] or heading.cwd} for ended, call in timed if reading.since < ended <= at
        ]
        reading.since = 0
        return Recorded({**own, **whose, "cwd": heading.cwd} if own else payload, missed, reading.attended)
