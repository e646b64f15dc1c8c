"""A new client is a package and a row, and each program loads only the parts of a package that it needs."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from context_graph.daemon.install import record
from context_graph.shm.home import Home
from support.machine import Machine

WITH_ROW = f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
from context_graph.daemon.clients.known import PACKAGES
PACKAGES["quill"] = "quill"
from context_graph.daemon.cgctl.main import main
main()
"""
LISTING_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from context_graph.daemon.cgctl.main import main
main()
"""
QUIETLY = ("--no-service", "--yes")


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as scratch:
        yield scratch


def with_quill(machine, *arguments, **options):
    return machine.run(sys.executable, "-c", WITH_ROW, *arguments, **options)


def verdicts(machine):
    checks = json.loads(with_quill(machine, "doctor", "--json", code=None).stdout)["checks"]
    return [(check["name"], check["outcome"], check["detail"]) for check in checks]


def test_a_third_client_is_installed_examined_and_uninstalled(machine):
    plugin, config = machine.home / ".quill/context-graph.js", machine.home / ".quill/quill.json"
    machine.write_settings(b'{ "theme": "sepia" }', config)
    assert "Quill is here too. `cgctl install --client quill`" in with_quill(machine, "install", *QUIETLY).stdout
    before = machine.files()

    said = with_quill(machine, "install", "--client", "quill", "--every-prompt", *QUIETLY).stdout
    assert "hooks for 2 events" in said and "New Quill sessions are watched" in said
    assert {path for path, data in machine.files().items() if before.get(path) != data} == {plugin, config}
    assert "inject-context --from quill" in plugin.read_text()
    assert {
        ("settings", "ok", f"2 events in {plugin}"),
        ("ink", "ok", str(plugin)),
        ("mcp", "ok", f"registered for every project in {config}"),
    } <= set(verdicts(machine))

    whole = plugin.read_text()
    plugin.write_text(whole.splitlines()[0])
    assert ("settings", "failed", f"{plugin} lacks the hooks for calling.") in verdicts(machine)
    remedy = re.search(r"for calling\. Run `cgctl (.*?)`", with_quill(machine, "status", code=3).stdout)[1]
    with_quill(machine, *remedy.split(), *QUIETLY)
    assert plugin.read_text() == whole

    with_quill(machine, "uninstall", "--client", "quill", "--yes")
    assert machine.files() == before


def test_an_unknown_client_is_never_taken_for_another(machine):
    assert "'quill' is not one of" in machine.install("--client", "quill", code=2).stderr
    with_quill(machine, "install", "--client", "quill", *QUIETLY)
    before, complaint = machine.files(), '"quill", which this release does not know'
    assert complaint in machine.cgctl("status", code=3).stdout
    assert complaint in machine.doctor(code=1)["settings"]["detail"]
    assert complaint in machine.cgctl("uninstall", "--yes", code=1).stderr
    assert complaint in machine.install("--settings", machine.home / ".quill/context-graph.js", code=1).stderr
    assert machine.files() == before


def test_one_clients_file_is_not_given_to_another(machine):
    assert (
        "a file of Claude Code" in machine.install("--client", "codex", "--settings", machine.settings, code=1).stderr
    )
    assert machine.files() == {}


@pytest.mark.parametrize(
    ("saved", "client"), [({}, "claude"), ({"client": ""}, "claude"), ({"client": "codex"}, "codex")]
)
def test_the_record_of_an_earlier_release_loads_whole(saved, client):
    choices = {"every_prompt": True, "old_client": True, "status_line": False, "mcp": False}
    row = {"settings": "/s", "registry": "/r", "project": "/p", "inherited": "date"}
    record.make_folder(Home())
    (record.folder(Home()) / "record.json").write_text(json.dumps({"installs": [row | {"options": choices | saved}]}))
    options = choices | {"allow_tools": True, "plain": False, "client": client}
    assert [asdict(one) for one in record.load(Home())] == [row | {"options": options, "allowed": ()}]


def test_status_loads_no_reader(machine):
    machine.install()
    machine.install("--client", "codex")
    loaded = machine.run(sys.executable, "-c", LISTING_MODULES, "status", code=3).stderr
    assert "clients.codex.install.installer" in loaded
    assert not re.findall(r"msgspec|tomlkit|daemon\.(?:engine|secrets)|clients\.\w+\.(?:client|payloads)\b", loaded)


def test_the_daemon_loads_every_reader_as_it_starts_and_no_installer(machine):
    machine.state.mkdir()
    machine.state.chmod(0o777)  # The daemon refuses this folder, and so ends once it has loaded.
    loaded = machine.run(sys.executable, "-c", LISTING_MODULES, "daemon", code=78).stderr
    assert "clients.claude.payloads" in loaded and "clients.codex.payloads" in loaded
    assert not re.findall(r"context_graph\S*\.install\S*", loaded)
