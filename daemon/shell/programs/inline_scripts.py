"""The files that a Python or JavaScript script writes, where the script is part of the command and names them."""

from context_graph.daemon.lazy import lazy

MAX_SCRIPT_CHARS = 20_000

_PATH = r"""(?:(?:pathlib\.)?Path\()?['"]([\w./@~\[\]-]{1,200})['"]\)?"""
_TARGET = rf"(?:{_PATH}|(\w{{1,40}}))"
# A long string is passed over, since it holds the text of a file and not what this script does.
_STEP = lazy(
    r"'''[\s\S]*?(?:'''|\Z)|\"\"\"[\s\S]*?(?:\"\"\"|\Z)"
    rf"|(?<![\w.])(?:(\w{{1,40}}) ?= ?(?:{_PATH}(?= *(?:[;\n#]|\Z))|(?!=))"
    rf"|open\({_TARGET}, ?(?:mode=)?['\"][wa]"
    rf"|{_TARGET}\.write_(?:text|bytes)\("
    rf"|(?:fs\.|Bun\.)?(?:writeFileSync|(?<=Bun\.)write)\({_TARGET},"
    r"|for (\w{1,40})\b|def \w{1,60}\((\w{1,40}))"
)


def written_by_script(script: str) -> list[str]:
    if "write" not in script and "open(" not in script:
        return []
    variables: dict[str, str | None] = {}
    written = []
    for step in _STEP.finditer(script[:MAX_SCRIPT_CHARS].replace("require('fs').", "fs.")):
        if name := step[1] or step[9] or step[10]:
            variables[name] = step[2]
        elif path := step[3] or step[5] or step[7] or variables.get(step[4] or step[6] or step[8]):
            written.append(path)
    return [] if "chdir(" in script else written
