from context_graph.daemon.events._terms import *
