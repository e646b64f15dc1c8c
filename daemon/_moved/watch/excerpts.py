from context_graph.daemon.events._excerpts import *
