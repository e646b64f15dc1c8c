import pytest

from context_graph.shm.home import Home
from context_graph.shm.writer import Writer
from support.instance import remove_ipc


@pytest.fixture
def home(memory_path):
    made = Home(str(memory_path / "state"))
    yield made
    remove_ipc(made)


@pytest.fixture
def writer(home):
    made = Writer(home)
    yield made
    made.close()
