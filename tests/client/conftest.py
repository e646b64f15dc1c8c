import pytest

from support.coding import Desk


@pytest.fixture
def desk(instance):
    made = Desk.around(instance)
    instance.start()
    return made
