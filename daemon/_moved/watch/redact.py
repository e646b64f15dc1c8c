from context_graph.daemon.events._redact import *
