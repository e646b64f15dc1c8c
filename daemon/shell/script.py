"""A walk over the parse of a command, which lists its programs in the order in which they start.

The tree is trusted for words and for nesting. Words are gathered into commands here, because the grammar hangs a
redirection on a whole list, and runs lines together after a long pipeline.
"""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tree_sitter import Node

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.grammar import MAX_CHARS, lifted_from, parse
from context_graph.daemon.shell.launch import ASSIGNMENT, launch
from context_graph.daemon.shell.parts import Assignment, Program, Redirect, Word, moved, names
from context_graph.daemon.shell.rough import tokens
from context_graph.daemon.shell.words import WORDS, alternatives, joined, word_of
from context_graph.daemon.shell.work import Work

MAX_PROGRAMS, MAX_DEPTH, MAX_ROUNDS, MAX_NODES = 300, 40, 16, 6000

_PLAIN_COMMAND = lazy(r"[\w./-]++(?: [\w./:=,@+~-]++)*+", re.ASCII)
_JOINTS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&", ";": ";", ";;": ";"}
_BRANCHES = names("if_statement while_statement case_statement c_style_for_statement function_definition")
_SIMPLE = names("command command_name declaration_command unset_command")
_KEYWORDS = names("if then elif else fi while until do done esac ! { }")
_DECLARATIONS = names("export local declare readonly typeset")


class _TooMuchError(Exception):
    pass


@dataclass(slots=True)
class Script:
    programs: list[Program] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    doubtful: list[Program] = field(default_factory=list)
    unknown: bool = False
    nodes: int = 0  # Visited so far.


@lru_cache(maxsize=128)  # The search index and the audit ask again, after a whole batch of calls.
def read_script(command: str) -> Script:
    script = Script()
    try:
        _Walk(script, command, Program(""), 0).run()
    except _TooMuchError:
        script.unknown = True
    return script


