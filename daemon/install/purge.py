"""Deleting a home's data. A moved home may be a folder that holds other things too, so only our names go."""

import contextlib
import shutil
from pathlib import Path

from context_graph.daemon.install import record
from context_graph.daemon.install.manager import stderr_file
from context_graph.shm import named, told
from context_graph.shm.home import Home

# What the store and the log leave in the state folder, beside the paths that `Home` names.
WORKING_FILES = ("store.new", "store.old", "store.trial", "daemon.log.[0-9]")


def targets(home: Home) -> list[Path]:
    state, config = Path(home.state), Path(home.config)
    if home.moved:
        names = [home.config, home.store, home.spool, home.aside, home.log, home.lock, home.socket, home.fifo]
        names += [home.dropped, home.suspect, home.last_good_config, home.transfer, home.alive]
        names += [home.unchecked, home.off, home.strangers]
        working = (path for pattern in WORKING_FILES for path in state.glob(pattern))
        paths = [*map(Path, names), *working, stderr_file(home), record.folder(home)]
    else:
        paths = sorted({*state.glob("*"), *config.parent.glob("*")})
    return [path for path in paths if path.is_symlink() or path.exists()]


def purge(home: Home) -> None:
    for path in targets(home):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    for folder in (Path(home.state), Path(home.config).parent):
        with contextlib.suppress(OSError):  # Not empty, or gone already.
            folder.rmdir()
    told.clear(home)
    named.remove_segment(home.name)
    named.remove_queue(home.name)
