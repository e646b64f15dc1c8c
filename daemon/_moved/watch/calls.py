from context_graph.daemon.clients._calls import *
from context_graph.daemon.clients._fields import *
from context_graph.daemon.clients.claude._calls import *
from context_graph.daemon.clients.claude._results import BOOKKEEPING as BOOKKEEPING
from context_graph.daemon.commands._record import COMMAND_LIMIT as COMMAND_LIMIT
from context_graph.daemon.events._kinds import CallKind, tools_of

EDITORS = tools_of(CallKind.EDIT)
LOOKUPS = tools_of(CallKind.LOOKUP, CallKind.FETCH)
DELEGATES = tools_of(CallKind.DELEGATE)
SILENT_NO = ("Exit code 1", "Exit code 144")
