"""Redacting records that already exist, whatever their type.

A secret leaves traces beside itself: a start that a cut left, and the terms that it was split into. So a session's
records are gone through twice: once to find what goes, and once to take it out everywhere.
"""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import force_setattr, replace

from context_graph.daemon.calls.withholding import shows_secrets, withhold
from context_graph.daemon.events.event import Call
from context_graph.daemon.findings.drift.goal import Goal
from context_graph.daemon.findings.drift.lexicon import Lexicon
from context_graph.daemon.lazy import lazy
from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.rules.instructions import typed_rule
from context_graph.daemon.rules.rule import Rule, without_false_checks
from context_graph.daemon.rules.stored_rules import StoredRules
from context_graph.daemon.rules.verdict import Verdict
from context_graph.daemon.secrets.files import values_in
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.secrets.text import MARK, word_set
from context_graph.daemon.secrets.values import looks_made_up
from context_graph.daemon.text.terms import Terms, terms_of

MAX_EXAMPLES = 10
SHORTEST_START = 5
SHORTEST_CUT = 200  # A text this long may have been cut with nothing to show it.

# The text of these fields, or the keys of their tables, is how records find each other.
_KEYS = word_set(
    "id session_id previous_session_id agent_id tool_use_id cycle_id loop_id component parent project repository root "
    "name event client transcript_path seen batch finished agents shares signature status outcome trigger style kind "
    "findings muted offered nudged_on outer keys untold waived reminded announced"
)
_RULES = ("rules", "pins")
_SECRET_WORDS = frozenset({"password", "passwd", "pass", "pwd", "secret", "token", "credentials", "requirepass"})
_JOINED = lazy(r"\w[\w-]*")
_TERM = lazy(r"\S+")


