"""Codex's transcripts, written as it writes them."""

import json
from datetime import UTC, datetime

from support.payloads import PROJECT

MAIN, WORKER = "01a2c993-785d-73c3-8ca4-9bbe58715ccd", "01a2c993-7965-7540-ae99-85b85703d81a"


def spawned_by(parent):
    return {"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent, "depth": 1}}}}


class Rollout:
    """Its records are a second apart. They are numbered from `ordinal`, or not at all, as by older releases."""

    def __init__(self, name=MAIN, at=1_790_000_000, ordinal=None, cwd=PROJECT, **meta):
        self.name, self.at, self.ordinal, self.cwd, self.lines = name, at, ordinal, str(cwd), []
        self._begun = datetime.fromtimestamp(at, UTC)
        self.add("session_meta", **{"id": name, "cwd": self.cwd, "source": "cli"} | meta)

    def add(self, kind, **body):
        self.at += 1
        record = {"timestamp": datetime.fromtimestamp(self.at, UTC).isoformat(), "type": kind, "payload": body}
        if self.ordinal is not None:
            record["ordinal"], self.ordinal = self.ordinal, self.ordinal + 1
        self.lines.append(json.dumps(record).encode() + b"\n")
        return self

    def event(self, kind, **body):
        return self.add("event_msg", type=kind, **body)

    def item(self, kind, **item):
        return self.event("item_completed", item={"type": kind, "id": f"{self.name}-{self.at}", **item})

    def prompt(self, text, turn=None):
        self.event("task_started", turn_id=turn or f"turn-{self.at}")
        return self.item("UserMessage", content=[{"type": "text", "text": text}])

    def runs(self, command, output="", code=0, **more):
        return self.item("CommandExecution", command=command, aggregated_output=output, exit_code=code, **more)

    def asks(self, tool, name, told, **arguments):
        self.add("response_item", type="function_call", name=tool, call_id=name, arguments=json.dumps(arguments))
        return self.add("response_item", type="function_call_output", call_id=name, output=told)

    def says(self, text="Done."):
        return self.event("task_complete", last_agent_message=text)

    def mark(self):
        """The `history_base` of a rewind to the next prompt."""
        return {"thread_id": self.name, "end_ordinal_exclusive": self.ordinal, "end_byte_offset": len(self.data)}

    @property
    def data(self):
        return b"".join(self.lines)

    def save(self, home, folder="sessions/2026/09/21", ending=".jsonl", pack=bytes):
        path = home / folder / f"rollout-{self._begun:%Y-%m-%dT%H-%M-%S}-{self.name}{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pack(self.data))
        return path
