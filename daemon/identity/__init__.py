"""Identity continuity: the monitor, crisis detection, oscillators and snapshots."""

from context_graph.daemon.identity.cache import IdentityCache, clear_cache, update_cache, update_cache_from_mcp
from context_graph.daemon.identity.errors import (
    CliExitCode,
    CoreError,
    CorruptedIdentity,
    DatabaseCorruption,
    NotFound,
    SerializationError,
    exit_code_for_error,
)
from context_graph.daemon.identity.history import MAX_HISTORY_LEN
from context_graph.daemon.identity.keys import LATEST_KEY, session_key, temporal_key
from context_graph.daemon.identity.kuramoto import compute_kuramoto_r
from context_graph.daemon.identity.levels import (
    ConsciousnessState,
    IdentityStatus,
    classify_ic,
    classify_johari,
    classify_sync,
    is_ic_crisis,
    is_ic_warning,
    status_ordinal,
)
from context_graph.daemon.identity.live import Identity, IdentityRecord
from context_graph.daemon.identity.manager import (
    DefaultSessionIdentityManager,
    SessionIdentityManager,
    SnapshotCache,
    SnapshotStore,
)
from context_graph.daemon.identity.monitor import (
    CRISIS_EVENT_COOLDOWN,
    CrisisDetectionResult,
    IdentityContinuityMonitor,
)
from context_graph.daemon.identity.snapshot import MAX_TRAJECTORY_LEN, SessionIdentitySnapshot
from context_graph.daemon.identity.text import format_context, format_line, format_summary
from context_graph.daemon.identity.triggers import (
    McpContext,
    check_and_trigger_dream,
    check_entropy_and_trigger,
    trigger_dream_via_mcp,
    wait_for_triggers,
)
from context_graph.daemon.identity.vectors import KURAMOTO_N, cosine_similarity_13d, cross_session_ic

__all__ = [
    "CRISIS_EVENT_COOLDOWN",
    "KURAMOTO_N",
    "LATEST_KEY",
    "MAX_HISTORY_LEN",
    "MAX_TRAJECTORY_LEN",
    "CliExitCode",
    "ConsciousnessState",
    "CoreError",
    "CorruptedIdentity",
    "CrisisDetectionResult",
    "DatabaseCorruption",
    "DefaultSessionIdentityManager",
    "Identity",
    "IdentityCache",
    "IdentityContinuityMonitor",
    "IdentityRecord",
    "IdentityStatus",
    "McpContext",
    "NotFound",
    "SerializationError",
    "SessionIdentityManager",
    "SessionIdentitySnapshot",
    "SnapshotCache",
    "SnapshotStore",
    "check_and_trigger_dream",
    "check_entropy_and_trigger",
    "classify_ic",
    "classify_johari",
    "classify_sync",
    "clear_cache",
    "compute_kuramoto_r",
    "cosine_similarity_13d",
    "cross_session_ic",
    "exit_code_for_error",
    "format_context",
    "format_line",
    "format_summary",
    "is_ic_crisis",
    "is_ic_warning",
    "session_key",
    "status_ordinal",
    "temporal_key",
    "trigger_dream_via_mcp",
    "update_cache",
    "update_cache_from_mcp",
    "wait_for_triggers",
]
