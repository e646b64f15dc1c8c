import json

import pytest
from click.testing import CliRunner

from context_graph.daemon.cgctl.main import MODULES, cgctl
from context_graph.daemon.cgctl.views.output import clip, paint, plain
from context_graph.shm import VERSION
from support import payloads as p
from support.scenes import BUILD_ERROR, nudges, opening, stuck


@pytest.mark.parametrize("command", ["", *MODULES])
def test_every_command_has_help_with_an_example(command):
    result = CliRunner().invoke(cgctl, [*command.split(), "--help"])
    assert result.exit_code == 0
    assert "Example" in result.stdout


def test_version(instance):
    assert VERSION in instance.cgctl("--version").stdout


def test_with_the_daemon_down_nothing_looks_healthy(instance):
    instance.play(*opening(calls=1))
    status, as_json, why = instance.invoke("status"), instance.invoke("status", "--json"), instance.invoke("why")
    assert {status.returncode, as_json.returncode, why.returncode} == {3}
    assert "every session is unknown. 3 events waiting" in status.stdout
    report = json.loads(as_json.stdout)
    assert (report["daemon"]["running"], report["daemon"]["pid"], report["sessions"]) == (False, None, [])
    assert (why.stdout, "cgctl start" in why.stderr) == ("", True)


def test_status_and_why_show_the_numbers_the_evidence_and_the_exact_text(running):
    running.play(*opening(), p.prompt("Now make the \x1b]0;build\x07 work, \u202eplease, for the release."))
    (nudge,) = nudges(running.play(*stuck(5)))
    report = json.loads(running.invoke("status", "--json").stdout)
    (session,) = report["sessions"]
    assert report["daemon"]["pid"] == running.process.pid
    assert (session["project"], session["status"], session["calls"]) == (str(running.project), "Critical", 9)
    assert {"session_id", "ic", "r", "state", "goal"} <= session.keys()

    status, why = running.invoke("status").stdout, running.invoke("why").stdout
    assert f"{session['ic']:.2f}  {session['r']:.2f}  Critical" in status
    assert f"| {nudge}" in why
    assert "(delivered)" in why
    assert BUILD_ERROR in next(line for line in why.splitlines() if "failure_novelty" in line)
    assert len(json.loads(running.invoke("why", "--json").stdout)["agents"][0]["facets"]) == 13
    others = "".join(running.invoke(command).stdout for command in ("sessions", "goal", "brief"))
    assert not set("\x1b\x07\u202e") & set(status + why + others)


def test_each_command_says_what_it_did(rig):
    rig.play(*opening(), *stuck(4))
    for command, expected in [
        ("wrong", "as wrong, and muted repeat"),
        ("mute", "Muted session 11111111"),
        ("mute --undo 1111", "Unmuted session 11111111"),
        ("mute drift", f"Muted drift in {rig.project}"),
        ("pin Use tabs", "1. Use tabs"),
        ("unpin 1", "No rule is pinned"),
        ("goal Link the library", "Link the library"),
        ("dream", "dreamt (full_cycle)"),
        ("dream", "done nothing since"),
        ("recall zebra", "make build"),
        ("recall giraffe", "Nothing matches"),
        ("sessions --all", "Link the library"),
        ("off", "is not watched"),
        ("status", "is not watched"),
        ("on", "is watched"),
    ]:
        result = rig.cgctl(*command.split())
        assert expected in result.stdout, result
    for command in ("brief", "goal", "sessions", "pin", "dream", "recall zebra", "mute", "wrong"):
        assert json.loads(rig.cgctl(*command.split(), "--json").stdout)


def test_a_removed_folder_and_a_linked_home_work(running):
    running.play(*opening(calls=1))
    (running.root / "link").symlink_to(running.root)
    linked = running.cli("consciousness brief", CONTEXT_GRAPH_HOME=str(running.root / "link/state"))
    assert linked.stdout == "[C:CON r=1.00 IC=1.00]\n"
    listed = running.run(["sh", "-c", "mkdir gone && cd gone && rmdir ../gone && cgctl sessions --all"])
    assert (p.SESSION[:8] in listed.stdout, listed.stderr) == (True, "")


def test_no_color_is_honoured(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert paint("Healthy", "green") != "Healthy"
    monkeypatch.setenv("NO_COLOR", "1")
    assert paint("Healthy", "green") == "Healthy"


def test_text_keeps_its_script_and_is_cut_by_width():
    assert plain("naïve\t修正\x1b[0m") == "naïve 修正\\x1b[0m"
    assert clip("修正修正", 5) == "修正…"
