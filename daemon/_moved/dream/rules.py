from context_graph.daemon.rules._typed import *
