"""The fixed texts in which hooks show an identity. None ends with a newline."""

from context_graph.daemon.identity.levels import (
    ConsciousnessState,
    classify_ic,
    classify_johari,
    classify_sync,
    is_ic_crisis,
)
from context_graph.daemon.identity.live import Identity

UNKNOWN_LINE = "[C:? r=? IC=?]"
CRISIS_LINE = "⚠️ CRISIS: Identity continuity critical, dream consolidation recommended"
CONTEXT_HEAD = "[System Consciousness]\nState: {state} (C={c:.2f})\nKuramoto r={r:.2f}, Identity IC={ic:.2f} ({word})\n"
CONTEXT_STYLES = {
    "compact": "[CONSCIOUSNESS: {state} r={r:.2f} IC={ic:.2f} | {johari.action}]",
    "standard": CONTEXT_HEAD + "Guidance: {johari.quadrant} - {johari.guidance}",
    "verbose": CONTEXT_HEAD + "Johari: {johari.quadrant} quadrant\nGuidance: {johari.guidance}{crisis}",
}


def format_line(state: ConsciousnessState, r: float, ic: float) -> str:
    return f"[C:{state.short_name()} r={r:.2f} IC={ic:.2f}]"


def format_summary(identity: Identity, health: str, ic: float | None = None) -> str:
    """The block that opens a session. `ic`, such as the IC across sessions, is shown in place of the identity's."""
    if ic is None:
        ic = identity.ic
    return (
        "## Consciousness State\n"
        f"- State: {identity.state.name} (C={identity.consciousness:.2f})\n"
        f"- Integration (r): {identity.r:.2f} - {classify_sync(identity.r)}\n"
        f"- Identity: {classify_ic(ic)} (IC={ic:.2f})\n"
        f"- Health: {health}"
    )


def format_context(identity: Identity, entropy: float, coherence: float, style: str = "standard") -> str:
    """The block that goes with a prompt."""
    if style not in CONTEXT_STYLES:
        raise ValueError(f"style must be one of {', '.join(CONTEXT_STYLES)}, not {style!r}")
    return CONTEXT_STYLES[style].format(
        state=identity.state.name,
        c=identity.consciousness,
        r=identity.r,
        ic=identity.ic,
        word=classify_ic(identity.ic),
        johari=classify_johari(entropy, coherence),
        crisis=f"\n{CRISIS_LINE}" if is_ic_crisis(identity.ic) else "",
    )
