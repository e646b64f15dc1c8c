"""`cgctl doctor` passes a sound installation, and for each fault names the cause and a remedy."""

import shutil
import sys

import pytest

from support.machine import Machine, copied_installation


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as scratch:
        yield scratch


def failures(machine):
    failed = {name: check for name, check in machine.doctor(code=1).items() if check["outcome"] == "failed"}
    assert all(check["remedy"] for check in failed.values())
    return {name: f"{check['detail']} {check['remedy']}" for name, check in failed.items()}


def test_a_sound_installation_passes_and_gains_no_session(machine):
    machine.cgctl("install", "--yes")
    passed = {name for name, check in machine.doctor(code=0).items() if check["outcome"] == "ok"}
    assert passed == {"home", "settings", "mcp", "daemon", "versions", "store", "rules", "round trip"}
    assert machine.status()["sessions"] == []


def test_before_install_it_says_to_install_and_creates_nothing(machine):
    report = machine.cgctl("doctor", code=1).stdout
    assert "Run `cgctl install`." in report and "`cgctl start`" in report
    assert not machine.state.exists() and machine.files() == {}


def test_a_stopped_daemon_fails_the_round_trip(machine):
    machine.install()
    found = failures(machine)
    assert set(found) == {"daemon", "round trip"}
    assert "`cgctl start`" in found["daemon"] and "not running" in found["round trip"]


def test_the_round_trip_runs_the_installed_line_and_not_this_program(tmp_path):
    with Machine(tmp_path, copied_installation(tmp_path / "venv")) as machine:
        machine.cgctl("install", "--yes")
        machine.python = sys.executable
        assert "another copy" in machine.doctor(code=0)["settings"]["detail"]

        next(tmp_path.glob("venv/lib/*/site-packages/context_graph/hooks/main.py")).unlink()
        assert list(failures(machine)) == ["round trip"]

        shutil.rmtree(tmp_path / "venv/bin")
        assert set(failures(machine)) == {"settings", "mcp", "round trip"}
        machine.install()
        machine.doctor(code=0)


def test_faults_in_the_clients_files_are_each_named(machine):
    machine.cgctl("install", "--yes")
    machine.write_settings(machine.read_settings() | {"statusLine": {"type": "command", "command": "date"}})
    assert "status line" in machine.doctor(code=0)["settings"]["detail"]

    machine.write_settings({"disableAllHooks": True}, machine.project / ".claude/settings.json")
    machine.registry.write_text("{}")
    found = failures(machine)
    assert "disableAllHooks" in found["settings"] and "not registered" in found["mcp"]

    machine.settings.write_text("{\n\n,")
    assert "line 3" in machine.cgctl("doctor", code=1).stdout


def put_client(machine, version):
    program = machine.root / "versions" / version
    machine.write_settings(b"", program)
    program.chmod(0o755)
    (machine.bin / "claude").symlink_to(program)


@pytest.mark.parametrize(
    ("version", "enabled", "outcome"),
    [("2.1.286", True, "warning"), ("2.1.287", True, "ok"), ("2.1.286", False, "skipped"), ("2.2.0", False, None)],
)
def test_it_knows_the_oldest_client_that_the_plugin_needs(machine, version, enabled, outcome):
    put_client(machine, version)
    machine.write_settings({"enabledPlugins": {"context-graph@context-graph": enabled, "other@market": True}})
    check = machine.doctor(code=1).get("plugin", {})
    assert check.get("outcome") == outcome
    assert ("2.1.287 or later" in check.get("detail", "")) == (version == "2.1.286")


@pytest.mark.parametrize(
    ("policy", "later", "named"),
    [
        ({"disableAllHooks": True}, {}, 'managed-settings.json sets "disableAllHooks"'),
        ({"allowManagedHooksOnly": True}, b"{,", 'managed-settings.json sets "allowManagedHooksOnly"'),
        ({}, {"strictPluginOnlyCustomization": ["hooks"]}, '10-it.json sets "strictPluginOnlyCustomization"'),
        ({"strictPluginOnlyCustomization": ["skills"]}, {}, ""),
        ({"allowManagedHooksOnly": True}, {"allowManagedHooksOnly": False}, ""),
    ],
)
def test_a_managed_policy_that_forbids_our_hooks_is_named(machine, policy, later, named):
    machine.write_settings(policy, machine.root / "policy/managed-settings.json")
    machine.write_settings(later, machine.root / "policy/managed-settings.d/10-it.json")
    warned, check = machine.install().stderr, machine.doctor(code=1)["settings"]
    assert (check["outcome"], bool(warned)) == (("failed", True) if named else ("ok", False))
    assert named in warned and named in check["detail"]


def test_a_policy_that_holds_our_hooks_does_not_forbid_them(machine):
    machine.install()
    policy = {"allowManagedHooksOnly": True, "hooks": machine.read_settings()["hooks"]}
    machine.write_settings(policy, machine.root / "policy/managed-settings.json")
    assert machine.doctor(code=1)["settings"]["outcome"] == "ok"


def test_a_client_too_old_for_the_installed_events_is_named(machine):
    machine.install()
    put_client(machine, "2.1.12")
    assert "Claude Code 2.1.12" in failures(machine)["client"]
    machine.install()
    assert machine.doctor(code=1)["client"]["outcome"] == "ok"


def test_a_state_folder_that_others_can_write_is_named(machine):
    machine.install()
    machine.state.chmod(0o777)
    assert "chmod 700" in failures(machine)["home"]


def test_what_the_daemon_complains_of_is_passed_on(machine):
    machine.install()
    (machine.state / "config.toml").write_text("no such = setting")
    machine.cgctl("start")
    assert "config.toml" in machine.doctor(code=0)["daemon"]["detail"]
