"""The one file that we put in OpenCode's folder of plugins. It holds the commands, and loads `plugin.js`.

This module is a `Format`, whose document is the file's text.
"""

import json
from contextlib import suppress
from pathlib import Path

from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.jsonfile import InstallError, Json

PLUGIN = Path(__file__).parents[1] / "plugin.js"

_HEAD = "// Context Graph. `cgctl install --client opencode` writes this file, and `cgctl uninstall` removes it.\n"
_SETUP = "const setup = "
_TAIL = """

export const ContextGraph = (input) =>
  import(setup.plugin).then((plugin) => plugin.connect(input, setup)).catch(() => ({}))
"""


def text_for(setup: Json) -> str:
    return f"{_HEAD}{_SETUP}{json.dumps(setup, indent=2)}{_TAIL}"


def setup_in(text: str) -> Json:
    """Empty if it is missing or damaged."""
    with suppress(ValueError, RecursionError):
        if isinstance(setup := json.JSONDecoder().raw_decode(text.partition(_SETUP)[2])[0], dict):
            return setup
    return {}


def parse(data: bytes | None, path: Path) -> str:
    text = (data or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if text.strip() and _HEAD not in text:
        raise InstallError(f"{path} is not our plugin.", "Move that file away, or name another with --settings.")
    return text


def load(path: Path) -> str:
    return parse(jsonfile.read(path), path)


def render(document: str, like: bytes | None = None) -> bytes:
    return document.encode()
