"""`learn` leaves out scoring and takes records in slices. What it remembers and erases is as for a watched session."""

import pytest

from context_graph.daemon.control.client import Refused
from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.service.methods import learning
from context_graph.daemon.store import schema
from support import payloads as p
from support.leaks import files_with
from support.scenes import opening, stuck, unstuck

SECRET = "Wd4" + "nPq81Zrt6"


@pytest.fixture(autouse=True)
def endless_slices(monkeypatch):
    monkeypatch.setattr(learning, "SLICE", float("inf"))


def learn(rig, payloads):
    own = {"cwd": str(rig.project)}
    return rig.ask("learn", payloads=[each | own | {"record_id": f"r{n}"} for n, each in enumerate(payloads)])


def test_a_learned_session_remembers_the_same_and_is_not_scored(rig):
    work = [each | {"cwd": str(rig.project)} for each in (*opening(), *stuck(5), *unstuck(2))]
    watched = Playback()
    moments = [effects.moment for payload in work for _, effects in watched.play(payload)]
    learn(rig, work)
    ours, theirs = rig.core.sessions.session(p.SESSION), watched.world.session(p.SESSION)
    assert ours.digest.setbacks == theirs.digest.setbacks != []
    assert (ours.digest.conversation, ours.ledger.edits) == (theirs.digest.conversation, theirs.ledger.edits)
    assert any(moment.findings for moment in moments)
    logged = [entry.moment for entry in rig.core.store.records(schema.EVENT, p.SESSION)]
    assert len(logged) == len(moments)
    assert not any(moment.facets or moment.findings for moment in logged)


def test_a_learned_session_is_scored_once_it_goes_on_live(rig):
    learn(rig, opening())
    rig.play(p.session_start(source="resume"), p.prompt("Go on with the totals."), *stuck(5))
    assert rig.core.sessions.summary(p.SESSION).findings


def test_a_late_secret_goes_from_the_records_of_its_own_slice(rig):
    learn(rig, [p.prompt("Deploy it."), p.bash(f"deploy {SECRET}"), p.prompt(f"The password is {SECRET}")])
    rig.wait(1)
    assert rig.ask("recall", query="deploy")["results"]
    assert files_with(rig.home.state, [SECRET[3:]]) == []


def test_a_fault_takes_back_its_slice_and_nothing_is_lost_or_counted_twice(rig, monkeypatch):
    work, take = [p.prompt("Build it."), *(p.bash(f"make part{n}") for n in range(5))], learning._learn_one

    def failing(core, ingest, payload, *more):
        if payload["record_id"] == "r4":
            raise ZeroDivisionError
        return take(core, ingest, payload, *more)

    learn(rig, work[:2])
    with monkeypatch.context() as patch, pytest.raises((ZeroDivisionError, Refused)):
        patch.setattr(learning, "_learn_one", failing)
        learn(rig, work)
    assert learn(rig, work)["calls"] == 4
    rig.restart()
    assert rig.core.sessions.summary(p.SESSION).calls == 5
    assert not rig.core.store.notices


@pytest.mark.parametrize("rung", [False, True])
def test_a_slice_ends_when_a_hook_rings(rig, rung):
    rig.daemon.is_rung, before = lambda: rung, rig.core.store.database.commits
    learn(rig, [p.prompt("Build it."), *(p.bash(f"make part{n}") for n in range(20))])
    assert (rig.core.store.database.commits - before > 20) is rung
