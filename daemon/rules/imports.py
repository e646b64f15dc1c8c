"""The files that an instruction file takes in with an @."""

import re
from pathlib import PurePath

from context_graph.daemon.rules.markdown import prose_of

_IMPORT = r"(?<!\S)@((?:~/|[\w./-])(?:[^\s\\]|\\ ){0,300})"
# The client skips a file with any other ending.
_TEXT = """
    md txt text rst adoc asciidoc org tex latex log diff patch lock
    json yaml yml toml xml csv env ini cfg conf config properties sql graphql gql proto
    html htm css scss sass less vue svelte astro ejs hbs pug jade
    js jsx mjs cjs ts tsx mts cts py pyi pyw rb erb rake go rs java kt kts scala swift c h cc cpp cxx hpp hxx cs
    php pl pm lua r dart ex exs erl hrl clj cljs cljc edn hs lhs elm ml mli f f90 f95 for
    sh bash zsh fish ps1 bat cmd cmake make makefile gradle sbt
"""
_ENDINGS = frozenset({"", *(f".{ending}" for ending in _TEXT.split())})


def imports_in(text: str) -> list[str]:
    """As written after the @. The caller decides which of them are files that may be followed."""
    written = (path for piece in prose_of(text) for path in re.findall(_IMPORT, piece)) if "@" in text else ()
    paths = (path.partition("#")[0].rstrip(".,;:!?)").replace("\\ ", " ") for path in written)
    return list(dict.fromkeys(path for path in paths if path and PurePath(path).suffix.lower() in _ENDINGS))
