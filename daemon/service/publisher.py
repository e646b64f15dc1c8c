"""What the daemon shows in the segment: its heartbeat, each session's numbers, and replies."""

import time
from collections.abc import Iterable

from context_graph.daemon.bounded import note
from context_graph.daemon.engine.state import Session
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.identity import ConsciousnessState
from context_graph.shm import layout
from context_graph.shm.home import Home
from context_graph.shm.reply import Reply
from context_graph.shm.writer import Writer

_HEADLINE_BYTES = 200
_VERDICT_SECONDS = 0.5


class Publisher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._writer = Writer(home)
        self.flags = 0
        self.spoken: dict[str, float] = {}  # The tickets of replies with words in them, and when a verdict was given.
        self._free: dict[str, bytes] = {}  # The sessions whose calls need no verdict, with their headlines.

    def beat(self) -> None:
        self._writer.beat(self.flags)

    def show(self, session: Session) -> None:
        identity = session.main.identity
        self._publish(session.id, session.project, identity.state, identity.r, identity.ic, identity.status.value)

    def note(self, session_id: str, headline: str, guarded: bool = True) -> None:
        text = headline.encode(errors="replace")[:_HEADLINE_BYTES].decode(errors="ignore").encode()
        self._writer.put(layout.SLOTS, session_id + layout.NOTE, (layout.GUARDED if guarded else layout.FREE) + text)
        self._free.pop(session_id, None)
        if not guarded:
            self._free[session_id] = text

    def doubt(self) -> None:
        """Rules have changed. Each session's next call goes to the daemon, which then knows better."""
        while self._free:
            session_id, text = self._free.popitem()
            self._writer.put(layout.SLOTS, session_id + layout.NOTE, layout.GUARDED + text)

    def show_summary(self, summary: Summary) -> None:
        self.note(summary.session_id, summary.headline)
        state = ConsciousnessState(summary.state)
        self._publish(summary.session_id, summary.project, state, summary.r, summary.ic, summary.status)

    def hide(self, summary: Summary) -> None:
        """The brief line turns unknown."""
        for name in (summary.session_id, summary.project, summary.session_id + layout.NOTE):
            self._writer.erase(layout.SLOTS, name)
        self._free.pop(summary.session_id, None)

    def reply(self, ticket: str, reply: Reply, is_verdict: bool = False) -> None:
        self._writer.put(layout.REPLIES, ticket, reply.encode())
        if reply.stdout or reply.stderr:
            note(self.spoken, ticket, time.monotonic() if is_verdict else 0, layout.REPLIES.count)

    def erase_replies(self, tickets: Iterable[str]) -> None:
        """They may quote what has since been redacted or forgotten. A verdict stays while its hook may be waiting."""
        for ticket in tickets:
            if time.monotonic() - self.spoken.get(ticket, 0) > _VERDICT_SECONDS:
                self.spoken.pop(ticket, None)
                self._writer.erase(layout.REPLIES, ticket)

    def is_reachable(self) -> bool:
        return self._writer.is_reachable()

    def renew(self) -> None:
        """Start again with an empty segment."""
        self._writer.close()
        self._writer, self._free = Writer(self._home), {}
        self.beat()

    def close(self) -> None:
        self._writer.close()

    def _publish(self, name: str, project: str, state: ConsciousnessState, r: float, ic: float, status: str) -> None:
        for key in (name, project):
            self._writer.publish(key, state.short_name(), r, ic, status)
