import json

import msgspec
import pytest
from click.testing import CliRunner

from context_graph.daemon.cgctl.main import cgctl
from context_graph.daemon.loops import ConsciousnessMetrics
from support.scenes import opening, stuck, unstuck

CONFIG = "[watch]\ncooldown_seconds = 0\n"


def said(done):
    return " ".join(done.stdout.split())


def test_loops_shows_closure_health_and_the_four_times(rig):
    rig.configure(CONFIG)
    rig.play(*opening(), *stuck(5), *unstuck(2))
    rig.play(*opening(session_id="ignorer"), *stuck(14, session_id="ignorer"))
    report = json.loads(rig.cgctl("loops", "--json", "--window", "90m").stdout)
    assert {field.name for field in msgspec.structs.fields(ConsciousnessMetrics)} <= report.keys()
    assert (report["window"], report["loops_closed"], report["closure_rate"]) == (5400, 1, 0.5)

    text = said(rig.cgctl("loops"))
    assert "50%: 1 of 2 closed, 1 timed out, 0 open" in text
    assert "ignorer active UNCONSCIOUS 0/1" in text
    assert "ignorer repeat, timed out" in text
    cycle = next(loop["cycle"] for loop in report["recent"] if loop.get("recovered"))
    times = [f"{phase} {cycle[f'{phase}_time'][11:19]}" for phase in ("observe", "recognize", "decide", "adapt")]
    assert " ".join(times) in said(rig.cgctl("loops", TZ="UTC"))
    assert "too little data" in text
    assert "withhold_share" in text


def test_the_effect_comes_with_its_interval_once_there_is_enough_data(rig):
    """These agents mend the build on a nudge, and otherwise three calls later."""
    rig.configure(CONFIG + "withhold_share = 0.5")

    def episodes(numbers):
        for number in numbers:
            who = {"session_id": f"s{number}"}
            if not rig.play(*opening(calls=0, **who), *stuck(4, **who))[-1]:
                rig.play(*stuck(3, **who))
            rig.play(*unstuck(1, **who))
        rig.restart()
        return said(rig.cgctl("loops"))

    early = episodes(range(4))
    assert ("too little data" in early, "50% of nudges withheld" in early, "interval" in early) == (True, True, False)
    late = episodes(range(4, 64))
    effect = rig.ask("loops")["effect"]
    assert effect["difference"] == pytest.approx(-3)
    assert "a difference of -3.0 (95% interval {:+.1f} to {:+.1f})".format(*effect["interval"]) in late


def test_slo_exits_by_its_verdict(rig):
    rig.stop()
    assert rig.cgctl("slo").returncode == rig.cgctl("loops").returncode == 3
    rig.start()
    unset = rig.cgctl("slo")
    assert (unset.returncode, "No objective is set" in unset.stdout) == (0, True)

    rig.configure(CONFIG + "[slo]\nmin_closure_rate = 0.8\nmin_sample = 1")
    waiting = rig.cgctl("slo")
    assert (waiting.returncode, "0.8 - too little data" in said(waiting)) == (0, True)
    rig.play(*opening(), *stuck(5), *unstuck(2))
    met = rig.cgctl("slo")
    assert (met.returncode, "0.8 1 met" in said(met)) == (0, True)
    rig.play(*opening(session_id="ignorer"), *stuck(14, session_id="ignorer"))
    breached, as_json = rig.cgctl("slo"), rig.cgctl("slo", "--json")
    assert (breached.returncode, "0.8 0.5 breached" in said(breached)) == (1, True)
    assert (as_json.returncode, json.loads(as_json.stdout)["breached"]) == (1, True)


@pytest.mark.parametrize("window", ["", "5", "0s", "-1h", "soon", "99999d", "nan"])
def test_a_bad_window_is_named(window):
    result = CliRunner().invoke(cgctl, ["loops", f"--window={window}"])
    assert result.exit_code == 2
    assert f"'--window': {window!r} is not a time" in result.stderr
