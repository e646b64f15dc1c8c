"""The real OpenCode, confined as `support.client` confines Claude Code, with a scripted model on chat completions.

opencode = OpenCode(tmp_path)
opencode.install("--client", "opencode")
script = opencode.run([shell("make test"), words("fixed")], "fix the build")
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.chat_model import Script, tool
from support.client import KEY, PORT, TIMEOUT, Client, Terminal, unavailable

FULL_CONTEXT = 200_000  # Tokens.
MODEL = {"limit": {"context": FULL_CONTEXT, "output": 1000}}
CONFIG = {
    "$schema": "https://opencode.ai/config.json",
    "model": "script/script",
    "provider": {
        "script": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"http://127.0.0.1:{PORT}/v1", "apiKey": KEY},
            "models": {"script": MODEL, "gpt-5": MODEL},  # The latter is given patches to edit with.
        }
    },
}
OFFLINE = {f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD")}
OFFLINE["npm_config_offline"] = "true"  # Before it loads any plugin, the client waits for a library from npm.


def shell(command, **options):
    return tool("bash", command=command, **options)


class OpenCode(Client):
    def __init__(self, root, env=None):
        super().__init__(root, OFFLINE | (env or {}))
        self.folder = self.home / ".config/opencode"
        self.database = self.home / ".local/share/opencode/opencode.db"
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "opencode.json").write_text(json.dumps(CONFIG, indent=2))

    @staticmethod
    def _binary():
        found = sorted(Path(sys.prefix).glob("clients/node_modules/opencode-*/bin/opencode"))
        return str(found[0] if found else unavailable("OpenCode is not installed: EXTRAS=test,client tests/run"))

    def run(self, turns=(), prompt="", args=(), cwd=None):
        script = Script(turns)
        script.output = self.command("run", *args, script=script, text=prompt, cwd=cwd)
        assert script.unused == [], script.output
        return script

    def command(self, *arguments, script=None, text="", cwd=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with self._confined([self._command, *arguments], script or Script([]), cwd, TIMEOUT, **pipes) as process:
            output, errors = process.communicate(text)
        assert process.returncode == 0, output + errors
        return output + errors

    @contextlib.contextmanager
    def terminal(self, turns=(), args=()):
        tmux, script = shutil.which("tmux") or unavailable("tmux is not installed"), Script(turns)
        with tempfile.TemporaryDirectory(prefix="cg-") as short:  # A socket's path has a length limit.
            control = [tmux, "-u", "-f", os.devnull, "-S", f"{short}/tmux"]
            with self._confined([*control, "-D"], script, None, TIMEOUT, stdin=subprocess.DEVNULL):
                terminal = Terminal(script, control=control, env=self.env)
                terminal.open([self._command, *args], self.project, 160)
                try:
                    terminal.wait_for("Ask anything")
                    yield terminal
                finally:
                    terminal.close()
