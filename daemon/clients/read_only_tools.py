"""Our MCP tools that only read. An installer lets its client call these without asking, and needs no SDK to do so."""

READING_TOOLS = (
    "audit",
    "get_brief",
    "get_consciousness_state",
    "get_ego_state",
    "get_health_status",
    "get_identity_continuity",
    "get_kuramoto_state",
    "get_memetic_status",
    "get_turns",
    "recall",
)
