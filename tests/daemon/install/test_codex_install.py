"""Installing into Codex leaves all else in its files as it was."""

import json
import tomllib

import pytest

THEIRS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
CONFIGS = {
    "comments": b'# Mine.\nmodel = "o9"  # Best.\n\n[mcp_servers.docs]\ncommand = "docs"\n# Last.\n[tui]\nbell = 1\n',
    "windows": b'\xef\xbb\xbf# Mine.\r\nmodel = "o9"\r\n',
    "inline": b'# Mine.\nmcp_servers = { docs = { command = "docs" } }\n',
    "dotted": b'# Mine.\nmcp_servers.docs.command = "docs"\nmodel = "o9"\n',
}


@pytest.fixture
def folder(instance):
    made = instance.root / "home/.codex"
    made.mkdir()
    return made


def install(instance, *arguments):
    return instance.invoke("install", "--no-service", "--yes", *arguments)


@pytest.mark.parametrize("style", CONFIGS)
def test_in_and_out_again(instance, folder, style):
    config, hooks = folder / "config.toml", folder / "hooks.json"
    config.write_bytes(CONFIGS[style])
    hooks.write_text(json.dumps(THEIRS))
    assert "/hooks" in install(instance, "--client", "codex").stdout
    parsed, original = (tomllib.loads(data.decode("utf-8-sig")) for data in (config.read_bytes(), CONFIGS[style]))
    assert parsed["mcp_servers"].pop("context-graph")["args"][-1] == "mcp"
    assert {"mcp_servers": {}} | original == parsed
    assert b"# Mine." in config.read_bytes()
    document = json.loads(hooks.read_text())
    assert (list(document), document["hooks"]["Stop"][0]) == (["hooks"], THEIRS["hooks"]["Stop"][0])
    assert "Already installed" in install(instance, "--client", "codex").stdout
    assert instance.invoke("uninstall", "--client", "codex", "--yes").returncode == 0
    assert (config.read_bytes(), hooks.read_text()) == (CONFIGS[style], json.dumps(THEIRS))


@pytest.mark.parametrize(("name", "cause"), [("config.toml", "not valid TOML"), ("hooks.json", "not valid JSON")])
def test_an_invalid_file_stops_it_before_anything_is_written(instance, folder, name, cause):
    (folder / name).write_text("{ = oops")
    done = install(instance, "--client", "codex")
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "{ = oops")]


def test_a_plain_install_only_mentions_codex_and_each_client_leaves_alone(instance, folder):
    assert "--client codex" in install(instance).stdout
    assert not list(folder.iterdir())
    install(instance, "--client", "codex")
    assert "Codex skips our hooks" in instance.invoke("doctor").stdout
    instance.invoke("uninstall", "--client", "claude", "--yes")
    assert ((folder / "hooks.json").exists(), (folder.parent / ".claude/settings.json").exists()) == (True, False)
    instance.invoke("uninstall", "--yes")
    assert not list(folder.iterdir())


def test_the_server_goes_where_claude_code_reads_it_when_a_legacy_file_exists(instance):
    install(instance)
    legacy = instance.root / "home/.claude/.config.json"
    legacy.write_text("{}")
    assert f"Claude Code reads {legacy}" in instance.invoke("doctor").stdout
    install(instance)
    assert "context-graph" in json.loads(legacy.read_text())["mcpServers"]
    assert not (instance.root / "home/.claude.json").exists()
