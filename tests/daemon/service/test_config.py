import json
import tomllib

import msgspec
import pytest

from context_graph.daemon.service.config import Config, ConfigError, load
from support import payloads as p
from support.instance import wait_until
from support.scenes import nudges, opening, stuck


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[watch]\ncooldown_seconds = -1", "watch.cooldown_seconds"),
        ('[watch]\nmode = "loud"', "`watch.mode`; it is one of nudge, observe"),
        ("[watch]\ncooldown = 3", "cooldown"),
        ("[timers]\npersist_seconds = inf", "timers.persist_seconds"),
        ("[retention]\ndays = nan", "retention.days"),
        ('[redaction]\npatterns = ["(open"]', "(open"),
        ("[slo]\nmin_closure_rate = 2", "min_closure_rate"),
        ("\n\nbrief_to_model = yes", "line 3"),
    ],
)
def test_a_bad_value_is_named(tmp_path, text, named):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(ConfigError) as error:
        load(str(tmp_path / "config.toml"))
    assert named in str(error.value)


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    (tmp_path / "config.toml").write_bytes("\r\n[watch]\r\n\r\ncooldown_seconds = 7\r\n".encode("utf-8-sig"))
    assert load(str(tmp_path / "config.toml")).watch.cooldown_seconds == 7


def test_another_encoding_is_refused_as_that(tmp_path):
    (tmp_path / "config.toml").write_text("[watch]\n", "utf-16")
    with pytest.raises(ConfigError, match=r"config\.toml: not UTF-8"):
        load(str(tmp_path / "config.toml"))


def test_a_bad_file_leaves_the_old_config_in_force(rig):
    rig.configure('[watch]\nmode = "observe"\n')
    rig.configure('[watch]\nmode = "nudge"\ncooldown_seconds = "soon"\n')
    assert "watch.cooldown_seconds" in rig.ask("status")["daemon"]["problems"][0]
    assert not any(rig.play(*opening(), *stuck(5)))
    rig.configure("")
    assert rig.ask("status")["daemon"]["problems"] == []
    assert nudges(rig.play(*stuck(1)))


def test_a_typo_and_a_restart_do_not_bring_the_defaults_into_force(rig):
    good = '[retention]\ndays = 3650\n[redaction]\npatterns = ["ACME-[0-9]+"]\n'
    rig.configure(good)
    rig.play(*opening(), p.session_end())
    rig.configure(good + "[watch]\ncooldwn_seconds = 1\n")
    rig.restart()
    rig.wait(200 * 86400)
    rig.play(p.prompt("Rotate ACME-12345 today.", session_id="later"))
    assert [each["goal"][:17] for each in rig.ask("sessions")] == ["Rotate [REDACTED]", "Fix the rounding "]


def test_a_saved_file_reaches_the_hooks_by_itself(running):
    running.play(p.session_start())
    assert running.cli("consciousness brief").stdout == "[C:CON r=1.00 IC=1.00]\n"
    running.configure("brief_to_model = true\n")
    output = wait_until(lambda: (text := running.cli("consciousness brief").stdout).startswith("{") and text)
    assert json.loads(output)["hookSpecificOutput"]["additionalContext"] == "[C:CON r=1.00 IC=1.00]"


def test_what_cgctl_config_prints_is_a_config_file(instance):
    assert msgspec.convert(tomllib.loads(instance.cgctl("config").stdout), Config) == Config()
    assert instance.cgctl("config", "--path").stdout.strip() == instance.home.config
    instance.configure("[watch]\nanswer_calls = 0")
    refused = instance.cgctl("config", "--json")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "watch.answer_calls" in refused.stderr
