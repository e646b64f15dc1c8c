import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.identity import ConsciousnessState, Identity, IdentityStatus, SessionIdentitySnapshot

ONES = [1.0] * 13
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)


def run(identity, strains):
    trace = []
    for strain in strains:
        identity.step(ONES, strain, 1.0)
        trace.append(identity.r)
    return trace


def test_a_new_identity_is_in_step():
    identity = Identity()
    assert (identity.r, identity.ic, identity.differentiation) == (1, 1, 1)
    assert identity.consciousness == pytest.approx(0.88, abs=0.001)
    assert (identity.state, identity.status) == (ConsciousnessState.CONSCIOUS, IdentityStatus.HEALTHY)


def test_slight_strain_never_adds_up():
    assert min(run(Identity(), [0.2] * 2000)) > 0.93


def test_middling_strain_holds_a_warning():
    assert all(0.75 < r < 0.85 for r in run(Identity(), [0.5] * 2000)[2:])


@pytest.mark.parametrize("strain", [0.8, 0.9, 1.0])
def test_a_finding_degrades_at_once_and_is_critical_from_its_second_call(strain):
    first, *rest = run(Identity(), [strain] * 2000)
    assert 0.55 < first < 0.68
    assert max(rest) < 0.5


@seeded
@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.floats(0.8, 1))
def test_a_finding_earns_a_nudge_whatever_came_before(past, strain):
    identity = Identity()
    run(identity, [*past, strain])
    assert identity.ic < 0.7
    run(identity, [strain])
    assert identity.ic < 0.5


@pytest.mark.parametrize("calm", [0, 0.1, 0.2])
def test_recovery_takes_more_than_one_good_call_and_only_a_few(calm):
    identity = Identity()
    run(identity, [1] * 2000)
    trace = run(identity, [calm] * 5)
    assert trace[0] < 0.7 < trace[2]
    assert trace[4] > 0.9


def test_evenly_spread_phases_do_not_stall():
    splay = [math.tau * index / 13 for index in range(13)]
    identity = Identity.from_snapshot(SessionIdentitySnapshot(kuramoto_phases=splay))
    assert identity.r == 0
    assert run(identity, [0] * 8)[-1] > 0.9


def test_settling_makes_the_next_vector_a_first_one():
    identity = Identity()
    run(identity, [1] * 5)
    identity.settle()
    assert (identity.r, identity.ic) == (1, 1)
    identity.step([1] + [0] * 12, 0, 1)
    assert identity.ic == 1
    identity.step([0] * 12 + [1], 0, 1)
    assert identity.ic == 0
    assert identity.monitor.history_len() == 7


@pytest.mark.parametrize(
    ("vector", "differentiation"), [([1, 1] + [0] * 11, math.log(2, 13)), ([1] + [0] * 12, 0), ([0] * 13, 0)]
)
def test_c_is_the_product_of_its_factors(vector, differentiation):
    identity = Identity()
    identity.step(vector, 0.5, 0.5)
    assert identity.reflection == 0.5
    assert identity.consciousness == pytest.approx(identity.r * 0.5 * differentiation)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(([1] * 12, 1, 0), "vector"), ((ONES, math.nan, 0), "strain"), ((ONES, 1, math.nan), "accuracy")],
)
def test_a_bad_step_changes_nothing(arguments, cause):
    identity = Identity()
    with pytest.raises(ValueError, match=cause):
        identity.step(*arguments)
    assert identity.save() == Identity().save()
