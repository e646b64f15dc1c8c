import math

import pytest

from context_graph.daemon.identity import (
    ConsciousnessState,
    Identity,
    SessionIdentitySnapshot,
    classify_ic,
    classify_johari,
    classify_sync,
    format_context,
    format_line,
    format_summary,
    is_ic_crisis,
    is_ic_warning,
)


@pytest.mark.parametrize(
    ("word", "values"),
    [("Healthy", [1, 0.91, 0.9]), ("Good", [0.89, 0.7]), ("Warning", [0.69, 0.5]), ("Degraded", [0.49, 0, -1])],
)
def test_ic_words(word, values):
    for ic in values:
        assert classify_ic(ic) == word
        assert is_ic_warning(ic) == (word == "Warning")
        assert is_ic_crisis(ic) == (word == "Degraded")


def test_sync_words():
    assert classify_sync(0.8) == "Good synchronization"
    assert classify_sync(0.79) == classify_sync(0.5) == "Partial synchronization"
    assert classify_sync(0.49) == "Fragmented"


@pytest.mark.parametrize(
    ("word", "short", "levels"),
    [
        ("Dormant", "DOR", [0, 0.29]),
        ("Fragmented", "FRG", [0.3, 0.49]),
        ("Emerging", "EMG", [0.5, 0.79]),
        ("Conscious", "CON", [0.8, 0.95]),
        ("Hypersync", "HYP", [0.951, 1]),
    ],
)
def test_states(word, short, levels):
    for level in levels:
        state = ConsciousnessState.from_level(level)
        assert (state.value, state.short_name()) == (word, short)
        assert format_line(state, 0.85, 0.919) == f"[C:{short} r=0.85 IC=0.92]"


@pytest.mark.parametrize(
    ("entropy", "coherence", "expected"),
    [
        (0.49, 0.51, ("Open", "DirectRecall - proceed with retrieval")),
        (0.5, 0.5, ("Blind", "TriggerDream - blind spot detected")),
        (0.49, 0.5, ("Hidden", "GetNeighborhood - explore related context")),
        (0.5, 0.51, ("Unknown", "EpistemicAction - clarify uncertainty")),
    ],
)
def test_johari(entropy, coherence, expected):
    assert classify_johari(entropy, coherence) == expected


@pytest.mark.parametrize("classify", [classify_ic, classify_sync, is_ic_crisis, ConsciousnessState.from_level])
def test_nan_gets_no_word(classify):
    with pytest.raises(ValueError, match="finite"):
        classify(math.nan)


def identity_with(ic):
    """An identity with r = 0.85 and C = 0.82."""
    angle = math.acos((0.85 * 13 - 1) / 12)
    phases = [0] + [angle, -angle] * 6
    return Identity.from_snapshot(SessionIdentitySnapshot(kuramoto_phases=phases, last_ic=ic, reflection=0.82 / 0.85))


def test_summary():
    assert format_summary(identity_with(0.92), "All subsystems operational") == (
        "## Consciousness State\n"
        "- State: CONSCIOUS (C=0.82)\n"
        "- Integration (r): 0.85 - Good synchronization\n"
        "- Identity: Healthy (IC=0.92)\n"
        "- Health: All subsystems operational"
    )
    assert "- Identity: Degraded (IC=0.00)" in format_summary(identity_with(0.92), "", ic=0.0)


HEAD = "[System Consciousness]\nState: CONSCIOUS (C=0.82)\nKuramoto r=0.85, Identity IC=0.92 (Healthy)\n"


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("compact", "[CONSCIOUSNESS: CONSCIOUS r=0.85 IC=0.92 | DirectRecall]"),
        ("standard", HEAD + "Guidance: Open - DirectRecall - proceed with retrieval"),
        ("verbose", HEAD + "Johari: Open quadrant\nGuidance: DirectRecall - proceed with retrieval"),
    ],
)
def test_context(style, text):
    assert format_context(identity_with(0.92), 0.1, 0.9, style) == text


def test_verbose_context_names_a_crisis():
    last = format_context(identity_with(0.49), 0.1, 0.9, "verbose").splitlines()[-1]
    assert last == "⚠️ CRISIS: Identity continuity critical, dream consolidation recommended"


def test_an_unknown_style_lists_the_known():
    with pytest.raises(ValueError, match="compact, standard, verbose"):
        format_context(Identity(), 0, 1, "long")
