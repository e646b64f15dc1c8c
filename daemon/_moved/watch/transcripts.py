from context_graph.daemon.clients.claude._transcripts import *