class _Walk:
    def __init__(self, script: Script, source: str, outer: Program, depth: int, within: Word | None = None) -> None:
        """`within` is the word that holds `source`, as after `bash -c`."""
        self.script, self.source, self.depth, self.within = script, source, depth, within
        self.shift: int | None = 0  # From our offsets to the command's. None where escapes have changed them.
        self.via, self.elsewhere, self.captured = outer.via, outer.elsewhere, outer.captured
        self.folder, self.joint, self.conditional = outer.folder, outer.joint, outer.conditional
        self.before: list[str | None] = []  # The folders that `popd` and `cd -` go back to.
        self.variables = {"HOME": Word("~")}
        self.documents: dict[int, Word] = {}
        self.last: Program | None = None
        self.end = 0  # Of the last piece of the command in hand.
        self.words: list[Word] = []
        self.env: list[Assignment] = []
        self.redirects: list[Redirect] = []
        self.stdin: Word | None = None

    def run(self) -> None:
        if not (parsed := parse(self.source)):
            self.read_roughly(0)
            return
        self.documents, root = parsed.documents, parsed.root
        nodes = root.children
        for at, node in enumerate(nodes):
            if node.has_error or root.is_error:
                self.finish()
                self.guess(nodes[at:])
                self.read_roughly(node.start_byte)
                return
            self.visit(node, "")
        self.finish()

    def guess(self, nodes: list[Node]) -> None:
        """What the grammar makes of the text from its error on."""
        script = Script(assignments=self.script.assignments, nodes=self.script.nodes)
        walk = _Walk(script, self.source, self.setting(), self.depth, self.within)
        walk.shift, walk.documents, walk.variables = self.shift, self.documents, dict(self.variables)
        try:
            for node in nodes:
                walk.visit(node, "")
            walk.finish()
        finally:
            self.script.doubtful += script.programs + script.doubtful
            self.script.nodes = script.nodes

    def read_roughly(self, start: int) -> None:
        self.script.unknown = True
        if len(self.source) > MAX_CHARS:
            return
        code, documents = lifted_from(self.source, set())
        folders: list[str | None] = []
        rest = iter(tokens(self.source, code.decode(), start))
        for word, is_sign in rest:
            self.script.nodes += 1
            if not is_sign:
                self.take_roughly(word)
            elif "<" in word.text or ">" in word.text:
                if following := next(rest, None):
                    self.direct(word.text.rstrip("!"), following.word, documents.get(word.end - 1))
            elif word.text == ")" and not folders:  # It ends a pattern of `case`.
                self.words = []
            else:
                self.finish(apart=word.text in ("|", "|&", "&"))
                self.joint = _JOINTS.get(word.text, self.joint)
                if word.text == "(":
                    folders.append(self.folder)
                elif word.text == ")":
                    self.folder = folders.pop()
        self.finish()

    def take_roughly(self, word: Word) -> None:
        if self.words:
            self.words.append(word)
        elif word.text in _KEYWORDS or word.text.endswith("()"):
            self.conditional = True
        elif named := ASSIGNMENT.match(self.source, word.start, word.end):
            self.env.append(Assignment(named[1], word._replace(text=word.text[len(named[0]) :], start=named.end())))
        else:
            self.words.append(word)

    def visit(self, node: Node, parent: str) -> None:
        kind = node.type
        self.script.nodes += 1
        if self.script.nodes > MAX_NODES:
            raise _TooMuchError
        if kind in WORDS or (parent in _SIMPLE and not node.is_named):
            self.take(node)
        elif kind in _JOINTS:
            self.finish(apart=kind in ("|", "|&", "&"))
            self.joint = _JOINTS[kind]
        elif kind == "variable_assignment":
            self.assign(node)
        elif kind in ("file_redirect", "herestring_redirect"):
            self.redirect(node)
        elif kind in ("command", "command_name"):
            if not self.take_plain(node):
                for child in node.children:
                    self.visit(child, kind)
        elif kind in ("list", "pipeline", "redirected_statement"):
            self.chain(node)
        elif kind == "heredoc_redirect":  # One that was not lifted has no body, or a very odd mark.
            self.script.unknown = True
        elif not node.is_named:
            self.finish()
        elif kind != "comment":
            self.descend()
            self.compound(node)
            self.depth -= 1

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _TooMuchError

    def chain(self, node: Node) -> None:
        """A long list is a deep tree, though nothing in it is nested."""
        pending = [node]
        while pending:
            if (node := pending.pop()).type in ("list", "pipeline", "redirected_statement"):
                pending += reversed(node.children)
            else:
                self.visit(node, "")

    def compound(self, node: Node) -> None:
        kind = node.type
        self.reach(node)
        if kind == "test_command" or (kind == "compound_statement" and node.children[0].type == "(("):
            self.substitute(node)
            self.words.append(Word("test", True, node.start_byte, node.end_byte))
        elif kind == "for_statement":
            self.loop(node)
        elif kind == "subshell":
            self.finish()
            folder, variables = self.folder, dict(self.variables)
            for child in node.children:
                self.visit(child, kind)
            self.folder, self.variables = folder, variables
        elif kind in _BRANCHES or kind == "case_item":
            self.branch(node)
        else:
            self.end = node.start_byte
            for child in node.children:
                self.visit(child, kind)
        self.end = node.end_byte

    def branch(self, node: Node) -> None:
        folder, conditional = self.folder, self.conditional
        for child in node.children:
            self.conditional |= child.type in ("then", "do_group", "case_item", "compound_statement")
            if child.type in WORDS or child.type.endswith("_expression"):
                self.substitute(child)
            else:
                self.visit(child, "")
        self.finish()
        self.conditional = conditional
        self.folder = folder if folder == self.folder else None

    def loop(self, node: Node) -> None:
        """A loop over a few words that are all known is read once for each."""
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        if not (variable and body):
            return
        name, conditional = self.source[variable.start_byte : variable.end_byte], self.conditional
        words = [self.word(value) for value in node.children_by_field_name("value")]
        values = [value for word in words for value in alternatives(word, self.source)]
        if not 0 < len(values) <= MAX_ROUNDS or not all(value.known for value in values):
            values, self.conditional = [Word("$" + name, known=False)], True
        for value in values:
            self.variables[name] = value
            self.visit(body, "")
        self.conditional = conditional

    def reach(self, node: Node) -> None:
        """End the command in hand if a new line comes before this node."""
        gap = self.source[self.end : node.start_byte]
        if "\n" in gap and "\n" in gap.replace("\\\n", "").replace("\\\r\n", ""):
            self.finish()

    def word(self, node: Node) -> Word:
        return word_of(node, self.source, self.variables, self.substitute)

    def take(self, node: Node) -> None:
        self.reach(node)
        word = self.word(node)
        if self.words and self.source[self.words[-1].end : word.start] in ("", "\\\n"):
            word = joined([self.words.pop(), word])
        self.words += alternatives(word, self.source) if "{" in word.text else [word]
        self.end = node.end_byte

    def take_plain(self, node: Node) -> bool:
        """Most commands are bare words on one line, and need no walk."""
        start, end = node.start_byte, node.end_byte
        if self.words or not _PLAIN_COMMAND.fullmatch(self.source, start, end):
            return False
        self.reach(node)
        for text in self.source[start:end].split(" "):
            self.words.append(Word(text, True, start, start + len(text)))
            start += len(text) + 1
        self.end = end
        return True

    def assign(self, node: Node) -> None:
        self.reach(node)
        name = self.source[node.start_byte : node.children[0].end_byte]
        given = node.child_by_field_name("value")
        value = self.word(given) if given else Word("", True, node.end_byte, node.end_byte)
        self.env.append(Assignment(name, value._replace(known=False) if node.children[1].type == "+=" else value))
        self.end = node.end_byte

    def redirect(self, node: Node) -> None:
        self.reach(node)
        targets = [child for child in node.named_children if child.type != "file_descriptor"]
        sign = self.source[node.start_byte : targets[0].start_byte if targets else node.end_byte].strip()
        self.end = node.start_byte + len(sign)
        if targets and not sign.endswith("&-"):
            target = self.word(targets.pop(0))
            while targets and targets[0].start_byte == target.end:
                target = joined([target, self.word(targets.pop(0))])
            if target.text == "!" and targets:  # zsh's `>!`.
                target = self.word(targets.pop(0))
            self.end = target.end
            self.direct(sign, target, self.documents.get(node.start_byte + len(sign) - 1))
        for extra in targets:
            self.visit(extra, "")
        self.end = node.end_byte

    def direct(self, sign: str, target: Word, document: Word | None) -> None:
        if document:
            self.stdin = document
            self.script.unknown |= not document.known and ("$(" in document.text or "`" in document.text)
        elif sign == "<<<":
            self.stdin = target
        elif not (sign.endswith("&") and (target.text.isdigit() or target.text == "-")):
            self.redirects.append(Redirect(sign, target))

    def substitute(self, node: Node) -> str | None:
        """Read the commands inside a word. What they print is known in the idiom `$(cat <<EOF ...)`."""
        self.descend()
        printed = None
        if node.type in ("command_substitution", "process_substitution"):
            inner = _Walk(self.script, self.source, self.setting(), self.depth, self.within)
            inner.captured, inner.shift, inner.end = True, self.shift, node.start_byte
            inner.variables, inner.documents = dict(self.variables), self.documents
            first = len(self.script.programs)
            for child in node.children:
                inner.visit(child, "")
            inner.finish()
            alone = len(self.script.programs) == first + 1 and node.type == "command_substitution"
            if alone and (output := _printed(inner.last)) and output.known and inner.documents:
                printed = output.text.rstrip("\n")
        else:
            for child in node.named_children:
                self.substitute(child)
        self.depth -= 1
        return printed

    def setting(self) -> Program:
        program = Program("")
        program.via, program.folder, program.joint = self.via, self.folder, self.joint
        program.conditional, program.captured, program.elsewhere = self.conditional, self.captured, self.elsewhere
        return program

    def placed(self, word: Word) -> Word:
        if not self.within:
            return word
        if self.shift is None:
            return word._replace(start=self.within.start, end=self.within.end)
        return word._replace(start=word.start + self.shift, end=word.end + self.shift)

    def finish(self, apart: bool = False) -> None:
        """Close the command in hand. `apart` says that it runs in a shell of its own, as in a pipeline."""
        if not (self.words or self.env or self.redirects or self.stdin):
            return
        if len(self.script.programs) >= MAX_PROGRAMS:
            raise _TooMuchError
        program = self.setting()
        program.words, program.env, program.redirects = tuple(self.words), tuple(self.env), tuple(self.redirects)
        if self.within:
            program.words = tuple(map(self.placed, self.words))
            program.env = tuple(Assignment(name, self.placed(value)) for name, value in self.env)
            program.redirects = tuple(Redirect(sign, self.placed(target)) for sign, target in self.redirects)
        program.stdin = self.placed(self.stdin) if self.stdin else _printed(self.last) if self.joint == "|" else None
        if not self.words or self.words[0].text in _DECLARATIONS:
            sure = not self.conditional and self.joint != "||"
            for name, value in self.env:
                self.variables[name] = value if value.known and sure else Word("$" + name, False)
        self.words, self.env, self.redirects, self.stdin = [], [], [], None
        if program.words or program.redirects:
            self.start(program)
            if not (apart or self.joint == "|" or program.elsewhere):
                self.follow(program)
        self.script.assignments += program.env
        self.joint = ";"

    def start(self, program: Program) -> None:
        for launched in launch(program, self.last if self.joint == "|" else None):
            if isinstance(launched, Program):
                self.script.programs.append(launched)
                self.script.unknown |= launched.work is Work.UNKNOWN
                self.last = launched
                continue
            text, shift = launched.text, self.shift or 0
            self.descend()
            outer = replace(self.last or program, via=(*program.via, program.name))
            inner = _Walk(self.script, text, outer, self.depth, launched)
            found = self.source.find(text, launched.start - shift, launched.end - shift)
            inner.shift = None if found < 0 or self.shift is None else found + self.shift
            self.script.nodes += len(text) // 8  # Each parse counts, so a loop cannot multiply them.
            inner.run()
            self.depth -= 1

    def follow(self, program: Program) -> None:
        """What a command changes in the shell itself."""
        if program.name in ("read", "unset"):
            for name in program.argv:
                self.variables.pop(name, None)
        elif program.name == "popd" or (program.name == "cd" and program.argv == ("-",)):
            self.folder = self.before.pop() if self.before else None
        elif program.name in ("cd", "pushd"):
            self.before.append(self.folder)
            target = next((word for word in program.args if word.text[:1] != "-"), Word("~"))
            self.folder = None if program.joint == "||" else moved(self.folder, target)


def _printed(program: Program | None) -> Word | None:
    if not program:
        return None
    if program.name == "cat" and not program.args:
        return program.stdin
    if program.name not in ("echo", "printf"):
        return None
    words = [word for word in program.args if word.text not in ("-n", "-e", "%s", "%s\\n")]
    return joined(words)._replace(text=" ".join(word.text for word in words)) if words else None
