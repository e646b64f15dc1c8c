from context_graph.daemon.rules._sentences import *
