import os

import pytest

from support.instance import Instance
from support.rig import Rig


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test can reach the home, the state or the session of whoever runs the tests."""
    root = tmp_path_factory.mktemp("ambient")
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "ANTHROPIC", "XDG_", "CONTEXT_GRAPH"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("CONTEXT_GRAPH_HOME", str(root / "state"))


@pytest.fixture
def instance(tmp_path):
    """A scratch installation whose daemon has not been started."""
    made = Instance(tmp_path)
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