class Scrubber:
    def __init__(self, redact: Redactor, dropped: str = "") -> None:
        """`redact` is one that remembers. What it has learned already goes too, also from the rule `dropped`."""
        self.redact, self._dropped = redact, dropped
        self.terms = {term for value in redact.learned for term in terms_of(value).all}
        # Other records keep words in lists of their own, in lower case, where nothing says that they are terms.
        self._words = {word for value in redact.learned for word in _words_of(value)}
        self.examples: dict[str, None] = {}  # Of the texts that were changed, as they are now.
        self._quoted: set[str] = set()  # Pieces of files of secrets.
        self._harmless: set[int] = set()  # Hashes of the texts in which no rule found anything.
        self._changes = 0

    @property
    def has_found(self) -> bool:
        return bool(self.redact.learned or self.terms or self._quoted)

    def clean(self, record: Any) -> bool:
        """Clean the record in place, and say whether it changed."""
        before = self._changes
        self._walk(record, terms=False, keys=False)
        return self._changes != before

    def text(self, text: str) -> str:
        cleaned = text
        for piece in self._quoted:
            cleaned = cleaned.replace(piece, MARK).replace(piece.replace('"', "'"), MARK)
        if hash(cleaned) not in self._harmless:
            if (redacted := self.redact(cleaned)) == cleaned:
                self._harmless.add(hash(cleaned))
            cleaned = redacted
        for value in (*self.redact.learned, *self._quoted):
            cleaned = _without_start(cleaned.replace(value, MARK).replace(value.lower(), MARK), value)
        if cleaned != text:
            self.terms |= {*terms_of(text).all} - {*terms_of(cleaned).all}
            self._words |= _words_of(text) - _words_of(cleaned)
            if len(self.examples) < MAX_EXAMPLES:
                at = next((at for at, (old, new) in enumerate(zip(text, cleaned, strict=False)) if old != new), 0)
                self.examples[cleaned[max(0, at - 40) : at + 50]] = None
        return cleaned

    def _walk(self, value: Any, terms: bool, keys: bool) -> Any:
        if type(value) is str:
            cleaned = value if keys or not value else self._terms(value) if terms else self.text(value)
            self._changes += cleaned != value
            return cleaned
        if isinstance(value, Struct):
            self._struct(value, terms or isinstance(value, Goal | Lexicon))
        elif isinstance(value, list) and value and not isinstance(value[0], int | float):
            value[:] = [self._walk(item, terms, keys) for item in value if keys or not self._drops(item)]
        elif isinstance(value, set):
            return {self._walk(item, terms, keys) for item in value if keys or not self._drops(item)}
        elif type(value) is tuple:
            return tuple(self._walk(item, terms, keys) for item in value)
        elif isinstance(value, dict):
            kept = [(key, item) for key, item in value.items() if keys or not self._drops(key)]
            items = [(self._walk(key, terms, keys), self._walk(item, terms, False)) for key, item in kept]
            return {key: item for key, item in items if not (terms and isinstance(key, str) and key.isspace())}
        return value

    def _drops(self, item: object) -> bool:
        drops = type(item) is str and item in self._words
        self._changes += drops
        return drops

    def _struct(self, record: Struct, terms: bool) -> None:
        if isinstance(record, Terms):
            self._list_of_terms(record)
            return
        if isinstance(record, Rule) and record.checks:
            if record.text != self._dropped:
                return
            force_setattr(record, "checks", ())
        if isinstance(record, Call) and record.excerpt != MARK and shows_secrets(record):
            self._withhold(record)
        for name in record.__struct_fields__:
            if name in _RULES and not isinstance(record, Verdict):
                self._rules(record, name)
            elif (value := getattr(record, name)) and (cleaned := self._walk(value, terms, name in _KEYS)) is not value:
                force_setattr(record, name, cleaned)

    def _rules(self, holder: Struct, name: str) -> None:
        """What is only guessed to be a secret never changes a rule. The user's own patterns do."""
        rules, clean = getattr(holder, name), self.redact.remembering().without_rules
        if isinstance(rules, StoredRules):
            before = msgspec.msgpack.encode(rules)
            for each in rules.declared:
                each.text = clean(each.text)
            rules.unconfirmed = [*map(clean, rules.unconfirmed)]
            rules.hard = [without_false_checks(replace(each, text=clean(each.text))) for each in rules.hard]
            self._changes += msgspec.msgpack.encode(rules) != before
            return
        cleaned = [clean(text) for text in rules if text != self._dropped]
        if isinstance(holder, Digest):  # A sentence of a prompt that has no check reads as if it were typed today.
            cleaned = [text if typed_rule(text).checks else self.redact.with_names_alone()(text) for text in cleaned]
        self._changes += cleaned != rules
        rules[:] = cleaned

    def _withhold(self, call: Call) -> None:
        excerpt, failure, terms = call.excerpt, call.failure, {*call.input_terms.all, *call.result_terms.all}
        withhold(call)
        pieces = [excerpt, failure.line if failure and failure != call.failure else ""]
        self._quoted.update(piece.rstrip("…") for piece in pieces if len(piece) > 8 and piece != MARK)
        for value in values_in(excerpt.replace(" ", "\n")):
            self.redact.learn(value)
        gone = terms - {*call.input_terms.all}
        self.terms |= gone
        self._changes += bool(excerpt or gone)

    def _list_of_terms(self, terms: Terms) -> None:
        if not _SECRET_WORDS.isdisjoint(terms.words):  # The text is gone, so that is all the evidence there is.
            odd = (each for each in terms.symbols if looks_made_up(each) and not self.redact.is_name(each))
            self.terms.update(term for each in odd for term in terms_of(each).all)
        for kind in (terms.words, terms.symbols, terms.files):
            kept = self._terms(" ".join(kind)).split()
            self._changes += kept != kind
            kind[:] = kept

    def _terms(self, text: str) -> str:
        """Words in no order, in which the rules for sentences would find anything. Others count on its length."""
        cleaned = self.redact.without_rules(text).replace(MARK, " ")
        if not self.terms.isdisjoint(cleaned.split()):
            cleaned = _TERM.sub(lambda term: " " * len(term[0]) if term[0] in self.terms else term[0], cleaned)
        return cleaned.ljust(len(text))


def _words_of(text: str) -> set[str]:
    words = [*terms_of(text).words, *_JOINED.findall(text.lower())]
    return {word for word in words if len(word) >= SHORTEST_START}


def _without_start(text: str, value: str) -> str:
    """A line that was shortened may end in the start of the value."""
    if value[:SHORTEST_START] not in text:
        return text
    for length in range(len(value) - 1, SHORTEST_START - 1, -1):
        text = text.replace(value[:length] + "…", MARK + "…")
        if len(text) >= SHORTEST_CUT and text.endswith(value[:length]):
            return text[:-length] + MARK
    return text
