from context_graph.daemon.commands._forms import *
