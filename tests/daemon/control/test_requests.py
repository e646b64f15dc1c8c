"""Requests and replies are as they are declared, and the daemon keeps a model's requests to its project."""

import inspect
import json
from typing import get_args

import msgspec
import pytest

from context_graph.daemon.control.requests import BY_METHOD, Where
from context_graph.daemon.service.methods import METHODS
from context_graph.daemon.service.methods.asking import RefusalError
from support import payloads as p
from support.scenes import opening, stuck
from support.work import INVOICES, SPRITES

PARAMETERS = {
    "switch": {"off": False},
    "hook": {"payload": p.bash("ls") | {"session_id": ""}},
    "recall": {"query": "sprite"},
    "turns": {"ref": p.SESSION},
    "changers": {"path": "billing/invoice.py"},
    "add_check": {"quote": INVOICES.request, "check": {"commands": ["make deploy"]}},
    "unpin": {"rule": "1"},
    "learn": {"payloads": []},
    "forget": {"project": True, "dry_run": True},
}
FOR_MODELS = [name for name, request in BY_METHOD.items() if request.for_models]


@pytest.fixture
def two_projects(rig):
    rig.play(*opening(), *stuck(5))
    rig.play(*opening(SPRITES, session_id="theirs"), project=rig.root / "elsewhere")
    return rig


def test_each_handler_takes_what_its_request_declares():
    declared = {name: set(each.__struct_fields__) - set(Where.__struct_fields__) for name, each in BY_METHOD.items()}
    assert declared == {name: set(list(inspect.signature(each).parameters)[1:]) for name, each in METHODS.items()}


def test_each_reply_has_its_declared_type(two_projects):
    two_projects.ask("pin", rule="Keep it short")
    for name, request in BY_METHOD.items():
        if name != "import" and (name in PARAMETERS or not any(f.required for f in msgspec.structs.fields(request))):
            (reply,) = get_args(request.__orig_bases__[0])
            assert msgspec.convert(two_projects.ask(name, **PARAMETERS.get(name, {})), reply), name


def test_a_confined_asker_gets_nothing_of_another_project(two_projects):
    for name in FOR_MODELS:
        parameters = {"confined": True, "caller": "theirs", "adopted": "theirs", **PARAMETERS.get(name, {})}
        answer = json.dumps(two_projects.ask(name, **parameters))
        assert "theirs" not in answer and "elsewhere" not in answer, name
        for named in ("theirs", "the"):
            with pytest.raises(RefusalError, match="This project has no session"):
                two_projects.ask(name, **parameters, session_id=named)


def test_a_confined_asker_cannot_write_to_another_projects_session(two_projects):
    with pytest.raises(RefusalError, match="cannot be used in this project"):
        two_projects.ask("hook", confined=True, payload=p.session_start(session_id="theirs"))
    assert two_projects.session("theirs")["calls"] == 4


@pytest.mark.parametrize("name", ["sessions", "export", "forget", "events", "loops"])
def test_the_users_own_methods_refuse_a_confined_asker(two_projects, name):
    with pytest.raises(RefusalError, match="only for the user"):
        two_projects.ask(name, confined=True)
