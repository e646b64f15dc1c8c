"""One pure step from (state, event) to effects, shared by the daemon and by replay."""

from context_graph.daemon import _moved

__path__.append(_moved.folder_of("engine"))
