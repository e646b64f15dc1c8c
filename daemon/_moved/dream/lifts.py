from context_graph.daemon.rules._lifts import *
