"""A session's digest, filled by the engine."""

from context_graph.daemon.engine.records import Request
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import MemoryWorld, Session
from context_graph.daemon.engine.step import step
from context_graph.daemon.memory.digest import Digest


def session_of(events, digest=None):
    """The session of these events. With `digest`, they go on from that one."""
    world, session = MemoryWorld(), Session("", digest=digest or Digest())
    for event in events:
        session.id, session.project, session.repository = event.session_id, event.project, event.project
        world.add(session)
        step(world, Request(event, event.project, late=True), Settings())
    return session


def digest_of(events, digest=None):
    return session_of(events, digest).digest
