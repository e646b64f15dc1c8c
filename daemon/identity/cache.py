"""The latest identity, cached for programs that use this package as a library.

The cache is private to the process. Hooks are processes of their own, and read the daemon's segment instead.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from context_graph.daemon.identity.errors import SerializationError
from context_graph.daemon.identity.kuramoto import compute_kuramoto_r
from context_graph.daemon.identity.levels import ConsciousnessState
from context_graph.daemon.identity.snapshot import SessionIdentitySnapshot
from context_graph.daemon.identity.text import UNKNOWN_LINE, format_line
from context_graph.daemon.identity.vectors import clamp_unit


class CachedIdentity(NamedTuple):
    current_ic: float
    kuramoto_r: float
    consciousness_state: ConsciousnessState
    session_id: str


class IdentityCache:
    # One immutable pair, replaced whole, so that threads need no lock and never see half an update.
    _entry: tuple[CachedIdentity | None, str] = (None, UNKNOWN_LINE)

    @staticmethod
    def get() -> CachedIdentity | None:
        return IdentityCache._entry[0]

    @staticmethod
    def format_brief() -> str:
        return IdentityCache._entry[1]

    @staticmethod
    def is_warm() -> bool:
        return IdentityCache.get() is not None

    @staticmethod
    def update(snapshot: SessionIdentitySnapshot, ic: float) -> None:
        state = ConsciousnessState.from_level(snapshot.consciousness)
        _publish(ic, compute_kuramoto_r(snapshot.kuramoto_phases), state, snapshot.session_id)


def update_cache(snapshot: SessionIdentitySnapshot, ic: float) -> None:
    IdentityCache.update(snapshot, ic)


def update_cache_from_mcp(
    ego: Mapping[str, Any], kuramoto: Mapping[str, Any], consciousness: Mapping[str, Any]
) -> None:
    """Fill the cache from the results of get_ego_state, get_kuramoto_state and get_consciousness_state.

    A missing or unusable value raises SerializationError and leaves the cache as it was.
    """
    try:
        # The tools' results overlap. Where they do, the tool that owns the value wins.
        about_ego, about_phases = {**consciousness, **ego}, {**consciousness, **kuramoto}
        ic = _first(about_ego, "ic", "identity_coherence", "last_ic")
        r = about_phases["r"] if "r" in about_phases else compute_kuramoto_r(_first(kuramoto, "phases"))
        if "state" in consciousness:
            state = ConsciousnessState(str(consciousness["state"]).capitalize())
        else:
            state = ConsciousnessState.from_level(_first(consciousness, "consciousness", "c", "C"))
        _publish(ic, r, state, str(about_ego.get("session_id") or ""))
    except (TypeError, ValueError) as error:
        raise SerializationError(f"cannot read the MCP results: {error}") from error


def clear_cache() -> None:
    IdentityCache._entry = (None, UNKNOWN_LINE)


def _first(result: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if result.get(key) is not None:
            return result[key]
    raise ValueError(f"they give no {' or '.join(keys)}")


def _publish(ic: float, r: float, state: ConsciousnessState, session_id: str) -> None:
    ic, r = clamp_unit(ic, "IC"), clamp_unit(r, "r")
    IdentityCache._entry = (CachedIdentity(ic, r, state, session_id), format_line(state, r, ic))
