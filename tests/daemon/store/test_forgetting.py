"""What a later session was told of a forgotten one goes too, however it was worded."""

from context_graph.daemon.messages import nudges as wording
from context_graph.daemon.store.forgetting import ERASED
from context_graph.daemon.store.purging import MAX_RANGES, fewest
from support import payloads as p
from support.scenes import nudges, opening, stuck, unstuck


def told(rig):
    moments = rig.ask("timeline", session_id="later")["moments"]
    logged = [moment["intervention"]["text"] for moment in moments if moment["intervention"]]
    return logged + [sent["text"] for sent in rig.ask("why", session_id="later")["interventions"]]


def test_a_nudge_that_drew_on_the_graph_is_erased_whatever_its_words(rig, monkeypatch):
    monkeypatch.setattr(wording, "recall_failure", lambda graph, *_: "Makefile helped." * bool(graph.links))
    rig.play(*opening(), *stuck(4), *unstuck(), p.session_end())
    assert "Makefile helped" in nudges(rig.play(*opening(session_id="later"), *stuck(4, session_id="later")))[0]
    rig.ask("forget", session_id=p.SESSION)
    assert set(told(rig)) == {ERASED}


def test_a_nudge_that_only_quotes_such_words_stays(rig):
    rig.play(*opening(), p.session_end())
    failing = [p.failed_bash("make db", "Error: the server went away again", session_id="later") for _ in range(4)]
    assert " went away " in nudges(rig.play(*opening(session_id="later"), *failing))[0]
    before = told(rig)
    rig.ask("forget", session_id=p.SESSION)
    assert told(rig) == before


def test_many_ranges_of_one_kind_do_not_widen_a_purge_to_the_others():
    states = [b"w:%05d" % number for number in range(MAX_RANGES + 1)]
    assert fewest({*states, b"e:abcde", b"g:", b"g:/home"}) == [b"e:abcde", b"g:", b"w:"]
    assert fewest({*states, b""}) == [b""]
