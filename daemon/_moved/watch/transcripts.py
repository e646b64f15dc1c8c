from context_graph.daemon.clients._recordings import *
from context_graph.daemon.clients.claude._records import *
