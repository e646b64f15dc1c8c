"""Thinning a session: it keeps all that search shows and what it was told, and loses the rest of its detail."""

from contextlib import suppress

from msgspec.structs import replace

from context_graph.daemon.engine.records import Request
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.events.event import Call, Event
from context_graph.daemon.findings.watcher import Watch
from context_graph.daemon.identity.errors import CorruptedIdentity
from context_graph.daemon.search.passages import MAX_NAMES, passages_of
from context_graph.daemon.store import schema
from context_graph.daemon.store.billing import bill_of
from context_graph.daemon.store.store import Store
from context_graph.daemon.text.terms import Terms


def thin_log(store: Store, summary: Summary, keep: int = 1) -> int:
    """All but the last `keep` entries, and any past the stored state. Returns the bytes that went.

    The passages stay the same, and so does the last entry, so the index has nothing to do.
    """
    name, last, freed = summary.session_id, summary.events - keep, 0
    if last <= (done := thinned_to(store, name)):
        return 0
    bill_of(store, name, summary.events)
    prefix = schema.EVENT.key(name, "")
    for key, data in store.database.scan(prefix, prefix + b"%012x" % (done + 1)):
        if key > prefix + b"%012x" % last:
            break
        with suppress(CorruptedIdentity):
            thin = _thin_entry(schema.decode(data, schema.EVENT))
            if thin is None:
                store.database.delete(key)
            else:
                store.database.put(key, schema.encode(thin))
            freed += len(data) - len(store.database.get(key) or b"")
    store.write(schema.THINNED, last, name)
    store.commit()
    return freed


def thin_state(store: Store, session_id: str) -> int:
    """Of a session that has ended. What a brief says of it stays, and what scores the next call goes."""
    keys = (schema.STATE.key(session_id), schema.PREVIOUS.key(session_id))
    before = [store.database.get(key) or b"" for key in keys]
    with suppress(CorruptedIdentity):
        session = schema.decode(before[0], schema.STATE)
        session.main.watch, session.seen, session.names = Watch(), {}, {}
        store.database.put(keys[0], thin := schema.encode(session))
        store.database.delete(keys[1])
        store.commit()
        return sum(map(len, before)) - len(thin)
    return 0


def thinned_to(store: Store, session_id: str) -> int:
    with suppress(CorruptedIdentity):
        return store.read(schema.THINNED, session_id) or 0
    return 0


def _thin_entry(entry: schema.Logged) -> schema.Logged | None:
    old, moment = entry.request.event, entry.moment
    if not (moment.intervention or any(passages_of(old))):
        return None
    event = Event(old.name, old.session_id, old.at, old.agent_id, client=old.client, source=old.source)
    event.prompt, event.message = old.prompt, old.long_message or old.message
    event.call = old.call and _thin_call(old.call)
    request = Request(event, entry.request.repository, late=True, verdict=entry.request.verdict)
    return schema.Logged(request, replace(moment, facets=[]))


def _thin_call(call: Call) -> Call:
    names = call.input_terms.symbols[:MAX_NAMES] if call.writes and not call.command else []
    thin = Call(call.tool, "", call.summary, call.command, call.outcome, call.failure, call.check, call.reads)
    thin.writes, thin.kind, thin.note, thin.rereads = call.writes, call.kind, call.note, call.rereads
    thin.input_terms = Terms(symbols=names)
    thin.changes, thin.losses = call.changes, call.losses
    return thin
