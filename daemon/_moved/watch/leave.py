from context_graph.daemon.watch._allowances import *
