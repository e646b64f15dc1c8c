"""The value of a word: quotes and escapes taken off, and variables that the line itself has set filled in."""

from collections.abc import Callable, Mapping

from tree_sitter import Node

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Word

MAX_ALTERNATIVES, MAX_VALUE_CHARS = 32, 1000

_ESCAPED = lazy(r"\\(?:\n|(.))")
_ESCAPED_IN_QUOTES = lazy(r'\\(?:\n|([$`"\\]))')
_WILD = lazy(r"(?<!\\)[*?]")  # Brackets are more often part of a name, as in `[id].tsx`.
_BRACES = lazy(r"\{([^{},]*(?:,[^{},]*)+)\}")
_PLAIN = frozenset({"word", "number", "variable_name", "test_operator", "regex", "extglob_pattern"})
WORDS = _PLAIN | {
    "string",
    "raw_string",
    "ansi_c_string",
    "translated_string",
    "concatenation",
    "simple_expansion",
    "expansion",
    "command_substitution",
    "process_substitution",
    "arithmetic_expansion",
    "brace_expression",
    "array",
}

# Reads the commands inside a node, and gives what they print if that is known.
Substitute = Callable[[Node], str | None]


def word_of(node: Node, source: str, variables: Mapping[str, Word], substitute: Substitute) -> Word:
    kind, start, end = node.type, node.start_byte, node.end_byte
    text = source[start:end]
    if kind == "$":  # The grammar may part a second variable in one word from its name.
        return Word(text, not source[end : end + 1].strip(), start, end)
    if kind in _PLAIN or not node.is_named:
        glob = ("*" in text or "?" in text) and bool(_WILD.search(text))
        return Word(_ESCAPED.sub(r"\1", text) if "\\" in text else text, True, start, end, glob)
    if kind == "raw_string":
        return Word(text[1:-1], True, start, end)
    if kind == "ansi_c_string":
        return Word(text[2:-1], "\\" not in text, start, end)
    if kind == "concatenation":
        return joined([word_of(part, source, variables, substitute) for part in node.children])
    if kind == "string":
        parts, at = [], start + 1
        for child in node.named_children:
            if child.type != "string_content":
                # The grammar counts the blanks before an expansion as part of it.
                written = source[child.start_byte : child.end_byte]
                begins = child.end_byte - len(written.lstrip())
                parts.append(Word(_ESCAPED_IN_QUOTES.sub(r"\1", source[at:begins])))
                parts.append(word_of(child, source, variables, substitute))
                at = child.end_byte
        parts.append(Word(_ESCAPED_IN_QUOTES.sub(r"\1", source[at : end - 1])))
        return joined(parts)._replace(start=start, end=end)
    text = text.lstrip()
    if kind in ("simple_expansion", "expansion") and (value := variables.get(text.strip("${}"))):
        splits = " " in value.text and not (node.parent and node.parent.type == "string")
        if not splits and len(value.text) <= MAX_VALUE_CHARS:
            return value._replace(start=start, end=end)
    printed = substitute(node)
    return Word(text if printed is None else printed, printed is not None, start, end)


def joined(parts: list[Word]) -> Word:
    text = "".join(part.text for part in parts)
    known, glob = all(part.known for part in parts), any(part.glob for part in parts)
    return Word(text, known, parts[0].start, parts[-1].end, glob)


def alternatives(word: Word, source: str) -> list[Word]:
    """`a.{c,h}` is two words."""
    written = source[word.start : word.end]
    if not word.known or "," not in written or any(sign in written for sign in "'\"\\$"):
        return [word]
    texts = [word.text]
    while len(texts) <= MAX_ALTERNATIVES:
        braces = [_BRACES.search(text) for text in texts]
        if not any(braces):
            return [word._replace(text=text) for text in texts]
        texts = [
            text[: found.start()] + choice + text[found.end() :] if found else text
            for text, found in zip(texts, braces, strict=True)
            for choice in (found[1].split(",", MAX_ALTERNATIVES) if found else [""])
        ]
    return [word._replace(known=False)]
