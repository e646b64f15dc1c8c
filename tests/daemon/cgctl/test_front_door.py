"""What a newcomer meets first: the help, `config set`, and the report of a week."""

import json
import re
from pathlib import Path

import pytest

from context_graph.daemon.cgctl.main import MODULES
from support import payloads as p


def test_the_help_fits_a_screen_and_names_every_command(instance):
    short, full = (instance.cgctl(flag, COLUMNS="80").stdout for flag in ("--help", "--help-all"))
    assert len(short.splitlines()) <= 45
    assert re.findall(r"(?m)^  ([a-z]+)  ", short)[:3] == ["status", "why", "rules"]
    assert set(MODULES) <= set(re.findall(r"[a-z]+", short))
    assert set(re.findall(r"(?m)^  ([a-z]+)  ", full)) == set(MODULES)


def test_config_set_changes_one_value_and_keeps_the_rest(rig):
    config = Path(rig.home.config)
    config.write_bytes(b"\xef\xbb\xbf# Mine.\r\n[watch]\r\nanswer_calls = 6  # Patient.\r\n")
    for key, value in (("watch.mode", "observe"), ("retention.days", "365"), ("log_level", "debug")):
        assert rig.cgctl("config", "set", key, value).returncode == 0
    assert b"# Mine.\r\n[watch]\r\nanswer_calls = 6  # Patient.\r\n" in config.read_bytes().replace(
        b'log_level = "debug"\r\n\r\n', b""
    )
    assert json.loads(rig.cgctl("status", "--json").stdout)["daemon"]["mode"] == "observe"
    assert "days = 365" in rig.cgctl("config").stdout


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("watch.gaurd", "false", "unknown field `gaurd`"),
        ("watch.mode", "loud", "one of nudge, observe"),
        ("retention.days", "-1", ">= 0"),
        ("log_level.x", "1", "is a setting"),
        ("redaction.patterns", "['(']", "("),
    ],
)
def test_config_set_refuses_what_is_wrong_and_changes_nothing(instance, key, value, cause):
    instance.configure('log_level = "info"\n')
    done = instance.invoke("config", "set", key, value)
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert Path(instance.home.config).read_text() == 'log_level = "info"\n'


def test_the_report_of_a_week_or_a_project_says_what_was_done(rig):
    assert "No session was watched" in rig.cgctl("report", "--week").stderr
    (rig.project / "AGENTS.md").write_text("Never force-push.\n")
    rig.play(p.session_start(), p.prompt("Ship <b>it</b>."), p.pytest_run(), p.proposed(p.bash("git push -f")))
    rig.play(p.bash("git push"), p.stop())
    rig.play(p.prompt("Look elsewhere.", session_id="far"), project=rig.root)
    week, project = (rig.cgctl("report", flag, "-o", "-").stdout for flag in ("--week", "--project"))
    assert ("Look elsewhere." in week, "Look elsewhere." in project) == (True, False)
    for part in ("<dt>Stops</dt><dd>1</dd>", "<dt>Checks run</dt><dd>1</dd>", "<dt>Characters injected</dt>"):
        assert part in project
    assert "<li>Ship &lt;b&gt;it&lt;/b&gt;." in project
    assert "<code>git push</code>" in project.partition("the agent kept the rule")[2].partition("What followed")[2]
