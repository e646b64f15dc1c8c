from context_graph.daemon.commands._shell import *
