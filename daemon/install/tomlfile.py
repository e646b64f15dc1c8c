"""TOML files that belong to someone else, read and written with their comments and layout."""

import codecs
from pathlib import Path

from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.jsonfile import InstallError, Json


def parse(data: bytes | None, path: Path) -> Json:
    import tomlkit.exceptions  # `cgctl status` reaches this module.

    try:
        return tomlkit.parse((data or b"").decode("utf-8-sig").replace("\r\n", "\n"))
    except UnicodeDecodeError as error:
        raise InstallError(f"{path}: not UTF-8.", "Save the file as UTF-8.") from error
    except tomlkit.exceptions.TOMLKitError as error:
        raise InstallError(f"{path}: not valid TOML ({error}).", "Correct the file.") from None


def load(path: Path) -> Json:
    return parse(jsonfile.read(path), path)


def render(document: Json, like: bytes | None = None) -> bytes:
    import tomlkit

    like, data = like or b"", tomlkit.dumps(document).encode()
    if b"\r\n" in like:
        data = data.replace(b"\n", b"\r\n")
    return codecs.BOM_UTF8 + data if like.startswith(codecs.BOM_UTF8) else data


def survives(document: Json) -> bool:
    """Whether it reads the same once it has been written."""
    import tomllib

    try:
        return document == tomllib.loads(render(document).decode())
    except tomllib.TOMLDecodeError:
        return False


def inline(values: Json) -> Json:
    import tomlkit

    table = tomlkit.inline_table()
    table.update({key: inline(value) if isinstance(value, dict) else value for key, value in values.items()})
    return table
