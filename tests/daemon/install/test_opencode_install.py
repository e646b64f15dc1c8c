"""Installing into OpenCode adds one file of ours, and touches none of the user's."""

import json
import shutil
import subprocess

import pytest

from context_graph.daemon.clients.opencode.install import loader
from support.client import unavailable

SETTINGS = b'\xef\xbb\xbf{\r\n  // Mine.\r\n  "mcp": {"docs": {"type": "remote"},},\r\n}\r\n'
# Plays the client: one prompt and one call, with what the plugin throws or adds to the settings on stdout.
DRIVER = """
const { ContextGraph } = await import(process.argv[1])
const client = { session: { get: async () => ({ data: { time: { created: Date.now() } } }) } }
const plugin = await ContextGraph({ client, directory: process.cwd() })
const config = { mcp: { docs: {} } }
await plugin.config(config)
await plugin.event({ event: { type: "unheard.of" } })
await plugin["experimental.chat.messages.transform"]({}, { messages: [] })
const call = plugin["tool.execute.before"]({ tool: "bash", sessionID: "s", callID: "c" }, { args: { command: "ls" } })
console.log(JSON.stringify([Object.keys(config.mcp), await call.then(() => "ran", (error) => error.message)]))
"""
DENIAL = json.dumps({"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "A rule."}})


@pytest.fixture
def ours(instance):
    folder = instance.root / "home/.config/opencode"
    (folder / "plugins").mkdir(parents=True)
    (folder / "opencode.jsonc").write_bytes(SETTINGS)
    return folder / "plugins/context-graph.js"


def install(instance, *arguments):
    return instance.invoke("install", "--no-service", "--yes", "--client", "opencode", *arguments)


def files_beside(ours):
    return {path.name: path.read_bytes() for path in ours.parents[1].rglob("*") if path.is_file()}


def doctor(instance, name, **env):
    checks = json.loads(instance.invoke("doctor", "--json", **env).stdout)["checks"]
    return [(check["outcome"], check["detail"]) for check in checks if check["name"] == name]


def test_in_and_out_again(instance, ours):
    assert "--client opencode" in instance.invoke("install", "--no-service", "--yes").stdout
    assert "MCP server" in install(instance).stdout
    assert files_beside(ours).keys() == {"opencode.jsonc", ours.name}
    assert "Already installed" in install(instance).stdout
    assert {outcome for name in ("settings", "mcp") for outcome, _ in doctor(instance, name)} == {"ok"}
    install(instance, "--no-mcp")
    assert loader.setup_in(ours.read_text()).keys() == {"plugin", "guarded", "hooks"}
    assert instance.invoke("uninstall", "--client", "opencode", "--yes").returncode == 0
    assert files_beside(ours) == {"opencode.jsonc": SETTINGS}


def test_a_file_that_is_not_ours_is_never_written_over(instance, ours):
    ours.write_text("export const Mine = async () => ({})\n")
    before = files_beside(ours)
    assert "is not our plugin" in install(instance).stderr
    assert "would not load" in install(instance, "--settings", ours.parents[1] / "opencode.jsonc").stderr
    assert files_beside(ours) == before


@pytest.mark.parametrize(
    ("old", "new", "outcome", "detail"),
    [
        ("/plugin.js", "/gone.js", "failed", "gone.js, which is missing"),
        ('"Stop":', '"Other":', "failed", "lacks the hooks for Stop"),
        ('"hooks":', '"hooks"', "failed", "The hooks are gone"),
        ("export const", "// export const", "warning", "has been edited"),
    ],
)
def test_doctor_finds_damage_and_installing_again_mends_it(instance, ours, old, new, outcome, detail):
    install(instance)
    whole = ours.read_text()
    ours.write_text(whole.replace(old, new))
    assert [(found, detail in said) for found, said in doctor(instance, "settings")] == [(outcome, True)]
    install(instance)
    assert ours.read_text() == whole


def test_doctor_says_what_keeps_the_client_from_loading_plugins(instance, ours):
    assert "npm_config_offline" in install(instance).stdout
    assert doctor(instance, "plugins")[0][0] == "warning"
    (ours.parents[1] / "node_modules").mkdir()
    assert doctor(instance, "plugins") == []
    assert doctor(instance, "plugins", OPENCODE_PURE="1")[0][0] == "failed"


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        (f"echo '{DENIAL}'", "A rule."),
        (f"echo '{DENIAL}'; exit 2", "ran"),
        ("echo '{torn'", "ran"),
        ("echo null", "ran"),
        ("exec tail -f /dev/null", "ran"),
        ("/not/there", "ran"),
    ],
)
def test_the_plugin_stops_a_call_only_for_a_denial(instance, ours, command, outcome):
    node = shutil.which("node") or unavailable("node is not installed")
    install(instance)
    setup = loader.setup_in(ours.read_text())
    setup["hooks"] = {event: {"command": "true", "timeout": 2} for event in setup["hooks"]}
    setup["hooks"]["PreToolUse"]["command"] = command
    setup["plugin"] = str(shutil.copy(setup["plugin"], instance.root / "plugin.mjs"))
    (module := instance.root / "loader.mjs").write_text(loader.text_for(setup))
    done = subprocess.run([node, "--input-type=module", "-e", DRIVER, module], capture_output=True, env={}, check=True)
    assert json.loads(done.stdout) == [["context-graph", "docs"], outcome]
