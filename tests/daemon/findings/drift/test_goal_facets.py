"""Each of the goal's facets falls for a reason of its own, and says which."""

from support import payloads as p
from support.work import INVOICES, SPRITES, Agent, at_work

FACETS = ("terms", "symbols", "files", "area", "tasks")


def low(bearing):
    return {name: getattr(bearing, name).evidence for name in FACETS if getattr(bearing, name).value < 0.8}


def test_with_no_evidence_every_facet_is_one():
    for bearing in Agent().does(p.bash("ls"), p.prompt("hello"), p.bash("ls")):
        assert [getattr(bearing, name).value for name in FACETS] == [1.0] * 5


def test_new_symbols_in_the_same_file():
    calls = [p.edit(INVOICES.path, "", f"fresh_{name} = other_{name}") for name in "abcdefghijk"]
    facets = low(at_work().does(*calls)[-1])
    assert list(facets) == ["symbols"]
    assert "fresh_k" in facets["symbols"]


def test_new_files_in_the_same_folder():
    facets = low(at_work().does(*(p.read(f"billing/part{n}.py", "round_vat") for n in range(11)))[-1])
    assert list(facets) == ["files"]
    assert "part10.py" in facets["files"]


def test_the_same_file_name_in_other_folders():
    facets = low(at_work().does(*(p.read(f"vendor/copy{n}/invoice.py", "round_vat") for n in range(11)))[-1])
    assert list(facets) == ["area"]
    assert "vendor/copy10/" in facets["area"]


def test_a_neglected_task_until_it_is_closed():
    agent = at_work()
    facets = low(agent.does(p.task_create("1", "Translate the brochure"), *INVOICES.calls(30))[-1])
    assert list(facets) == ["tasks"]
    assert "Translate the brochure" in facets["tasks"]
    assert not any(map(low, agent.does(p.task_update("1"), *INVOICES.calls(30))))


def test_a_task_in_hand_is_not_neglected():
    assert not any(map(low, at_work().does(p.task_create("1", "Fix invoice rounding"), *INVOICES.calls(40))))


def test_a_new_request_sets_old_tasks_aside():
    agent = at_work()
    agent.does(p.task_create("1", "Translate the brochure"), *INVOICES.calls(30), p.prompt(SPRITES.request))
    assert not any(map(low, agent.does(*SPRITES.calls(40))))
