"""Where one instance keeps its state, and the names that go with it.

`CONTEXT_GRAPH_HOME` moves everything. The segment and queue are named after the user and the state folder, so
that two instances never meet.
"""

import posix
import sys


def setting(name: bytes) -> str:
    """An environment variable as the process received it, without the cost of importing `os`."""
    os = sys.modules.get("os")
    value: bytes = (os.environb if os else posix.environ).get(name, b"")
    return value.decode("utf-8", "surrogateescape")


def platform() -> str:
    """`linux` or `darwin`. `CONTEXT_GRAPH_PLATFORM` selects the other back end, which is how it is tested."""
    return setting(b"CONTEXT_GRAPH_PLATFORM") or ("darwin" if sys.platform == "darwin" else "linux")


def hash_of(data: bytes) -> int:
    """61 bits that change when `data` does: a polynomial hash, which needs no import."""
    return int.from_bytes(b"\1" + data, "big") * 0x1D2B_F07A_6C93_E451 % 0x1F3D_5B79_A2C4_E69F


class Home:
    def __init__(self, root: str = "") -> None:
        root = root or setting(b"CONTEXT_GRAPH_HOME")
        self.platform = platform()
        self.moved = bool(root)
        if root:
            self.state = settings = _absolute(root)
        elif self.platform == "darwin":
            self.state = settings = _absolute("~/Library/Application Support/context-graph")
        else:
            self.state = _absolute(f"{setting(b'XDG_STATE_HOME') or '~/.local/state'}/context-graph")
            settings = _absolute(f"{setting(b'XDG_CONFIG_HOME') or '~/.config'}/context-graph")
        self.config = f"{settings}/config.toml"
        self.store = f"{self.state}/store"
        self.spool = f"{self.state}/spool"
        self.aside = f"{self.state}/set-aside"
        self.log = f"{self.state}/daemon.log"
        self.lock = f"{self.state}/daemon.lock"
        self.alive = f"{self.state}/alive"  # Its time of change is when the daemon last ran.
        self.socket = f"{self.state}/control.sock"
        self.fifo = f"{self.state}/bell"
        self.dropped = f"{self.state}/dropped"
        self.unchecked = f"{self.state}/unchecked"
        self.strangers = f"{self.state}/strangers"  # Counts the payloads of clients that we do not know.
        self.off = f"{self.state}/off"
        self.suspect = f"{self.state}/suspect"
        self.last_good_config = f"{self.state}/last-good-config.json"
        self.transfer = f"{self.state}/transfer"
        # The name of both segment and queue. macOS allows 31 characters.
        owner = f"{posix.geteuid()}:{_real(self.state)}".encode("utf-8", "surrogateescape")
        self.name = f"/context-graph-{hash_of(owner):016x}"


def _absolute(path: str) -> str:
    if path == "~" or path.startswith("~/"):
        path = setting(b"HOME") + path[1:]
    parts: list[str] = []
    for part in (path if path.startswith("/") else f"{posix.getcwd()}/{path}").split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return "/" + "/".join(parts)


def real_path(path: str) -> str:
    return _real(_absolute(path))


def _real(path: str, links: int = 8) -> str:
    """With links followed, so that every way to a folder gives one name. It need not exist yet."""
    real = ""
    for part in path[1:].split("/"):
        try:
            target = posix.readlink(f"{real}/{part}") if links else ""
        except OSError:
            target = ""
        if target:
            real = _real(_absolute(target if target.startswith("/") else f"{real}/{target}"), links - 1).rstrip("/")
        else:
            real = f"{real}/{part}"
    return real


class UnsafeError(Exception):
    """Another user could read or change what we keep. The message says how to mend it."""


def ensure_private(folder: str) -> None:
    """Make `folder` if it is missing, and refuse one that somebody else owns or can write to."""
    try:
        status = posix.stat(folder)
    except FileNotFoundError:
        _make(folder)
        status = posix.stat(folder)
    if status.st_uid != posix.geteuid():
        raise UnsafeError(f"{folder} belongs to another user; set CONTEXT_GRAPH_HOME to a folder of your own")
    if status.st_mode & 0o022:
        raise UnsafeError(f"other users can write to {folder}; run chmod 700 on it")


def _make(folder: str) -> None:
    parent = folder.rpartition("/")[0]
    if parent and not posix.access(parent, posix.F_OK):
        _make(parent)
    try:
        posix.mkdir(folder, 0o700)
    except FileExistsError:
        pass
