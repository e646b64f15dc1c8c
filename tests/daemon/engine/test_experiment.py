import json

import pytest
from click.testing import CliRunner

from context_graph.daemon.cgctl.main import cgctl
from context_graph.daemon.cgctl.trials import RECORDED, Experiment, Interval, Track, exact_loops
from context_graph.daemon.ingest.playback import Playback
from support import payloads as p
from support.scenes import opening, stuck, unstuck
from support.work import INVOICES, SPRITES

EVERY_CALL = Interval(1, "calls")


def track(alarms, *troubles, gap=10):
    return Track([gap * n for n in range(len(alarms))], [mark == "!" for mark in alarms], list(troubles))


def experiment(*runs):
    made = Experiment(Playback())
    for run in runs:
        made.add(run, lambda number, error: pytest.fail(str(error)))
    made.plant()
    return made


@pytest.mark.parametrize(
    ("calls", "loops"),
    [
        ("aaabbbccc", []),
        ("xaaaay", [range(2, 5)]),
        ("abababab", [range(2, 8)]),
        ("aaabcdefghijklmnopqa", [range(1, 20)]),
        ("aaabcdefghijklmnopqra", []),
        ("aaaaxybbbbb", [range(1, 4), range(7, 11)]),
    ],
)
def test_a_recorded_loop_runs_from_the_first_repeat_to_the_last(calls, loops):
    assert exact_loops([each.encode() for each in calls]) == loops


def test_the_figures_match_a_case_worked_out_on_paper():
    made = experiment()
    made.troubled[RECORDED] = [track("....!!.!..", range(2, 8))]
    made.calm = [track("..!!...!..")]
    often, seldom = made.measure(EVERY_CALL), made.measure(Interval(5, "calls"))
    found = often.detection[RECORDED]
    assert (found.caught_share, found.median_delay, found.flaps_per_caught) == (1, 2, 1)
    assert often.false_alarms_per_1000_calls == 200
    # Of five starting points, those that look at calls 4, 5 and 7 see the trouble. Two see a false alarm.
    found = seldom.detection[RECORDED]
    assert (found.caught_share, found.median_delay, found.p90_delay, found.flaps_per_caught) == (0.6, 3, 5, 0)
    assert seldom.false_alarms_per_1000_calls == 40


def test_a_timed_look_sees_the_latest_call():
    assert track("." * 10).looks(Interval(30, "seconds"), 15) == [1, 4, 7]
    assert Track([0, 1, 2, 5000, 5001], [False] * 5).looks(Interval(60, "seconds"), 30) == [2]


def test_the_labels_can_contradict_the_detector():
    """It takes polling for a wait, which the label calls a loop. It sees through changing pids, and the label not."""
    polling = [*opening(), *(p.task_output() for _ in range(8))]
    near = [*opening(), *(p.failed_bash("make build", f"error: ld died, pid {4100 + n}") for n in range(8))]
    result = experiment(polling, near).measure(EVERY_CALL)
    assert result.detection[RECORDED].caught_share == 0
    assert result.false_alarms_per_1000_calls == pytest.approx(1000 / 12)


def test_repeats_across_prompts_or_agents_are_no_loop():
    asked_again = [*opening(), *stuck(2), p.prompt("Run the build twice more"), *stuck(2)]
    shared = [*opening(), *(p.read("README.md", agent_id=f"a{n}") for n in range(4))]
    rejected = [*opening(), *(p.rejected_edit("a.py", "x") for _ in range(4))]
    assert [len(experiment(run).troubled[RECORDED]) for run in (asked_again, shared, rejected)] == [0, 0, 1]


def test_the_command_reports_each_interval_and_its_scope(tmp_path):
    runs = [
        [*opening(), *stuck(12), *unstuck()],
        opening(INVOICES, 32),
        opening(SPRITES, 32, cwd="/home/user/game"),
    ]
    files = [str(tmp_path / f"{number}.jsonl") for number in range(3)]
    for name, run in zip(files, runs, strict=True):
        with open(name, "w") as file:
            file.writelines(json.dumps(payload) + "\n" for payload in run)
    arguments = ["experiment", "--intervals", "1,5,1h", *files]
    report = json.loads(CliRunner().invoke(cgctl, [*arguments, "--json"]).stdout)
    assert report["troubles"] == {"recorded_loops": 1, "planted_loops": 2, "planted_drift": 2}
    for name in report["troubles"]:
        often, seldom, hourly = (each["detection"][name] for each in report["intervals"])
        assert often["caught_share"] == 1 > 0.1 > hourly["caught_share"]
        assert 0 < often["median_delay"] < seldom["median_delay"]
    assert [each["false_alarms_per_1000_calls"] for each in report["intervals"]] == [0, 0, 0]

    partly = CliRunner().invoke(cgctl, [*arguments, str(tmp_path / "missing")])
    assert (partly.exit_code, "missing: No such file" in partly.stderr) == (1, True)
    assert "detection only" in partly.stdout
    assert partly.stdout.count("\n5 calls ") == 4


@pytest.mark.parametrize(("intervals", "cause"), [("0", "at least 1"), ("1,,2", "''"), ("1", "no tool call")])
def test_bad_input_is_explained(tmp_path, intervals, cause):
    (tmp_path / "a.jsonl").write_text(json.dumps(p.session_start()))
    result = CliRunner().invoke(cgctl, ["experiment", "--intervals", intervals, str(tmp_path / "a.jsonl")])
    assert result.exit_code
    assert cause in result.stderr
