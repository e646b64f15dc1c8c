"""The keys under which a store keeps snapshots."""

LATEST_KEY = b"latest"


def session_key(session_id: str) -> bytes:
    return b"s:" + session_id.encode("utf-8", "replace")


def temporal_key(timestamp_ms: int, session_id: str = "") -> bytes:
    """Big-endian, so that keys sort by time."""
    return b"t:" + timestamp_ms.to_bytes(8, "big") + session_id.encode()
