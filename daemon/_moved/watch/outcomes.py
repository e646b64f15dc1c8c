from context_graph.daemon.clients.claude._results import has_exit_code as has_exit_code
from context_graph.daemon.clients.claude._results import is_refusal as is_refusal
from context_graph.daemon.clients.claude._results import is_rejection as is_rejection
from context_graph.daemon.commands._failures import *
