"""The forecast's part in the score C."""

from context_graph.daemon.identity import ConsciousnessState
from context_graph.daemon.ingest.playback import Playback
from support import payloads as p


def test_a_short_session_that_mends_a_test_is_not_fragmented():
    playback = Playback()
    work = [p.pytest_run(["test_total"]), p.read("cart.py"), p.edit("cart.py", "a - b", "a + b"), p.pytest_run()]
    for payload in [p.prompt("Mend the cart's total"), *work]:
        list(playback.play(payload))
        assert playback.world.session(p.SESSION).main.identity.state is ConsciousnessState.CONSCIOUS
