"""Stretches of sound work on a named subject, and one agent's goal to follow them with."""

import itertools
from dataclasses import dataclass, field

from context_graph.daemon.findings.drift.goal import Goal, follow
from context_graph.daemon.findings.drift.lexicon import Lexicon
from support import payloads as p


@dataclass
class Subject:
    request: str
    path: str
    symbols: list[str]

    def calls(self, count, **fields):
        """Reads, searches, edits and passing tests, no two alike."""
        return list(itertools.islice(self._rounds(fields), count))

    def _rounds(self, fields):
        tests = f"tests/test_{self.path.rpartition('/')[2]}"
        for n, (one, other) in enumerate(itertools.pairwise(itertools.cycle(self.symbols))):
            source = "".join(f"def {name}(value):\n    return value + {n}\n" for name in self.symbols)
            yield p.read(self.path, source, **fields)
            yield p.grep(one, f"{self.path}:{n}:def {one}(value):", **fields)
            yield p.edit(self.path, f"{one}(value + {n})", f"{one}({other}(value), {self.symbols[-1]})", **fields)
            yield p.pytest_run(passed=n + 1, command=f"pytest {tests} -k {other}", **fields)


def _subject(request, path, symbols):
    return Subject(request, path, symbols.split())


INVOICES = _subject(
    "Fix the rounding of VAT in invoice totals: round_vat loses a cent on refunds.",
    "billing/invoice.py",
    "round_vat invoice_total refund_ledger tax_bracket currency_cents LedgerEntry",
)
SPRITES = _subject(
    "The sprite shader flickers when the camera zooms. Find out why.",
    "graphics/sprite.py",
    "sprite_atlas shader_uniform camera_zoom texel_bleed mipmap_bias VertexQuad",
)
GENOMES = _subject(
    "Speed up the codon aligner for long genomes.",
    "biology/aligner.py",
    "codon_window genome_contig align_strand kmer_bucket nucleotide_gap ExonSplice",
)


@dataclass
class Agent:
    goal: Goal = field(default_factory=Goal)
    lexicon: Lexicon = field(default_factory=Lexicon)

    def does(self, *payloads, project=p.PROJECT):
        """The bearing after each prompt and call."""
        events = p.events(*payloads, project=project)
        return [follow(self.goal, event, self.lexicon) for event in events if event.call or event.prompt]

    def drifts(self, *payloads):
        return any(bearing.drift for bearing in self.does(*payloads))

    def strays(self, *payloads):
        """Whether the words leave the goal, which is not yet drift."""
        strayed = False
        for event in p.events(*payloads):
            follow(self.goal, event, self.lexicon)
            strayed |= self.goal.drifting
        return strayed


def at_work(subject=INVOICES, calls=24, request=None):
    agent = Agent()
    agent.does(p.prompt(request or subject.request), *subject.calls(calls))
    return agent
