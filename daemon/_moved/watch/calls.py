from context_graph.daemon.clients.claude._calls import *
