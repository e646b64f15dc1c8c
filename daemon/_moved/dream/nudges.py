from context_graph.daemon.dream._nudges import *
