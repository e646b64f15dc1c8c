"""Following a lead is not drift: an error, an import or a search result names a file, and the agent looks there.

Only the results of calls that were on course give leads, so a stray call cannot vouch for the next one.
"""

from context_graph.daemon.events.event import Call
from context_graph.daemon.findings.drift.lexicon import Table
from context_graph.daemon.findings.drift.marks import Marks
from context_graph.daemon.lazy import lazy

SLOTS = 2039  # A prime. The results of a dozen calls overwrite most of what came before.
TELLING = 0.4  # A commoner name turns up in results by chance.

_LIBRARY = lazy(r"(?:^|[/\s])(?:node_modules|(?:site|dist)-packages|vendor|pkg/mod|\.cargo/registry|deps)/")


def no_leads() -> Marks:
    return Marks(size=SLOTS)


def note_leads(leads: Marks, call: Call) -> None:
    result = call.result_terms
    leads.add([*result.words, *result.symbols, *map(_stem, result.files)])


def follows_lead(leads: Marks, call: Call, table: Table) -> bool:
    """Whether the call only looks, and at a library or at something that a lead named."""
    if call.writes or call.runs:
        return False
    if _LIBRARY.search(" ".join([*call.reads, call.command])):
        return True
    names = [_name_of(path, table) for path in call.reads] or call.input_terms.symbols
    names = [name for name in names if table.get(name, 1.0) >= TELLING]
    return bool(names) and not leads.missing(names)


def _name_of(path: str, table: Table) -> str:
    """What an import calls the file. One with a common name, such as index.js, goes by its folder."""
    folder, _, name = path.rpartition("/")
    return stem if table.get(stem := _stem(name), 1.0) >= TELLING else folder.rpartition("/")[2] or stem


def _stem(name: str) -> str:
    return name.partition(".")[0]
