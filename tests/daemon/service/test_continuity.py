"""The daemon and the library agree on IC across sessions, and a receipt is logged without being an event."""

import pytest

from context_graph.daemon.identity import DefaultSessionIdentityManager, Identity
from context_graph.daemon.store import schema
from context_graph.shm import spool
from support import payloads as p
from support.scenes import opening, stuck


def test_the_manager_gives_the_daemons_ic_from_the_stored_snapshots(rig):
    rig.play(*opening(), *stuck(6), p.session_end(), p.session_start(session_id="next"))
    store = rig.core.store
    ic = DefaultSessionIdentityManager(Identity(), store).compute_cross_session_ic(
        store.read(schema.SNAPSHOT, "next"), store.read(schema.SNAPSHOT, p.SESSION)
    )
    assert rig.session("next")["cross_session_ic"] == pytest.approx(ic)
    assert ic < 0.99


@pytest.mark.parametrize("checkpoint", [False, True])
def test_a_receipt_takes_no_step_and_outlasts_a_crash(rig, checkpoint):
    events = [*opening(), *stuck(4)]
    rig.play(*events[:-1])
    receipt = rig.hook(events[-1], receipt=False).receipt
    if checkpoint:
        rig.core.persist()
    for _ in range(2):
        spool.write(rig.home, {"command": "receipt"}, receipt)
    rig.work()
    rig.crash()
    rig.start()
    assert (rig.session(p.SESSION)["events"], rig.session(p.SESSION)["nudges"]) == (len(events), 1)
    assert [len(entry.receipts) for entry in rig.core.store.records(schema.EVENT)] == [0] * (len(events) - 1) + [1]
    assert rig.ask("status")["daemon"]["nudges"] == 1
