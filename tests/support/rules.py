"""Calls in a short notation, held against rules. The notation is at the top of tests/daemon/rules/examples.txt."""

from context_graph.daemon.clients.claude.calls import proposal_of, read_call
from context_graph.daemon.clients.fields import Place
from context_graph.daemon.ledger.ledger import Ledger
from context_graph.daemon.rules.breaches import breaches
from context_graph.daemon.rules.instructions import read_instructions
from context_graph.daemon.secrets.redactor import Redactor

PROJECT = "/home/user/shop"
PLACE = Place(PROJECT, PROJECT)


def tool_use(call):
    call = call.replace("¶", "\n")
    verb, path, text = [*call.split(" ", 2), "", ""][:3]
    tool, given = {
        "edit": ("Edit", {"old_string": "old", "new_string": text}),
        "write": ("Write", {"content": text}),
        "read": ("Read", {}),
    }.get(verb, ("Bash", None))
    given = {"command": call} if given is None else {"file_path": f"{PROJECT}/{path}", **given}
    return {"tool_name": tool, "tool_input": given}


def rules_of(markdown, **options):
    return read_instructions(markdown.replace("¶", "\n").encode(), "AGENTS.md", **options).rules


def broken(rules, calls):
    """The rules that the last call breaks."""
    *earlier, last = map(tool_use, calls.split(" ⇒ "))
    ledger = Ledger()
    for use in earlier:
        ledger.take(read_call({**use, "tool_response": {}}, False, PLACE, Redactor()), 0, PROJECT)
    return [breach.rule for breach in breaches(rules, proposal_of(last, PLACE), ledger)]
