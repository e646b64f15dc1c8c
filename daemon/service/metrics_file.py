"""The metrics file for node_exporter's textfile collector."""

import logging
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec

from context_graph.daemon.control.requests import Where
from context_graph.daemon.service.methods import feedback, looking
from context_graph.daemon.service.methods.asking import Asking, Host
from context_graph.daemon.service.prometheus import render

log = logging.getLogger(__name__)

MODE = 0o644  # node_exporter runs as another user.


def refresh_textfile(daemon: Host, running: bool = True) -> None:
    """Never raises: a metrics file must not stop the daemon, nor pass for a fault of the store."""
    core = daemon.core
    name = core.config.metrics.textfile
    try:
        _replace(Path(name).expanduser(), _text(daemon) if running else render(core.clock.wall()))
    except Exception as error:
        cause = f"{name}: {getattr(error, 'strerror', None) or error}"
        if cause != core.textfile_error:
            log.warning("The metrics file cannot be written: %s", cause)
        core.textfile_error = cause
    else:
        core.textfile_error = ""


def _text(daemon: Host) -> str:
    core, asking = daemon.core, Asking(daemon, Where())
    reports: list[object] = [looking.status(asking)]
    if core.usable:
        reports += [feedback.loops(asking, core.config.slo.window_seconds, brief=True), feedback.slo(asking)]
    return render(core.clock.wall(), *msgspec.to_builtins(reports))


def _replace(path: Path, text: str) -> None:
    """The draft's name does not end in .prom, so the collector never reads half a file."""
    if not path.is_absolute() or path.suffix != ".prom":
        raise ValueError("metrics.textfile must be an absolute path that ends in .prom")
    descriptor, draft = tempfile.mkstemp(".tmp", f".{path.name}.", path.parent)
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            os.fchmod(descriptor, MODE)
            file.write(text)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
