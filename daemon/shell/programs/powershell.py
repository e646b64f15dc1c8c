"""PowerShell's commands for files and folders, as the programs that do the same."""

from typing import NamedTuple

from context_graph.daemon.shell.parts import Word, names

CMDLETS = {
    "remove-item": "rm",
    "copy-item": "cp",
    "move-item": "mv",
    "get-content": "cat",
    "set-location": "cd",
    "push-location": "pushd",
    "pop-location": "popd",
    "add-content": "tee -a",
    "clear-content": "truncate",
    **dict.fromkeys(("set-content", "out-file", "new-item", "tee-object"), "tee"),
}
_PATHS = names("-path -literalpath -filepath")
_VALUED = _PATHS | names(
    "-destination -value -inputobject -encoding -itemtype -type -name -filter -include -exclude -erroraction -tail"
    " -totalcount -head -width"
)
_FLAGS = {"-recurse": "-r", "-force": "-f", "-append": "-a"}


class Equivalent(NamedTuple):
    words: list[Word]
    stdin: Word | None


def equivalent(words: list[Word]) -> Equivalent:
    """The first word is one of `CMDLETS`, in any case."""
    program = CMDLETS[words[0].text.lower()].split()
    options: dict[str, Word] = {}
    operands: list[Word] = []
    rest = iter(words[1:])
    for word in rest:
        if (name := word.text.lower()).startswith("-"):
            options["-path" if name in _PATHS else name] = next(rest, word) if name in _VALUED else word
        else:
            operands.append(word)
    operands = [*filter(None, [options.get("-path"), *operands, options.get("-destination")])]
    text = options.get("-value") or options.get("-inputobject")
    if "-whatif" in options:
        program = ["true"]
    elif program[0] == "tee":
        text, operands = text or next(iter(operands[1:]), None), operands[:1]
        if operands and (inner := options.get("-name")):
            operands = [inner._replace(text=f"{operands[0].text}/{inner.text}")]
        if (kind := options.get("-itemtype") or options.get("-type")) and kind.text.lower() == "directory":
            program = ["mkdir"]
    flags = [word._replace(text=_FLAGS[name]) for name, word in options.items() if name in _FLAGS]
    listed = [word._replace(text=each) for word in operands for each in word.text.split(",") if each]
    return Equivalent([*(words[0]._replace(text=each) for each in program), *flags, *listed], text)
