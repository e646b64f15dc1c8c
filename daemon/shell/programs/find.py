"""Which files a `find` command finds."""

from context_graph.daemon.shell.parts import Program, Word, names

MAX_FOUND = 16
EXECS = names("-exec -execdir -ok -okdir")
# With these, `find` does not match what its first name says.
_UNCLEAR = names("-prune -not ! -regex -path -ipath -wholename")


def found_by(find: Program) -> list[Word]:
    """Patterns that cover what a `find` finds."""
    argv = find.argv
    first = next((at for at, text in enumerate(argv) if text[:1] in "-(!"), len(argv))
    roots = find.args[:first] or (Word("."),)
    tests = argv[: next((at for at, text in enumerate(argv) if text in EXECS), len(argv))]
    named = [find.args[at + 1] for at, text in enumerate(tests[:-1]) if text in ("-name", "-iname")]
    if not _UNCLEAR.isdisjoint(tests) or len(roots) * max(1, len(named)) > MAX_FOUND:
        return [Word(root.text.rstrip("/") + "/**", root.known and root.text != ".", glob=True) for root in roots[:1]]
    return [
        Word(f"{root.text.rstrip('/')}/**/{name.text}", root.known and name.known, root.start, root.end, True)
        for root in roots
        for name in named or [Word("*")]
    ]
