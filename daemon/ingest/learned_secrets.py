"""A value that is once known as a secret is one in all of its session: in what follows, and in what went before."""

from context_graph.daemon.engine.scrubbing import Scrubber
from context_graph.daemon.engine.state import Session, World
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.service.sessions import Sessions
from context_graph.daemon.store import redacting


def redactor_for(world: World, session: Session | None, redact: Redactor) -> Redactor:
    key = world.store.tally.key if isinstance(world, Sessions) else b""
    return redact.remembering(session.secrets if session else (), key)


def take_out(world: World, session: Session, redact: Redactor, now: float) -> None:
    """Remove what `redact` has just learned. Changes to the store are committed with the event that taught it."""
    scrubber = Scrubber(redact)
    # All that is in memory came from the log, so mostly a look at its bytes is all there is to do.
    if isinstance(world, Sessions) and not redacting.take_out(world.store, session.id, scrubber):
        return
    for record in (session, world.repository(session.repository), world.project(session.project)):
        scrubber.clean(record)
    if isinstance(world, Sessions):
        world.checkpoint(session)
        world.save_memory(session.project, session.repository, now)
