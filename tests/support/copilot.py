"""The real GitHub Copilot CLI, confined as `support.client` confines Claude Code, and with the same scripted model.

copilot = Copilot(tmp_path)
copilot.install("--client", "copilot")
session = copilot.run([shell("make test"), say("fixed")], "fix the build")
"""

import json
import subprocess
import sys
from pathlib import Path

from support.client import KEY, PORT, TIMEOUT, Client, Session, call, unavailable
from support.client_model import Model

OFFLINE = {
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_PROVIDER_TYPE": "anthropic",
    "COPILOT_PROVIDER_BASE_URL": f"http://127.0.0.1:{PORT}",
    "COPILOT_PROVIDER_API_KEY": KEY,
    "COPILOT_MODEL": "claude-sonnet-4.6",
    # The program unpacks 235 MB of itself, which every scratch home can share.
    "COPILOT_PKG_CACHE_HOME": Path(sys.prefix, "clients/copilot-unpacked"),
}


def shell(command, **options):
    return call("bash", command=command, description="A step", **options)


def delegate(prompt):
    return call("task", agent_type="general-purpose", name="helper", description="An errand", prompt=prompt)


def patch(*lines):
    """For a model whose name starts with `gpt`."""
    return call("apply_patch", input="\n".join(["*** Begin Patch", *lines, "*** End Patch", ""]))


class Copilot(Client):
    def __init__(self, root, env=None):
        super().__init__(root, OFFLINE | (env or {}))
        self.folder = self.home / ".copilot"
        self.folder.mkdir(exist_ok=True)

    @staticmethod
    def _binary():
        found = next(Path(sys.prefix).glob("clients/node_modules/@github/copilot-*/copilot"), None)
        return str(found or unavailable("Copilot CLI is not installed: EXTRAS=test,client tests/run"))

    @property
    def transcripts(self):
        return sorted(self.folder.glob("session-state/*/events.jsonl"), key=lambda path: path.stat().st_mtime)

    def run(self, script=(), prompt="go", args=(), cwd=None):
        session = Session(Model(script))
        command = [self._command, "--allow-all-tools", "--output-format=json", *args, "-p", prompt]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with self._confined(command, session.model, cwd, TIMEOUT, **pipes) as process:
            output, session.stderr = process.communicate()
        assert (process.returncode, session.model.unused) == (0, []), output[-3000:] + session.stderr
        session.events = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
        return session

    def _client(self, tools, args):
        return [self._command, "--allow-all-tools", *args]

    def _skip_first_run_questions(self, project):
        (self.folder / "config.json").write_text(json.dumps({"trustedFolders": [str(project)]}))
