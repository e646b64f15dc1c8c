"""Installing into Copilot CLI leaves all else in its files as it was."""

import json

import pytest

from context_graph.daemon.clients.copilot.install import registration

DOCS = '"docs": {"command": "docs", "args": ["http://a/*b*/", ",}"]}'
CONFIGS = {
    "plain": f'{{\n    "mcpServers": {{\n        {DOCS}\n    }}\n}}\n',
    "comments": f'// Mine {{.\n{{ /* "mcpServers": 1, */ "mcpServers": {{ // Mine.\n  {DOCS}, // Last.\n}},\n}}',
    "windows": f'\ufeff{{\r\n\t// Mine.\r\n\t"mcpServers": {{{DOCS}}}\r\n}}\r\n',
    "no servers": '{"other": {"mcpServers": {}}}',
    "empty": '{"mcpServers":{}}',
    "only a comment": "// Mine.",
    "by hand": '{"mcpServers": {"context-graph": {"command": "cgctl", "tools": ["recall"]}}}',
}


@pytest.fixture
def folder(instance):
    made = instance.root / "home/.copilot"
    (made / "hooks").mkdir(parents=True)
    return made


def install(instance, *arguments):
    return instance.invoke("install", "--no-service", "--yes", "--client", "copilot", *arguments)


def uninstall(instance):
    assert instance.invoke("uninstall", "--client", "copilot", "--yes").returncode == 0


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("style", CONFIGS)
def test_in_and_out_again(instance, folder, style):
    config, original = folder / "mcp-config.json", CONFIGS[style].encode()
    config.write_bytes(original)
    theirs = registration.load(config).get("mcpServers", {})
    assert install(instance).returncode == 0
    servers, written = registration.load(config)["mcpServers"], config.read_bytes()
    ours = servers.pop("context-graph")
    assert (ours["args"][-1], ours["tools"]) == ("mcp", theirs.pop("context-graph", {"tools": ["*"]})["tools"])
    assert servers == theirs
    assert all(written.count(mark) == original.count(mark) for mark in (b"// Mine", b"// Last", b"\xef\xbb\xbf"))
    assert written.count(b"\r\n") == (written.count(b"\n") if style == "windows" else 0)
    assert "Already installed" in install(instance).stdout
    uninstall(instance)
    assert files(folder) == {"mcp-config.json": original}


@pytest.mark.parametrize(
    "text",
    [
        '{"mcpServers": {"a": {}, // Mine.\n OURS}}',
        '{"mcpServers": {"a": {} /* Mine, */ , OURS,\n}}',
        '{"mcpServers": { // Mine.\n OURS /* , */ , "a": {}}}',
        '{"mcpServers": {OURS, "a": {}, OURS}} // Mine.',
    ],
)
def test_what_the_user_has_changed_since_stays(instance, folder, text):
    install(instance)
    config = folder / "mcp-config.json"
    ours = json.dumps(json.loads(config.read_text())["mcpServers"])[1:-1]
    config.write_text(text.replace("OURS", ours))
    uninstall(instance)
    assert (registration.load(config), "Mine" in config.read_text()) == ({"mcpServers": {"a": {}}}, True)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("mcp-config.json", b"/* a\nb */\n{ oops", "line 3"),
        ("mcp-config.json", b'{"a": "\xff"}', "not UTF-8"),
        ("mcp-config.json", b'{"mcpServers": []}', "must be an object"),
        ("hooks/context-graph.json", b"{ oops", "not valid JSON"),
    ],
)
def test_an_invalid_file_stops_it_before_anything_is_written(instance, folder, name, data, cause):
    (folder / name).write_bytes(data)
    done = install(instance)
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert list(files(folder).values()) == [data]


def test_the_users_hooks_in_a_file_that_they_name_stay_as_they_are(instance, folder):
    theirs = {"hooks": {"Stop": [{"hooks": [{"command": "sleep 0.3; say done"}]}, {"bash": "say bye"}]}}
    (hooks := folder / "hooks/mine.json").write_text(json.dumps(theirs))
    install(instance, "--settings", str(hooks))
    assert json.loads(hooks.read_text())["hooks"]["Stop"][:-1] == theirs["hooks"]["Stop"]
    uninstall(instance)
    assert files(folder) == {"mine.json": json.dumps(theirs).encode()}


def test_doctor_knows_what_keeps_the_hooks_from_running(instance, folder):
    def failures():
        checks = json.loads(instance.invoke("doctor", "--json").stdout)["checks"]
        mine = (check for check in checks if check["name"] in ("settings", "copilot", "mcp"))
        return " ".join(check["detail"] for check in mine if check["outcome"] != "ok")

    install(instance)
    assert failures() == ""
    (folder / "settings.json").write_text('// Mine.\n{"disableAllHooks": true}')
    (folder / "mcp-config.json").unlink()
    hooks = folder / "hooks/context-graph.json"
    hooks.write_text(f"\ufeff{hooks.read_text()}")
    assert all(cause in failures() for cause in ("disableAllHooks", "not registered", "byte order mark"))
