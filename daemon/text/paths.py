"""What a path says of its file."""

DOCUMENTS = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".txt", ".adoc")


def is_document(path: str) -> bool:
    return path.endswith(DOCUMENTS)


def is_inside(path: str) -> bool:
    """Whether a path of an event lies in its project."""
    return not path.startswith(("/", "~", "../"))
