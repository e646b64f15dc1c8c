"""Everything that outlives the daemon, in LevelDB."""

from context_graph.daemon.store.database import STORE_VERSION, NewerStoreError, StoreError
from context_graph.daemon.store.store import Store

__all__ = ["STORE_VERSION", "NewerStoreError", "Store", "StoreError"]
