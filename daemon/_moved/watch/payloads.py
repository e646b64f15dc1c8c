from context_graph.daemon.clients.claude._payloads import *
