import stat

import pytest
from prometheus_client.parser import text_string_to_metric_families

from context_graph.daemon.service.metrics_file import refresh_textfile
from support import payloads as p
from support.instance import wait_until
from support.programs import promtool
from support.scenes import opening, stuck, unstuck


def samples(text):
    """By short name and, after a colon, the label other than the user."""
    return {
        ":".join([each.name.removeprefix("context_graph_"), *(v for k, v in each.labels.items() if k != "user")]): (
            each.value
        )
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }


@pytest.fixture
def file(rig):
    path = rig.root / "collector" / "context-graph.prom"
    path.parent.mkdir()
    rig.configure(f'[metrics]\ntextfile = "{path}"\n[slo]\nmin_closure_rate = 0.9\nmin_sample = 2')
    return path


def test_the_file_follows_what_agents_do(rig, file):
    rig.play(*opening(), *stuck(5), *unstuck())
    rig.play(*opening(session_id="other"), *stuck(20, session_id="other"))
    rig.wait(1)
    found = samples(file.read_text())
    expected = {
        "up": 1,
        "calls_total": 43,
        "nudges_total": 3,
        "sessions:healthy": 1,
        "sessions:critical": 1,
        "sessions_escalated": 1,
        "findings:repeat": 1,
        "findings:drift": 0,
        "loops:closed": 1,
        "loops:timed_out": 1,
        "loops:open": 0,
        "loop_closure_ratio": 0.5,
        "components:unconscious": 1,
        "slo_breached:min_closure_rate": 1,
        "lowest_ic": rig.session("other")["ic"],
        "loop_latency_seconds:p50": rig.ask("loops")["p50_latency"],
    }
    assert {name: found[name] for name in expected} == expected
    promtool("check", "metrics", stdin=file.read_text())


def test_others_can_read_it_and_learn_nothing_of_the_work(rig, file):
    rig.play(*opening())
    rig.wait(1)
    few = samples(file.read_text())
    for number in range(8):
        rig.play(*opening(session_id=f"session{number}"), project=rig.root / f"folder{number}")
    rig.wait(30)
    text = file.read_text()
    assert samples(text).keys() == few.keys()
    assert not any(word in text for word in (p.SESSION[:8], "session0", "folder0", str(rig.root), "invoice"))
    assert stat.S_IMODE(file.stat().st_mode) == 0o644


def test_it_is_replaced_whole_at_each_interval(rig, file):
    rig.wait(1)
    with file.open() as reader:
        began = rig.clock.now
        rig.wait(29)
        assert samples(file.read_text())["metrics_timestamp_seconds"] == began
        rig.wait(2)
        assert samples(file.read_text())["metrics_timestamp_seconds"] == rig.clock.now
        assert samples(reader.read())["metrics_timestamp_seconds"] == began
    assert list(file.parent.iterdir()) == [file]


def test_what_is_unknown_is_left_out(rig, file):
    rig.wait(1)
    idle = samples(file.read_text())
    assert not {"lowest_ic", "loop_closure_ratio", "slo_breached:min_closure_rate"} & idle.keys()
    rig.core.fault = "No space left on device"
    refresh_textfile(rig.daemon)
    rig.core.fault = ""
    broken = samples(file.read_text())
    assert (idle["store_ok"], broken["store_ok"], "sessions:healthy" in broken) == (1, 0, False)
    refresh_textfile(rig.daemon, running=False)
    assert samples(file.read_text()) == {"up": 0, "metrics_timestamp_seconds": rig.clock.now}


def test_a_file_that_cannot_be_written_is_reported_until_it_can(rig, file):
    file.mkdir()
    rig.wait(1)
    (problem,) = rig.ask("status")["daemon"]["problems"]
    assert f"{file}: Is a directory" in problem
    assert rig.core.usable
    assert list(file.parent.iterdir()) == [file]
    file.rmdir()
    rig.wait(30)
    assert (rig.ask("status")["daemon"]["problems"], file.is_file()) == ([], True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("here.prom", "absolute"), ("{}/notes.txt", ".prom"), ("{}/gone/a.prom", "No such"), ("{}/\\u0000.prom", "null")],
)
def test_a_bad_name_is_explained(rig, name, cause):
    rig.configure(f'[metrics]\ntextfile = "{name.format(rig.root)}"')
    rig.wait(1)
    assert cause in rig.core.textfile_error


def test_cgctl_prints_the_same_series_and_says_when_the_daemon_is_down(instance):
    down = instance.invoke("metrics")
    assert (down.returncode, samples(down.stdout)["up"], len(samples(down.stdout))) == (0, 0, 2)
    assert "not running" in down.stderr

    file = instance.root / "a.prom"
    instance.configure(f'[metrics]\ntextfile = "{file}"\ninterval_seconds = 0.1')
    instance.start().play(*opening())
    wait_until(lambda: file.exists() and samples(file.read_text())["calls_total"] == 4)
    up = instance.invoke("metrics").stdout
    assert samples(up).keys() == samples(file.read_text()).keys()
    assert (samples(up)["up"], samples(up)["calls_total"]) == (1, 4)
    for text in (down.stdout, up):
        promtool("check", "metrics", stdin=text)
