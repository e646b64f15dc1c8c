"""Which files an install touches, and what each of several installs leaves for the others."""

import json
import shutil

import pytest

from support.machine import Machine

MINE = {"statusLine": {"type": "command", "command": "echo mine"}}


def servers(path, project=None):
    document = json.loads(path.read_text())
    return (document["projects"][str(project)] if project else document).get("mcpServers", {})


def test_claude_config_dir_holds_both_files(tmp_path):
    with Machine(tmp_path, CLAUDE_CONFIG_DIR=tmp_path / "user/work") as machine:
        machine.install()
        assert set(machine.files()) == {machine.home / "work/settings.json", machine.home / "work/.claude.json"}


def test_project_scope_writes_the_unshared_file_at_the_top_of_the_repository(machine):
    machine.run("git", "init", "-q")
    (machine.project / "src").mkdir()
    machine.install("--scope", "project", cwd=machine.project / "src")
    assert (machine.project / ".claude/settings.local.json").exists() and not machine.settings.exists()
    assert list(servers(machine.registry, machine.project)) == ["context-graph"]
    assert servers(machine.registry) == {}


def test_a_named_file_gets_the_server_for_its_project_or_else_for_the_user(machine):
    machine.install("--settings", ".claude/settings.json")
    assert "context-graph" in servers(machine.registry, machine.project) and not servers(machine.registry)
    machine.install("--settings", machine.home / "extra.json")
    assert "context-graph" in servers(machine.registry)
    machine.cgctl("uninstall", "--yes")
    assert machine.files() == {}


def test_a_project_install_shows_the_status_line_that_it_would_hide(machine):
    local = machine.project / ".claude/settings.local.json"
    machine.write_settings({"model": "opus"}, local)
    for word in ("first", "second"):
        machine.write_settings({"statusLine": {"type": "command", "command": f"echo {word}"}})
        machine.install("--scope", "project")
        line = machine.read_settings(local)["statusLine"]["command"]
        assert machine.as_client(line, {}).stdout == f"{word} [C:? r=? IC=?]\n"
    machine.write_settings(machine.read_settings(local) | {"model": "haiku"}, local)
    machine.cgctl("uninstall", "--scope", "project", "--yes")
    assert machine.read_settings(local) == {"model": "haiku"}


def test_the_server_stays_while_another_install_uses_it(machine):
    machine.install()
    machine.install("--settings", machine.home / "extra.json")
    machine.cgctl("uninstall", "--settings", machine.home / "extra.json", "--yes")
    assert "context-graph" in servers(machine.registry) and "hooks" in machine.read_settings()
    machine.install("--no-mcp")
    assert not machine.registry.exists()


def test_what_the_client_saved_meanwhile_is_kept(machine):
    theirs = {"numStartups": 1, "mcpServers": {"other": {"command": "other"}}}
    machine.write_settings(theirs, machine.registry)
    machine.install()
    machine.write_settings(machine.read_settings(machine.registry) | {"numStartups": 2}, machine.registry)
    machine.cgctl("uninstall", "--yes")
    assert machine.read_settings(machine.registry) == theirs | {"numStartups": 2}


def test_uninstall_works_when_the_record_is_lost(machine):
    machine.write_settings(MINE)
    machine.install()
    shutil.rmtree(machine.state)
    machine.cgctl("uninstall", "--yes")
    assert machine.read_settings() == MINE and not servers(machine.registry)


def test_another_homes_hooks_are_not_ours_to_remove(machine):
    machine.install()
    before = machine.files()
    elsewhere = machine.env | {"CONTEXT_GRAPH_HOME": str(machine.root / "other")}
    assert "Nothing is installed" in machine.cgctl("uninstall", "--yes", env=elsewhere).stdout
    assert machine.files() == before


@pytest.mark.parametrize(
    "arguments",
    [("install", "--scope", "user", "--settings", "a.json"), ("uninstall", "--scope", "project", "--purge")],
)
def test_requests_that_contradict_themselves_are_refused(machine, arguments):
    machine.install()
    before = machine.files()
    machine.cgctl(*arguments, "--yes", code=2)
    assert machine.files() == before


def test_a_state_folder_that_others_can_write_is_refused(machine):
    machine.state.mkdir()
    machine.state.chmod(0o777)
    assert "chmod 700" in machine.install(code=1).stderr
    assert machine.files() == {}
