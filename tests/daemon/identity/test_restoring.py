import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_graph.daemon.identity import (
    ConsciousnessState,
    CorruptedIdentity,
    DefaultSessionIdentityManager,
    Identity,
    IdentityCache,
    NotFound,
    SerializationError,
    SessionIdentityManager,
    SessionIdentitySnapshot,
    clear_cache,
    update_cache,
    update_cache_from_mcp,
)

OPPOSED = [0.0] * 10 + [math.pi] * 3  # r = 7/13


class ListStore:
    def __init__(self, *snapshots):
        self.snapshots = list(snapshots)

    def save_snapshot(self, snapshot):
        self.snapshots.append(snapshot)

    def load_snapshot(self, session_id=None):
        for snapshot in reversed(self.snapshots):
            if session_id in (None, snapshot.session_id):
                return snapshot
        raise NotFound(session_id)

    def load_latest(self):
        return self.snapshots[-1] if self.snapshots else None


def manager_over(*snapshots):
    return DefaultSessionIdentityManager(Identity(), ListStore(*snapshots), clock=lambda: 12.5)


@pytest.fixture(autouse=True)
def cold_cache():
    clear_cache()
    yield
    clear_cache()


def test_a_first_session_has_full_continuity():
    manager = manager_over()
    snapshot, ic = manager.restore_identity()
    assert isinstance(manager, SessionIdentityManager)
    assert (ic, snapshot.previous_session_id) == (1, None)
    assert IdentityCache.format_brief() == "[C:CON r=1.00 IC=1.00]"


def test_a_capture_holds_the_live_state():
    manager = manager_over()
    manager.identity.step([0.5] * 13, 0.6, 0.5)
    snapshot = manager.capture_snapshot("s")
    assert (snapshot.timestamp_ms, snapshot.purpose_vector, snapshot.reflection) == (12500, [0.5] * 13, 0.5)
    assert snapshot.kuramoto_phases == manager.identity.phases
    assert snapshot.integration == manager.identity.r < 1


def test_restoring_fills_the_identity_and_the_cache_and_links_the_sessions():
    old = SessionIdentitySnapshot("old", kuramoto_phases=OPPOSED, purpose_vector=[1.0] * 12 + [0.0])
    manager = manager_over(SessionIdentitySnapshot("older"), old)
    snapshot, ic = manager.restore_identity()
    assert snapshot == old
    assert ic == pytest.approx(math.sqrt(12 / 13) * 7 / 13)
    assert (manager.identity.phases, manager.identity.ic) == (OPPOSED, ic)
    assert IdentityCache.get() == (ic, pytest.approx(7 / 13), ConsciousnessState.CONSCIOUS, "old")
    captured = manager.capture_snapshot("new")
    assert (captured.previous_session_id, captured.cross_session_ic) == ("old", ic)


def test_a_resumed_session_keeps_its_predecessor():
    manager = manager_over(SessionIdentitySnapshot("b", previous_session_id="a"), SessionIdentitySnapshot("c"))
    assert manager.restore_identity("b")[0].session_id == "b"
    assert manager.capture_snapshot("b").previous_session_id == "a"


@pytest.mark.parametrize(("target", "error"), [("missing", NotFound), ("bad", CorruptedIdentity)])
def test_a_failed_restore_changes_nothing(target, error):
    manager = manager_over(SessionIdentitySnapshot("bad", purpose_vector=[1.0]))
    with pytest.raises(error):
        manager.restore_identity(target)
    assert manager.identity.save() == Identity().save()
    assert not IdentityCache.is_warm()


def test_identical_vectors_give_the_current_r_and_orthogonal_ones_zero():
    compute = manager_over().compute_cross_session_ic
    first, last = [1.0] + [0.0] * 12, [0.0] * 12 + [1.0]
    current = SessionIdentitySnapshot(kuramoto_phases=OPPOSED, purpose_vector=first)
    assert compute(current, SessionIdentitySnapshot(purpose_vector=first)) == pytest.approx(7 / 13)
    assert compute(current, SessionIdentitySnapshot(purpose_vector=last)) == 0


def test_a_cold_cache_says_unknown():
    assert IdentityCache.get() is None
    assert not IdentityCache.is_warm()
    assert IdentityCache.format_brief() == "[C:? r=? IC=?]"


def test_threads_never_see_half_an_update():
    def work(index):
        snapshot = SessionIdentitySnapshot(str(index))
        for _ in range(1000):
            update_cache(snapshot, index / 10)
            ic, _, _, session_id = IdentityCache.get()
            assert ic == int(session_id) / 10

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_mcp_results_fill_the_cache():
    update_cache_from_mcp({"session_id": "s", "ic": 0.92}, {"r": 0.85}, {"state": "CONSCIOUS"})
    assert IdentityCache.get() == (0.92, 0.85, ConsciousnessState.CONSCIOUS, "s")
    update_cache_from_mcp({"identity_coherence": 0}, {"phases": OPPOSED}, {"consciousness": 0.4})
    assert IdentityCache.format_brief() == "[C:FRG r=0.54 IC=0.00]"


@pytest.mark.parametrize("ego", [{}, {"ic": None}, {"ic": "high"}, {"ic": math.nan}, None])
def test_an_unusable_mcp_result_is_not_taken_for_health(ego):
    with pytest.raises(SerializationError):
        update_cache_from_mcp(ego, {"r": 1}, {"state": "Conscious"})
    assert not IdentityCache.is_warm()
