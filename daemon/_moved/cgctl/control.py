from context_graph.daemon.control._client import *
