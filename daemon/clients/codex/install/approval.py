"""Whether the user has approved our hooks, which Codex otherwise skips in silence."""

import json
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from context_graph.daemon.install import tomlfile
from context_graph.daemon.install.installer import Verdict
from context_graph.daemon.install.launcher import recognise
from context_graph.daemon.install.mcp_server import NAME
from context_graph.daemon.install.record import Install
from context_graph.shm import VERSION

APPROVE = "Start `codex`, type /hooks, and approve the Context Graph hooks."
PATIENCE = 10  # Seconds.


def check_approval(installs: list[Install]) -> Iterator[Verdict]:
    for install in installs:
        skipped = _unapproved(install.settings)
        if skipped or (skipped is None and not _has_approvals(install.settings, install.registry)):
            yield Verdict("failed", f"Codex skips our hooks for {', '.join(skipped or ['any event'])}.", APPROVE)
        elif skipped is None:
            detail = "Hooks have been approved, but no `codex` on PATH could say whether that still holds for ours."
            yield Verdict("warning", detail, "Look at /hooks in Codex.")
        else:
            yield Verdict("ok", "Codex runs every hook of ours")


def _unapproved(hooks: str) -> list[str] | None:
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


def _has_approvals(hooks: str, config: str) -> bool:
    state = tomlfile.load(Path(config)).get("hooks", {}).get("state", {})
    return any(key.startswith((f"{hooks}:", f"{os.path.realpath(hooks)}:")) for key in state)
