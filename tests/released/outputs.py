"""What a release gives out: the fields of its JSON.

Run by a release's own interpreter, with that release's `tests` on the path, this writes the record that later
releases are held to:

    PYTHONPATH=RELEASE/tests RELEASE/.venv/bin/python -P tests/released/outputs.py COMMIT
"""

import asyncio
import json
import shutil
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from context_graph.daemon.cgctl.main import cgctl
from support import payloads as p
from support.instance import BIN, Instance
from support.scenes import BUILD_ERROR, opening, stuck, unstuck
from support.work import SPRITES

HERE = Path(__file__).parent
KEYED_BY_DATA = ("pattern_frequency", "adaptation_frequency")
CONFIG = "[slo]\nmin_closure_rate = 0.1\nmin_sample = 1\n"

# In order: those that change something come last.
COMMANDS = [
    "status", "why", "events", "report", "report run.jsonl", "brief", "goal", "sessions", "recall lzebra", "loops",
    "slo", "experiment run.jsonl", "replay run.jsonl", "doctor", "config", "dream --force", "pin Tabs", "unpin Tabs",
    "wrong", "mute", "learn run.jsonl", "import export.jsonl", "backup copy", "repair", "forget --yes earlier",
]  # fmt: skip
METHODS = {
    **{name: {} for name in ("status", "sessions", "why", "timeline", "events", "loops", "slo", "brief", "goal")},
    **{name: {} for name in ("mental_check", "backup", "repair")},
    "dream": {"force": True},
    "recall": {"query": "lzebra"},
    "pin": {"rule": "Spaces"},
    "unpin": {"rule": "Spaces"},
    "mute": {"undo": True},
    "switch": {"off": False},
    "learn": {"payloads": []},
    "forget": {"project": True, "dry_run": True},
    "hook": {"payload": p.failed_bash("make build", BUILD_ERROR)},
}
TOOLS = {
    **{f"get_{name}": {} for name in ("identity_continuity", "ego_state", "kuramoto_state", "consciousness_state")},
    **{name: {} for name in ("get_memetic_status", "get_health_status", "get_brief", "trigger_mental_check")},
    "recall": {"query": "lzebra"},
    "trigger_dream": {"force": True},
    "post_tool_use": {"tool_name": "Bash", "tool_input": {"command": "make build"}, "error": BUILD_ERROR},
    "session_start": {"session_id": "by-tool"},
    "session_end": {},
}


def fields(value, path=""):
    """The path of each field, alone and with the kind of its value."""
    if isinstance(value, list):
        return {found for item in value for found in fields(item, f"{path}[]")}
    if isinstance(value, dict) and not path.endswith(KEYED_BY_DATA):
        return {found for key, item in value.items() for found in {f"{path}.{key}", *fields(item, f"{path}.{key}")}}
    kinds = {bool: "flag", int: "number", float: "number", str: "text", dict: "table"}
    return set() if value is None else {f"{path}:{kinds[type(value)]}"}


def history():
    """A session that got past a failure, and one that is now stuck on it."""
    earlier = {"session_id": "earlier"}
    return [
        *opening(**earlier),
        p.prompt("Never touch the migrations.", **earlier),
        *stuck(5, **earlier),
        *unstuck(**earlier),
        p.session_end(**earlier),
        *opening(),
        p.subagent_start("helper", SPRITES.request),
        *SPRITES.calls(1, agent_id="helper"),
        *stuck(5),
    ]


def collect(root):
    """The fields of every command, control method and tool, from one real daemon."""
    with closing(Instance(root)) as instance:
        instance.configure(CONFIG)
        instance.start().play(*history())
        instance.ask("dream")
        (instance.project / "run.jsonl").write_text("".join(json.dumps(each) + "\n" for each in history()))
        parcel = instance.ask("export")
        shutil.copy(parcel["path"], instance.project / "export.jsonl")
        found = {"method export": parcel, "method import": _import(instance, parcel["path"])}
        found |= {f"method {name}": instance.ask(name, **parameters) for name, parameters in METHODS.items()}
        found |= asyncio.run(_tools(instance))
        instance.play(*stuck(1))
        found |= {f"cgctl {line}": _run(instance, line) for line in COMMANDS}
        found |= {"method wrong": instance.ask("wrong")}
        instance.stop()
        found["cgctl status, with no daemon"] = _run(instance, "status")
    return {name: sorted(fields(value)) for name, value in found.items()}


def _import(instance, path):
    shutil.copy(path, Path(instance.home.transfer, "again"))
    return instance.ask("import", name="again")


def _run(instance, line):
    with chdir(instance.project):
        done = CliRunner().invoke(
            cgctl, [*line.split(), "--json"], env=instance.env | {"CLAUDE_CODE_SESSION_ID": p.SESSION}
        )
    assert done.stdout, f"{line}: {done.stderr} {done.exception!r}"
    one_a_line = line.startswith(("events", "replay"))
    return [json.loads(each) for each in done.stdout.splitlines()] if one_a_line else json.loads(done.stdout)


async def _tools(instance):
    server = StdioServerParameters(command=str(BIN / "cgctl"), args=["mcp"], env=instance.env, cwd=instance.project)
    async with Client(server) as client:
        listed = {
            tool.name: dict.fromkeys(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools
        }
        results = {name: await client.call_tool(name, arguments) for name, arguments in TOOLS.items()}
    assert not [result.content for result in results.values() if result.is_error]
    return {"tools' arguments": listed} | {f"tool {name}": each.structured_content for name, each in results.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record = collect(Path(scratch))
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in record.items()]
    (HERE / f"outputs-{sys.argv[1]}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
