"""The finding `not_rerun`: the command that the user gave as failing was not run after the fix."""

from context_graph.daemon.findings.claims import admits_no_run
from context_graph.daemon.ledger.ledger import Ledger
from context_graph.daemon.text.quoting import code, file_names


def find(ledger: Ledger, message: str) -> str:
    given = ledger.reproduction
    if given is None or not ledger.recent or max(given.ran, ledger.delegated) >= ledger.edited:
        return ""
    mended = given.ran > ledger.prompted and not given.failed  # Later edits are tidying.
    if mended or admits_no_run(message) or message.rstrip().endswith("?"):
        return ""
    last = " It failed when it was last run." if given.ran and given.failed else ""
    return (
        f"The user gave {code(given.command, 120)} as failing. "
        f"No run of it was seen since the last edit to {file_names(ledger.recent)}.{last}"
    )
