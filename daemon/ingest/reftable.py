"""HEAD in a repository that keeps its refs in the reftable format. Starting git would cost more than an event."""

_SYMBOLIC = 3


def head_in(table: bytes) -> str | None:
    """HEAD as a file of that name would give it, or None if the start of this table does not set it."""
    long_ids = table[4:5] == b"\2" and table[24:28] == b"s256"
    at, id_size, name = 28 if table[4:5] == b"\2" else 24, 32 if long_ids else 20, b""
    if not table.startswith(b"REFT") or table[at : at + 1] != b"r":
        return None
    block = table[: int.from_bytes(table[at + 1 : at + 4])]
    end, at = len(block) - 2 - 3 * int.from_bytes(block[-2:]), at + 4  # Offsets of restarts follow the records.
    while at < end and name < b"HEAD":  # The records are sorted, and each name shares a prefix with the one before.
        shared, at = _number(block, at)
        packed, at = _number(block, at)
        length, kind = divmod(packed, 8)
        name = name[:shared] + block[at : at + length]
        _, at = _number(block, at + length)
        size, at = _number(block, at) if kind == _SYMBOLIC else (kind * id_size, at)
        value, at = block[at : at + size], at + size
        if name == b"HEAD":
            return f"ref: {value.decode(errors='replace')}" if kind == _SYMBOLIC else value.hex()
    return None


def _number(data: bytes, at: int) -> tuple[int, int]:
    value = -1
    for byte in data[at : at + 10]:
        value, at = (value + 1) << 7 | byte & 0x7F, at + 1
        if byte < 0x80:
            return value, at
    return 0, len(data)
