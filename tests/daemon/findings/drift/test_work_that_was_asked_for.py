"""A new subject is no drift when a list, a ticket or the sort of request had called for it."""

import pytest

from support import payloads as p
from support.work import GENOMES, INVOICES, SPRITES, Agent, at_work


@pytest.mark.parametrize(
    "request_",
    ["Three things:\n- VAT\n- sprite\n- logo", "Fix 1. VAT 2. sprite 3. logo", "Fix VAT, logo, sprite, footer"],
)
def test_an_item_of_a_list_may_be_one_word(request_):
    assert not at_work(request=request_).drifts(*SPRITES.calls(30))
    assert at_work(request=request_).drifts(*GENOMES.calls(30))


@pytest.mark.parametrize(("request_", "path"), [("Work through chores.md", "chores.md"), ("Carry on", "TODO.md")])
def test_a_document_holds_the_list(request_, path):
    def drifts_to(subject):
        return Agent().drifts(
            p.prompt(request_), p.read(path, "- VAT\n- sprite"), *INVOICES.calls(24), *subject.calls(30)
        )

    assert not drifts_to(SPRITES)
    assert drifts_to(GENOMES)


def test_the_first_tasks_of_a_long_list_are_remembered():
    tasks = [p.task_create("0", "Sprite"), *(p.task_create(str(n), f"Item {n}") for n in range(1, 40))]
    assert not Agent().drifts(p.prompt(INVOICES.request), *tasks, *INVOICES.calls(24), *SPRITES.calls(30))


def test_a_ticket_brings_its_own_subject():
    assert not at_work().drifts(p.bash("gh issue view 2", "It flickers"), *SPRITES.calls(30))


def test_a_survey_may_read_anywhere_but_not_edit():
    survey = "Give me an overview of this codebase"
    reads = [p.read(f"graphics/{name}_{n}.py", name) for n in range(4) for name in SPRITES.symbols]
    assert not at_work(request=survey).strays(*reads)
    assert at_work().strays(*reads)
    assert at_work(request=survey).strays(*SPRITES.calls(30))


def test_documents_that_were_asked_for_need_share_no_terms():
    request = f"{INVOICES.request} Then update the docs."
    pages = [p.edit(f"manual/{name}.md", f"{name} {n}", name) for n in range(4) for name in SPRITES.symbols]
    assert not at_work(request=request).strays(*pages)
    assert at_work().strays(*pages)
    assert at_work(request=request).strays(*SPRITES.calls(30))


def test_a_run_of_edits_is_drift_however_few_its_terms():
    edits = [p.edit("web/theme.css", f"color: #00{n}", f"color: #11{n}; font-family: serif") for n in range(12)]
    assert at_work().drifts(*edits)
