"""The message that a command line gives to `git commit`. The line may have been cut short."""

from context_graph.daemon.shell.grammar import closings
from context_graph.daemon.shell.parts import Program, split_arguments
from context_graph.daemon.shell.programs.git import read_git
from context_graph.daemon.shell.script import read_script
from context_graph.daemon.shell.work import Work


def commit_message(command: str) -> str:
    """Empty if it makes no commit, or gives no message. Several are joined."""
    if "commit" not in command:
        return ""
    for closing in ("", *closings(command)):
        if not (script := read_script(command + closing)).doubtful and script.programs:
            break
    return "\n\n".join(filter(None, (_message(program) for program in script.programs if program.work is Work.COMMIT)))


def _message(program: Program) -> str:
    args = read_git(program).args
    paragraphs = []
    for at, word in enumerate(args):
        if word.text.startswith("-") and not (at and args[at - 1].text == "-m"):
            given = split_arguments(args[at : at + 1], ("-m", "--message"))
            if given.has("-m", "--message") and (
                value := given.value("-m", "--message") or next(iter(args[at + 1 :]), None)
            ):
                paragraphs.append(value.text)
    return ("\n\n".join(paragraphs) or (program.stdin.text if program.stdin else "")).strip()
