from context_graph.daemon.service._playback import *
