from context_graph.daemon.commands._failures import *
