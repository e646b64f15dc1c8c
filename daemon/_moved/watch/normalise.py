from context_graph.daemon.events._normalise import *
