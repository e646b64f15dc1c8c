"""Quill takes hooks in a plugin, and the MCP server in `quill.json`."""

import json
import re
from pathlib import Path

from context_graph.daemon.clients.hook_arguments import hook_arguments
from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.installer import Installer, Part, Verdict
from context_graph.daemon.install.launcher import recognise
from context_graph.daemon.install.record import Install

from .. import TITLE
from ..client import CLIENT


class Text:
    def parse(self, data, path):
        return (data or b"").decode()

    def render(self, document, like=None):
        return document.encode()


class QuillInstaller(Installer):
    title = TITLE

    def user_file(self):
        return Path.home() / ".quill/context-graph.js"

    def should_be_offered(self):
        return self.user_file().parent.is_dir()

    def describe(self, path, options, earlier):
        return Install(str(path), str(path.with_name("quill.json")), "", options)

    def events(self, options):
        return list(CLIENT.hooks)

    def hooks_part(self, install, launcher):
        hooks = hook_arguments(CLIENT.hooks, install.options).items()
        script = "".join(f"on.{event}({json.dumps(launcher.hook(*words))});\n" for event, words in hooks)
        return Part(Text(), lambda _: script, lambda _: "", bool)

    def server_part(self, install, launcher):
        return Part(
            jsonfile,
            lambda document: document | {"tools": launcher.cgctl("mcp")},
            lambda document: {key: value for key, value in document.items() if key != "tools"},
            lambda document: "tools" in document,
        )

    def installed_hooks(self, path):
        lines = re.findall(r"on\.(\w+)\((.*)\);", Text().parse(jsonfile.read(path), path))
        return {event: recognise(json.loads(command)) for event, command in lines}

    def server_program(self, install):
        return jsonfile.load(Path(install.registry)).get("tools", [None])[0]

    def checks(self):
        return {"ink": lambda installs: (Verdict("ok", one.settings) for one in installs)}


INSTALLER = QuillInstaller()
