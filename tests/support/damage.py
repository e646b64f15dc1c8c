"""The ways in which a LevelDB folder gets damaged, and a look at a folder that shows any change."""

import os
from pathlib import Path


def largest(folder, pattern):
    return max(Path(folder).glob(pattern), key=lambda file: file.stat().st_size)


def cut(file):
    os.truncate(file, file.stat().st_size // 2)


def flip(file, share=0.5):
    """In place, so that a process that has the file mapped sees it."""
    with file.open("r+b") as stream:
        middle = stream.seek(int(file.stat().st_size * share))
        byte = stream.read(1)[0]
        stream.seek(middle)
        stream.write(bytes([byte ^ 0xFF]))


DAMAGE = {
    "log cut short": lambda folder: cut(largest(folder, "*.log")),
    "a byte of the log": lambda folder: flip(largest(folder, "*.log")),
    "a byte of a table": lambda folder: flip(largest(folder, "*.ldb")),
    "table cut short": lambda folder: cut(largest(folder, "*.ldb")),
    "table missing": lambda folder: largest(folder, "*.ldb").unlink(),
    "MANIFEST cut short": lambda folder: cut(largest(folder, "MANIFEST-*")),
    "CURRENT missing": lambda folder: Path(folder, "CURRENT").unlink(),
}


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}
