"""The message that a command line gives to `git commit`. The line may have been cut short."""

import re

_COMMIT = re.compile(r"(?:^|[;&|(])[ \t]*(?:\w+=\S* +){0,4}git(?: +-[cC] +\S+){0,4} +commit(?= )", re.MULTILINE)
_HEREDOC = re.compile(r"""[^\n;&|]*?<<-? ?['"]?(\w+)['"]?[^\n]*\n(.*?)(?:^\s*\1\b|\Z)""", re.DOTALL | re.MULTILINE)
_OPTION = re.compile(
    r"""(?:\\\n|[^\n;&|'"])*? (?:-[a-z]*m|--message)[ =]?(?:"((?:\\.|[^"\\])*)"?|'([^']*)'?|([^\s;&|]+))""", re.DOTALL
)


def commit_message(command: str) -> str:
    """Empty if it makes no commit, or gives no message. Several are joined."""
    return "\n\n".join(filter(None, (_message(command, found.end()) for found in _COMMIT.finditer(command))))


def _message(command: str, at: int) -> str:
    if heredoc := _HEREDOC.match(command, at):
        return heredoc[2].strip()
    paragraphs = []
    while option := _OPTION.match(command, at):
        paragraphs.append(re.sub(r'\\(["`$\\])', r"\1", option[1]) if option[1] else option[2] or option[3] or "")
        at = option.end()
    return "\n\n".join(paragraphs).strip()
