"""The paths that a rule names, as globs, and the match of a path against them."""

import re
from collections.abc import Callable
from functools import lru_cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules.source import RulesError

MAX_GLOBS = 50
MAX_GLOB_CHARS = 200
MAX_WILDCARDS = 4  # Each one multiplies the cost of a near miss.
MAX_ALTERNATIVES = 32

TESTS = (
    *(f"**/{folder}/**" for folder in ("test", "tests", "__tests__", "spec", "e2e", "testdata", "fixtures")),
    *("**/test_*", "**/*_test.*", "**/*.test.*", "**/*.spec.*", "**/*_spec.*", "**/conftest.py", "**/tests.rs"),
)
# Code that is not the product, and prints as a matter of course.
SIDE_CODE = tuple(f"**/{folder}/**" for folder in ("scripts", "examples", "example", "docs", "benches", "tools"))
LANGUAGES = {
    "typescript": ("ts", "tsx", "mts", "cts", "vue", "svelte"),
    "javascript": ("js", "jsx", "mjs", "cjs"),
    "python": ("py", "pyi"),
    "rust": ("rs",),
    "go": ("go",),
    "ruby": ("rb",),
    "java": ("java",),
    "kotlin": ("kt",),
    "swift": ("swift",),
    "css": ("css", "scss"),
    "markdown": ("md", "mdx"),
}
# Folders that mean the same at any depth. Any other name alone is taken to be at the top.
OUTPUTS = frozenset({"dist", "build", "target", "out", "node_modules", "coverage", ".next", ".venv", "__pycache__"})
_ANY_DEPTH = (OUTPUTS - {"build", "out"}) | {"vendor", "generated", "__generated__", "migrations", "__snapshots__"}
_COMMON_FILES = lazy(r"(?i)(?:readme|index|main|__init__|config|mod|lib|types|utils|package|makefile)(?:\.\w+)?")
_SUFFIX = lazy(
    r".*\.(?:[cm]?[jt]sx?|pyi?|rs|go|rb|java|kt|swift|c|h|cpp|cs|php|exs?|lua|sh|sql|mdx?|rst|txt|json[cl]?|ya?ml|toml"
    r"|ini|cfg|lockb?|sum|mod|xml|html|s?css|proto|graphql|snap|pem|key|db|sqlite|csv|ipynb|pbxproj|gradle|dart|pot?"
    r"|tf)"
    r"|\.(?:env|git|\w+rc|\w+ignore|claude|venv|DS_Store)[\w.*-]*|Makefile|Dockerfile|LICENSE|CHANGELOG|node_modules"
)


def is_path(text: str) -> bool:
    """Whether a quote names files, by its shape alone."""
    if not re.fullmatch(r"[\w./*@~{},<>\[\]-]+", text) or text.startswith(("-", "@", "//")):
        return False
    return "/" in text or text.startswith("*") or bool(_SUFFIX.fullmatch(text))


def globs_of(text: str, anywhere: bool = False) -> tuple[str, ...]:
    """Globs for a file or a folder as people write one. Nothing for what is too intricate."""
    name = re.sub(r"<[^<>]*>|\{[^{},]*\}", "*", text).removeprefix("./").removesuffix("/**").removesuffix("/*")
    name, rooted = name.strip("/"), text.startswith(("./", "/"))
    if re.fullmatch(r"\.\w+", name) and _SUFFIX.fullmatch(f"x{name}"):
        name = f"*{name}"
    if not name.strip("./*") or not is_simple(f"**/{name}"):
        return ()
    if name.startswith("~/"):
        name = f"/**/{name[2:]}"
    elif not rooted and not name.startswith("**"):
        is_file = not text.endswith("/") and bool(_SUFFIX.fullmatch(name)) and not _COMMON_FILES.fullmatch(name)
        if anywhere or is_file or "/" in name or "*" in name or name in _ANY_DEPTH:
            name = f"**/{name}"
    return (f"{name}/**",) if text.endswith("/") else (name, f"{name}/**")


def is_simple(glob: str) -> bool:
    alternatives = 1
    for group in re.findall(r"\{[^{}]*\}", glob[:MAX_GLOB_CHARS]):
        alternatives *= group.count(",") + 1
    wild = len(re.findall(r"\*+", glob.removesuffix("/**")))
    intricate = re.search(r"\{[^}]*(?:\{|\.\.)", glob[:MAX_GLOB_CHARS])
    return len(glob) <= MAX_GLOB_CHARS and wild <= MAX_WILDCARDS and alternatives <= MAX_ALTERNATIVES and not intricate


def fits(path: str, globs: tuple[str, ...]) -> bool:
    """A path outside the project fits only a glob that starts at the root too. One with `!` takes paths out."""
    return bool(globs) and _matcher(globs, path.startswith("/"))(path)


@lru_cache(maxsize=2048)
def _matcher(globs: tuple[str, ...], absolute: bool) -> Callable[[str], bool]:
    from wcmatch import glob  # Slow to import, and needed only where a rule names a path.

    if unwanted := tuple(each[1:] for each in globs if each.startswith("!")):
        wanted = tuple(each for each in globs if not each.startswith("!"))
        return lambda path: fits(path, wanted) and not fits(path, unwanted)
    alike = [each for each in globs if each.startswith("/") == absolute]
    patterns, _ = glob.translate(alike, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.CASE, limit=0)
    either = re.compile("|".join(patterns) or "(?!)")
    return lambda path: either.fullmatch(path) is not None


def checked_globs(globs: list[str], name: str) -> tuple[str, ...]:
    if len(globs) > MAX_GLOBS:
        raise RulesError(f"{name} has a list of over {MAX_GLOBS} paths")
    if intricate := next((glob for glob in globs if not is_simple(glob)), None):
        raise RulesError(
            f"{name}: the glob {intricate[:60]!r} is too intricate. One has at most {MAX_GLOB_CHARS} characters, "
            f"{MAX_WILDCARDS} wildcards and a few alternatives."
        )
    return tuple(globs)
