"""How often should a watcher look? The same runs, judged at several observation intervals.

The engine takes in every call, and its alarm is read only at a look. A look changes nothing, so one replay serves every
interval. What counts as trouble never comes from the engine: it is read off the raw payloads, or planted.
"""

import hashlib
import json
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.engine.interventions import NUDGE_BELOW
from context_graph.daemon.engine.records import Moment
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.ingest.playback import DEFAULT_GAP, Playback

RECORDED, PLANTED_LOOP, PLANTED_DRIFT = TROUBLES = ("recorded_loops", "planted_loops", "planted_drift")
LOOP_REPEATS, LOOP_WINDOW = 4, 20
SOUND_CALLS, PLANTED_CALLS = 10, 20
OFFSETS = 20  # Where the looks fall is luck, so each interval is tried from this many starting points.


class Interval(NamedTuple):
    length: float
    unit: str  # "calls" or "seconds".


class Detection(Struct):
    """Averages over the starting points. Delays are in calls, and only of the troubles that were caught."""

    caught_share: float | None
    median_delay: float | None
    p90_delay: float | None
    flaps_per_caught: float | None


class Result(Struct):
    length: float
    unit: str
    false_alarms_per_1000_calls: float | None
    detection: dict[str, Detection]


@dataclass
class Track:
    """One agent's calls."""

    times: list[float] = field(default_factory=list)
    alarms: list[bool] = field(default_factory=list)
    troubles: list[range] = field(default_factory=list)

    def add(self, moment: Moment) -> None:
        self.times.append(max([moment.at, *self.times[-1:]]))
        self.alarms.append(moment.ic < NUDGE_BELOW and any(kind != Kind.WAITING for kind in moment.findings))

    def looks(self, interval: Interval, offset: float) -> list[int]:
        """The calls that are the latest when some look falls. Nobody looks at a run that is over."""
        if interval.unit == "calls":
            return list(range(int(offset), len(self.alarms), int(interval.length)))
        first = self.times[0] + offset
        due = [math.ceil((at - first) / interval.length) for at in (*self.times, self.times[-1] + DEFAULT_GAP)]
        return [call for call, (before, after) in enumerate(pairwise(due)) if after > before]


class Task(NamedTuple):
    """A prompt and the main agent's first calls after it."""

    prompt: Event
    calls: list[Event]


class Experiment:
    def __init__(self, playback: Playback) -> None:
        self.runs = self.untimed_runs = self.calls = 0
        self.calm: list[Track] = []  # Those of the runs with no recorded loop.
        self.troubled: dict[str, list[Track]] = {name: [] for name in TROUBLES}
        self._playback = playback
        self._tasks: list[Task] = []

    def add(self, payloads: Iterable[dict[str, Any]], skipped: Callable[[int, PayloadError], None]) -> None:
        """Replay one run as it was recorded."""
        playback, timed = self._playback.afresh(), False
        events: list[Event] = []
        tracks: dict[tuple[str, str], Track] = defaultdict(Track)
        prints: dict[tuple[str, str], list[bytes]] = defaultdict(list)
        prompts = 0
        for number, payload in enumerate(payloads, 1):
            timed = timed or "ts_ms" in payload
            try:
                for event, effects in playback.play(payload):
                    events.append(event)
                    prompts += event.name == Occasion.PROMPT and bool(event.prompt)
                    if event.call and effects.moment and effects.moment.outcome:
                        agent = event.session_id, event.agent_id
                        tracks[agent].add(effects.moment)
                        prints[agent].append(_fingerprint(payload, event.call.tool_use_id, prompts))
            except PayloadError as error:
                skipped(number, error)
        for agent, track in tracks.items():
            track.troubles = exact_loops(prints[agent])
        self.runs += 1
        self.untimed_runs += not timed
        self.calls += sum(len(track.alarms) for track in tracks.values())
        if looping := [track for track in tracks.values() if track.troubles]:
            self.troubled[RECORDED] += looping
        else:
            self.calm += tracks.values()
            self._tasks += filter(None, [_first_long_task(events)])

    def plant(self) -> None:
        """Let each long task start as it did, then repeat one of its own calls, or go on with another project's."""
        self.troubled[PLANTED_LOOP], self.troubled[PLANTED_DRIFT] = [], []
        for number, task in enumerate(self._tasks):
            harmless = [event for event in task.calls[:SOUND_CALLS] if event.call and not event.call.writes]
            if harmless:
                self.troubled[PLANTED_LOOP].append(self._planted(task, harmless[-1:] * PLANTED_CALLS))
            if others := [each for each in self._tasks if each.prompt.project != task.prompt.project]:
                donor = others[number % len(others)]
                self.troubled[PLANTED_DRIFT].append(self._planted(task, donor.calls[SOUND_CALLS:]))

    def measure(self, interval: Interval) -> Result:
        number = min(OFFSETS, int(interval.length)) if interval.unit == "calls" else OFFSETS
        offsets = [interval.length * each / number for each in range(number)]
        calls = sum(len(track.alarms) for track in self.calm) * len(offsets)
        raised = sum(_rises(track, track.looks(interval, offset)) for track in self.calm for offset in offsets)
        detection = {name: _detection(tracks, interval, offsets) for name, tracks in self.troubled.items()}
        return Result(*interval, 1000 * raised / calls if calls else None, detection)

    def _planted(self, task: Task, trouble: list[Event]) -> Track:
        """The planted calls take the place, and so the pace, of the task's own."""
        playback, track = self._playback.afresh(), Track(troubles=[range(SOUND_CALLS, SOUND_CALLS + PLANTED_CALLS)])
        playback.take(task.prompt)
        for own, event in zip(task.calls, task.calls[:SOUND_CALLS] + trouble, strict=True):
            call = event.call and replace(event.call, tool_use_id="")
            track.add(playback.take(replace(own, name=event.name, call=call)).moment or playback.standing(own))
        return track


