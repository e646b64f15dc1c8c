"""The real Codex CLI, confined as `support.client` confines Claude Code, with a scripted model on the Responses API.

codex = Codex(tmp_path)
codex.install("--client", "codex")
codex.approve_hooks()
model = codex.run([shell("make test"), patch(added="notes.md"), words("fixed")], "fix the build")
"""

import itertools
import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from support.client import KEY, PORT, TIMEOUT, Client, text_of, unavailable
from support.client_model import serve

CONFIG = f"""\
# The scratch user's own comment.
model = "gpt-5.5"
model_provider = "script"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
analytics.enabled = false
features = {{ apps = false, plugins = false, daemon_auto_start = false }}

[model_providers.script]
name = "script"
base_url = "http://127.0.0.1:{PORT}/v1"
env_key = "SCRIPT_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
FULL_CONTEXT = 260_000  # Tokens, at which the client compacts.
_serials = itertools.count(1)


def words(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def tool(name, /, namespace=None, **arguments):
    item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return item | {"namespace": namespace} if namespace else item


def tool_search(query):
    """The client lists the tools of MCP servers only when asked."""
    return {"type": "tool_search_call", "execution": "client", "arguments": {"query": query}}


def shell(command, **options):
    return tool("exec_command", cmd=command, **options)


def free_form(name, text):
    return {"type": "custom_tool_call", "name": name, "input": text}


def patch(*lines):
    return free_form("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""]))


def filling_the_context(item):
    return item | {"tokens": FULL_CONTEXT}


class Script:
    """An item may also be a function from the request to one."""

    def __init__(self, items):
        self.unused, self.requests, self.errors, self.output = list(items), [], [], ""

    def shown(self, index=-1):
        return text_of(self.requests[index]["input"])

    def answer(self, request):
        if "CONTEXT CHECKPOINT COMPACTION" in text_of(request["input"][-1:]):
            return words("The session so far, as the scripted model tells it.")
        self.requests.append(request)
        item = self.unused.pop(0) if self.unused else words("done")
        return item(request) if callable(item) else dict(item)

    def serve(self, listener):
        return serve(listener, _Handler, self)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        item = self.server.model.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        serial, tokens = next(_serials), item.pop("tokens", 10)
        item["id" if item["type"] == "message" else "call_id"] = f"item_{serial}"
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        events = [
            {"type": "response.created", "response": {"id": f"r{serial}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{serial}", "usage": usage}},
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events).encode())

    def log_message(self, *_):
        """The requests are kept on the script instead."""


class Codex(Client):
    def __init__(self, root, env=None):
        super().__init__(root, {"SCRIPT_KEY": KEY} | (env or {}))
        self.folder = self.home / ".codex"
        self.folder.mkdir(exist_ok=True)
        self.config = self.folder / "config.toml"
        self.config.write_text(CONFIG)

    @staticmethod
    def _binary():
        found = next(Path(sys.prefix).glob("codex/node_modules/@openai/codex-*/vendor/*/bin/codex"), None)
        return str(found or unavailable("Codex is not installed: EXTRAS=test,client tests/run"))

    @property
    def transcripts(self):
        return sorted(self.folder.glob("sessions/*/*/*/*.jsonl"))

    def approve_hooks(self):
        """As the user does in `/hooks`."""
        asked = [("initialize", {"clientInfo": {"name": "tests", "version": "1"}})]
        asked.append(("hooks/list", {"cwds": [str(self.project)]}))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with self._confined([self._command, "app-server"], Script([]), None, TIMEOUT, **pipes) as server:
            for number, (method, params) in enumerate(asked):
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                reply = next(each for each in map(json.loads, server.stdout) if each.get("id") == number)
        self.listed = reply["result"]["data"][0]
        with self.config.open("a") as config:
            for hook in self.listed["hooks"]:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def run(self, items=(), prompt="go", args=(), resume=False):
        script = Script(items)
        command = [self._command, "exec", "--skip-git-repo-check", *args, *["resume", "--last"] * resume, prompt]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with self._confined(command, script, None, TIMEOUT, **pipes) as process:
            script.output = process.communicate()[0]
        assert (process.returncode, script.unused) == (0, []), script.output
        return script
