import gc
import os
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from support.forker import Forker
from support.instance import Instance, scratch_environment
from support.rig import Rig

# Workers take whole files in this order, and then the rest, so that none is left with a long one at the end.
SLOWEST_FIRST = (
    "packaging/test_install_script.py",
    "client/",
    "daemon/install/test_systemd.py",
    "faults/",
    "shm/test_seqlock_races.py",
    "packaging/",
    "daemon/install/",
    "daemon/cgctl/",
    "daemon/mcp/",
    "hooks/",
    "daemon/search/",
    "daemon/secrets/",
    "daemon/service/",
    "daemon/store/",
    "released/",
)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def rank(item):
        name = item.nodeid.removeprefix("tests/")
        return next((n for n, start in enumerate(SLOWEST_FIRST) if name.startswith(start)), len(SLOWEST_FIRST))

    items.sort(key=rank)


def pytest_collection_finish():
    gc.freeze()  # The modules and tests stay to the end, so the collector need not walk them again and again.


@pytest.fixture(scope="session")
def scratch_homes(tmp_path_factory):
    """A folder of their own, since pytest lists all of its folder to number each new entry."""
    return tmp_path_factory.mktemp("ambient")


@pytest.fixture(autouse=True)
def scratch_home(scratch_homes, monkeypatch):
    """No test can reach the home, the state or the session of whoever runs the tests."""
    root = tempfile.mkdtemp(dir=scratch_homes)
    prefixes = ("CLAUDE", "CODEX", "OPENCODE", "ANTHROPIC", "XDG_", "CONTEXT_GRAPH")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", root)
    monkeypatch.setenv("CONTEXT_GRAPH_HOME", f"{root}/state")
    monkeypatch.setenv("CONTEXT_GRAPH_CLAUDE_POLICY", f"{root}/policy")


@pytest.fixture
def memory_path(scratch_homes):
    """Like `tmp_path`, but in memory if there is such a place, for a test that would spend its time on fsync."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else scratch_homes) as folder:
        yield Path(folder)


@pytest.fixture(scope="session")
def forker(tmp_path_factory):
    with closing(Forker(scratch_environment(tmp_path_factory.mktemp("forker")))) as made:
        yield made


@pytest.fixture
def instance(tmp_path, forker, request):
    """A scratch installation whose daemon has not been started. For a real client it is not forked."""
    made = Instance(tmp_path, None if request.node.get_closest_marker("client") else forker)
    yield made
    made.close()


@pytest.fixture
def running(instance):
    return instance.start()


@pytest.fixture
def rig(tmp_path):
    made = Rig(tmp_path)
    yield made
    made.close()
