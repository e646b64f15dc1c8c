"""What a path says of its file."""

from collections.abc import Collection

DOCUMENTS = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".txt", ".adoc")


def is_document(path: str) -> bool:
    return path.endswith(DOCUMENTS)


def is_code(path: str) -> bool:
    """Whether a change to it is one that the project's checks bear on."""
    folder, _, name = path.rpartition("/")
    of_git = name == ".gitignore" or f"{folder}/".startswith(".git/")
    # Capitals with no ending are a note, as LICENSE and COMMIT_MSG are. So is a scratch file.
    is_note = is_document(path) or name.endswith((".log", ".tmp", ".msg")) or ("." not in name and name.isupper())
    return is_inside(path) and not (of_git or is_note)


def is_inside(path: str) -> bool:
    """Whether a path of an event lies in its project."""
    return not path.startswith(("/", "~", "../"))


def holds_any(path: str, files: Collection[str]) -> bool:
    """Whether it is one of the files, or a folder with one. A folder ends in a slash, as git writes it."""
    return path in files or (path.endswith("/") and any(file.startswith(path) for file in files))
