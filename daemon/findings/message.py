"""The calls of one message. The model made them all before it saw any result, so none is a retry of another."""

from msgspec import Struct

from context_graph.daemon.events.event import Call, Event
from context_graph.daemon.text.excerpts import digest

LONGEST = 24  # Calls. Beyond this the ends of messages have stopped arriving.


class Message(Struct, omit_defaults=True):
    bounded: bool = False  # The client has shown that it reports where each message ends.
    ended_by: str = ""  # The first call of the batch that ended this one.
    marks: list[int] = []  # For each of its calls so far, the failure, or else the input.

    def note(self, event: Event) -> None:
        """Take in any event, before its call is judged."""
        batch = event.batch[0] if event.batch else ""
        if event.prompt or (self.ended_by != batch and (self.ended_by or not self.bounded)):
            self.marks = []
        self.ended_by = batch
        if len(self.marks) >= LONGEST and not batch:
            self.bounded, self.marks = False, []
        self.bounded |= bool(batch and not event.call)

    def echoes(self, call: Call) -> bool:
        """Note a call, and say whether another of this message was the same or failed the same way."""
        mark = digest(call.failure.signature) if call.failure else call.input_digest
        self.marks.append(mark)
        return bool(self.bounded or self.ended_by) and not call.writes and self.marks.count(mark) > 1
