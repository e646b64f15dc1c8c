"""JSON files that belong to someone else: read as people save them, written back in their own style, atomically."""

import codecs
import json
import os
import re
import stat
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class InstallError(Exception):
    """Something that the user must put right: its cause, and how."""

    def __init__(self, detail: str, remedy: str = "") -> None:
        super().__init__(f"{detail} {remedy}".rstrip())
        self.detail, self.remedy = detail, remedy


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InstallError(f"Cannot read {path}: {error.strerror}.", "Make it readable.") from error


def parse(data: bytes | None, path: Path) -> Json:
    """A missing or blank file is an empty object."""
    try:
        text = (data or b"").decode("utf-8-sig")
        document = json.loads(text) if text.strip() else {}
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InstallError(f"{path}, line {line}: not UTF-8.", "Save the file as UTF-8.") from error
    except json.JSONDecodeError as error:
        where = f"{path}, line {error.lineno}, column {error.colno}"
        raise InstallError(f"{where}: not valid JSON ({error.msg}).", "Correct that line.") from None
    except RecursionError:
        raise InstallError(f"{path}: nested too deeply to be a settings file.", "Correct the file.") from None
    if not isinstance(document, dict):
        raise InstallError(f"{path}, line 1: expected a JSON object.", "Correct the file.")
    return document


def load(path: Path) -> Json:
    return parse(read(path), path)


def render(document: Json, like: bytes | None = None) -> bytes:
    """`document` with the indent, line ends and byte order mark of the file it replaces."""
    like = like or b""
    indent = re.search(rb'\n([ \t]+)"', like)
    text = json.dumps(document, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    # A lone surrogate cannot be UTF-8, and its backslash form is also its JSON form.
    data = text.encode(errors="backslashreplace")
    if b"\r\n" in like:
        data = data.replace(b"\n", b"\r\n")
    return codecs.BOM_UTF8 + data if like.startswith(codecs.BOM_UTF8) else data


def check_writable(path: Path) -> None:
    target = Path(os.path.realpath(path))
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InstallError(
            f"Cannot write {target}.", "Make it and its folder writable, or name another with --settings."
        )


def write(path: Path, data: bytes) -> None:
    """Replace the file in one step. A symbolic link stays a link, a mode stays as it was, and a new file is private."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            if target.exists():
                os.fchmod(descriptor, stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
