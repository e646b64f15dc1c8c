from context_graph.daemon.cgctl._trials import *
