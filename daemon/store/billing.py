"""A session's bill for the audit. It is brought up to date from the log when wanted, and before thinning."""

from contextlib import suppress

from context_graph.daemon.audit.bill import Bill, take
from context_graph.daemon.identity.errors import CorruptedIdentity
from context_graph.daemon.store import schema
from context_graph.daemon.store.store import Store


def bill_of(store: Store, session_id: str, steps: int) -> Bill:
    """`steps` is how far the log goes. Any change is staged."""
    bill = Bill(session_id)
    with suppress(CorruptedIdentity):
        bill = store.read(schema.BILL, session_id) or bill
    if bill.step < steps:
        for step, entry in store.entries_after(session_id, bill.step):
            take(bill, entry.request.event, step, entry.request.verdict)
        bill.step = steps
        store.write(schema.BILL, bill, session_id)
    return bill