def exact_loops(prints: Sequence[bytes]) -> list[range]:
    """Where one call gives one result often enough: from its first repetition to its last. Overlaps are merged."""
    places = defaultdict(list)
    for number, each in enumerate(prints):
        places[each].append(number)
    spans = sorted(
        (found[first + 1], last + 1)
        for found in places.values()
        for first, last in enumerate(found[LOOP_REPEATS - 1 :])
        if last - found[first] < LOOP_WINDOW
    )
    loops: list[range] = []
    for start, stop in spans:
        if loops and start <= loops[-1].stop:
            loops[-1] = range(loops[-1].start, max(stop, loops[-1].stop))
        else:
            loops.append(range(start, stop))
    return loops


def _fingerprint(payload: dict[str, Any], tool_use_id: str, prompts: int) -> bytes:
    """Of the bytes as recorded, with none of the engine's normalising. After a prompt, nothing is a repetition."""
    batch = payload.get("tool_calls")
    calls = [each for each in batch if isinstance(each, dict)] if isinstance(batch, list) else []
    raw = next((each for each in calls if each.get("tool_use_id", "") == tool_use_id), payload)
    parts = [prompts, *(raw.get(key) for key in ("tool_name", "tool_input", "tool_response", "error"))]
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=16).digest()


def _first_long_task(events: Iterable[Event]) -> Task | None:
    task = None
    for event in events:
        if event.name == Occasion.PROMPT and event.prompt:
            task = Task(event, [])
        elif task and event.call and not event.agent_id and event.session_id == task.prompt.session_id:
            task.calls.append(event)
            if len(task.calls) == SOUND_CALLS + PLANTED_CALLS:
                return task
    return None


def _rises(track: Track, looks: Iterable[int]) -> int:
    return sum(now and not before for before, now in pairwise([False, *(track.alarms[call] for call in looks)]))


def _trials(tracks: list[Track], interval: Interval, offsets: list[float]) -> Iterator[tuple[int | None, int]]:
    """For each trouble and starting point: the delay, or None for a miss, and how often the alarm rose."""
    for track in tracks:
        for offset in offsets:
            looks = track.looks(interval, offset)
            for trouble in track.troubles:
                during = [call for call in looks if call in trouble]
                yield next((call - trouble.start for call in during if track.alarms[call]), None), _rises(track, during)


def _detection(tracks: list[Track], interval: Interval, offsets: list[float]) -> Detection:
    trials = list(_trials(tracks, interval, offsets))
    delays = sorted(delay for delay, _ in trials if delay is not None)
    if not delays:
        return Detection(0.0 if trials else None, None, None, None)
    flaps = sum(rises for _, rises in trials) / len(delays) - 1
    return Detection(
        len(delays) / len(trials), statistics.median(delays), delays[math.ceil(0.9 * len(delays)) - 1], flaps
    )
