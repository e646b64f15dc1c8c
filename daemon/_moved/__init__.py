"""Released modules whose code now lives elsewhere. Each old package adds its folder here to its own path."""


def folder_of(package: str) -> str:
    return f"{__path__[0]}/{package}"
