"""What is particular to installing into Codex: the MCP server in its config.toml, and the user's approval."""

import copy
import json
import os
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from context_graph.daemon.clients.codex.places import user_folder
from context_graph.daemon.install import jsonfile, tomlfile
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Launcher, recognise
from context_graph.daemon.install.registration import NAME, entry
from context_graph.shm import VERSION

APPROVE = "Start `codex`, type /hooks, and approve the Context Graph hooks."
PATIENCE = 10  # Seconds.
_SERVERS = "mcp_servers"


def hooks_file() -> Path:
    return Path(user_folder(), "hooks.json")


def is_present() -> bool:
    return bool(shutil.which("codex")) or hooks_file().parent.is_dir()


def load_config(path: str) -> Json:
    return tomlfile.parse(jsonfile.read(Path(path)), Path(path))


def registered(document: Json) -> Json | None:
    servers = document.get(_SERVERS)
    found = servers.get(NAME) if isinstance(servers, dict) else None
    return found if isinstance(found, dict) else None


def with_server(document: Json, launcher: Launcher) -> Json:
    """Whatever else the user has set for our server stays."""
    result = copy.deepcopy(document)
    wanted = {key: value for key, value in entry(launcher).items() if key != "type" and value}
    if (ours := registered(result)) is not None:
        ours.update({key: value for key, value in wanted.items() if ours.get(key) != value})
    elif _SERVERS not in result:
        result[_SERVERS] = {NAME: wanted}
    elif isinstance(result[_SERVERS], dict):
        result[_SERVERS][NAME] = wanted
        if not tomlfile.survives(result):  # Among dotted keys, a table's header would take the keys below it.
            result = copy.deepcopy(document)
            result[_SERVERS][NAME] = tomlfile.inline(wanted)
    else:
        raise InstallError(f'"{_SERVERS}" must be a table. Correct it, or pass --no-mcp.')
    return result


def without_server(document: Json) -> Json:
    result = copy.deepcopy(document)
    if registered(result) is not None:
        del result[_SERVERS][NAME]
        if not result[_SERVERS]:
            del result[_SERVERS]
    return result


def unapproved(hooks: str) -> list[str] | None:
    """The events whose hook of ours Codex would skip. Only it can tell, and None says that it could not be asked."""
    if not (program := shutil.which("codex")):
        return None
    asked = [("initialize", {"clientInfo": {"name": NAME, "version": VERSION}}), ("hooks/list", {"cwds": ["/"]})]
    environment, pipe = os.environ | {"CODEX_HOME": os.path.dirname(hooks)}, subprocess.PIPE
    with (
        suppress(OSError, ValueError, LookupError, TypeError, StopIteration),
        subprocess.Popen(
            [program, "app-server"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
        ) as server,
    ):
        assert server.stdin and server.stdout
        watchdog = threading.Timer(PATIENCE, server.terminate)
        watchdog.start()
        try:
            for number, (method, params) in enumerate(asked):
                server.stdin.write(json.dumps({"id": number, "method": method, "params": params}).encode() + b"\n")
                server.stdin.flush()
                reply = next(each for each in map(json.loads, server.stdout) if each.get("id") == number)
        finally:
            watchdog.cancel()
            server.terminate()
        ours = [hook for hook in reply["result"]["data"][0]["hooks"] if recognise(hook.get("command"))]
        skipped = [hook["eventName"] for hook in ours if hook["trustStatus"] != "trusted" or not hook["enabled"]]
        return skipped if ours else ["any event"]
    return None


def has_approvals(hooks: str, config: str) -> bool:
    state = load_config(config).get("hooks", {}).get("state", {})
    return any(key.startswith((f"{hooks}:", f"{os.path.realpath(hooks)}:")) for key in state)
