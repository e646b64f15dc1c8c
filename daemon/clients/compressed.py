"""Reading a file that may be compressed, with gzip or with Zstandard."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

DAMAGE = (EOFError, zlib.error)  # What reading raises from where a compressed file is cut short or damaged.
STEP = 1024  # Bytes unpacked at once. Zstandard can make them 32,000 times as many.


def unpacked(file: io.BufferedReader) -> BinaryIO:
    start = file.peek(4)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return io.BufferedReader(_Stream(_zstandard_pieces(file)))
    return cast(BinaryIO, gzip.GzipFile(fileobj=file)) if start.startswith(b"\x1f\x8b") else file


def _zstandard_pieces(file: BinaryIO) -> Iterator[bytes]:
    """The library's own reader takes a file that is cut short for a whole one."""
    import zstandard

    data = file.read(STEP)
    while data:
        frame = zstandard.ZstdDecompressor().decompressobj()
        while not frame.eof:
            if not data:
                raise EOFError
            try:
                yield frame.decompress(data)
            except zstandard.ZstdError as error:
                raise EOFError from error
            data = frame.unused_data or file.read(STEP)


class _Stream(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
