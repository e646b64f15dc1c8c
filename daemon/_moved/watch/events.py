from context_graph.daemon.events._event import *
