"""`cgctl`, the operator's command: one module for each group of commands."""

from context_graph.daemon import _moved

__path__.append(_moved.folder_of("cgctl"))
