from context_graph.daemon.commands._secret_arguments import Redactor as Redactor
from context_graph.daemon.events._redact import MARK as MARK
from context_graph.daemon.events._redact import MAX_PASSES as MAX_PASSES
from context_graph.daemon.events._redact import Span as Span
