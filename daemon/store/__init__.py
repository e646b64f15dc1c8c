"""Everything that outlives the daemon, in LevelDB."""

from context_graph.daemon.store.database import STORE_VERSION, NewerStoreError, StoreError
from context_graph.daemon.store.schema import LATEST_KEY, session_key, temporal_key
from context_graph.daemon.store.store import Store

__all__ = ["LATEST_KEY", "STORE_VERSION", "NewerStoreError", "Store", "StoreError", "session_key", "temporal_key"]
