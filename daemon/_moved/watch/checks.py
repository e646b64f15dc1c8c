from context_graph.daemon.commands._counts import *
