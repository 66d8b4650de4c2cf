"""Which facts about x_t hold at every step, so that induction may unroll them.

A word that is not known may confine a fact to some steps, and so keeps it to the one step at which it is typed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from rpsym.links.instances import EVERY
from rpsym.links.premises import Fact
from rpsym.links.ranges import parted
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import bearing
from rpsym.paper.facts.statement import CHECKED, SUPPOSED, Range, Statement, letters_of
from rpsym.paper.facts.words import GLUE, NEUTRAL, word_set
from rpsym.paper.syntax.pieces import inside, spell
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, Call, Over, hides
from rpsym.terms.ranges import ForAll
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_PLAIN = (NEUTRAL | GLUE) - {"if", "in", "on", "some"} | word_set(
    "update updates updated rule iterate iterates sequence sequences recursion recurrence recursively defined "
    "generated gradient descent method algorithm step size sizes stepsize learning rate constant fixed starting from "
    "initial as via using run smooth convex strongly lipschitz function positive nonnegative minimizer minimiser"
)
_AFRESH = word_set("draw draws drawn sample sampled search iteration round random randomly adaptively time")
_DEEPEST = 3


def indices_in(node: n.Node) -> list[Term]:
    return [each for part in walk(node) if isinstance(part, Call) for each in part.args[: part.indices_count]]


class Steps:
    """`first` is the least numbered member that the link speaks of. Without one it needs no fact at every step."""

    def __init__(self, reading: Reading, claim: n.Relation, fixed: frozenset[Term]) -> None:
        self._reading, self._fixed = reading, fixed
        self._places = list(_places(claim))
        self.first = min((int(shift) for terms, shift in self._places if not terms), default=None)

    def general(self, relation: n.Relation, fact: Fact, facts: Sequence[Fact]) -> n.Relation:
        """The relation of a fact at every step from the first on, if the paper means it so."""
        shifts = [(terms[0], shift) for terms, shift in map(parted, indices_in(relation)) if len(terms) == 1]
        counters = {t for t, _ in shifts if isinstance(t, n.Symbol) and t in relation.free}
        if self.first is None or fact.instance or len(counters) != 1:
            return relation
        (t,) = counters
        sources = list(fact.sources)
        if any(each.role != "definition" for each in sources):
            others = (each for other in facts if t in other.relation.free for each in other.sources)
            sources += [each for each in others if each.role in SUPPOSED]
        ranges = [each.ranges.get(t.name, Range()) for each in sources]
        names = (x.name for x in relation.free if isinstance(x, n.Symbol) and "integer" not in x.flags)
        if (
            hides(relation, t.name)
            or "dimension" in t.flags
            or any(t in each.free for each in self._fixed)
            or any(self._moves(name, t.name) for name in names)
            or not all(span and self._is_for_all(x, t.name, span) for x, span in zip(sources, ranges, strict=True))
        ):
            return relation
        earliest = int(min(shift for x, shift in shifts if x == t))
        start = max(*(each.start for each in ranges if each), self.first - earliest, 0)
        return ForAll((t,), substitute(relation, {t: t + start}) if start else relation)

    def _moves(self, name: str, step: str, depth: int = _DEEPEST) -> bool:
        """Whether a name without an index may take a new value at each step."""
        for statement in self._reading.scope.about(self._reading.symbols.letters.get(name, [name])):
            if spell(statement.left) != name:
                continue
            words = statement.setting.prose
            at_a_step = any(a in ("at", "each", "every", "per") and b == "step" for a, b in pairwise(words))
            if statement.setting.block.kind == "algorithm" and statement.role != "definition":
                at_a_step = "input" not in words and not _AFRESH.isdisjoint(words)
            elif not _AFRESH.isdisjoint(words):
                return True
            if at_a_step or any(piece.text == step for piece in inside(statement.right)):
                return True
            defined_from = letters_of(statement.right) if statement.role == "definition" else ()
            if any(not depth or self._moves(each, step, depth - 1) for each in defined_from):
                return True
        return False

    def _is_for_all(self, statement: Statement, step: str, span: Range) -> bool:
        setting = statement.setting
        if setting.commented and setting.sentence is None:
            return step in (*statement.every, *setting.declared.counters)
        if not setting.notation.is_index(step) or (span.end and not self._ends_within(statement, span)):
            return False
        if setting.block.kind == "algorithm":
            return True
        # What introduces the letter may confine it, as "let t be a successful iteration" does.
        own = [] if statement.role in CHECKED else [statement]
        if not all(
            _PLAIN.issuperset(each.setting.prose)
            for each in (*own, *bearing.introductions(self._reading.scope, step, statement))
        ):
            return False
        # What is supposed of x_t may be the hypothesis of an induction.
        said = (
            step in statement.ranges
            or setting.block.kind == "assumption"
            or EVERY.intersection(statement.setting.prose)
        )
        return statement.role not in SUPPOSED or bool(said)

    def _ends_within(self, statement: Statement, span: Range) -> bool:
        """Whether an update rule for the steps up to K gives every member of the link."""
        later = [(terms, shift) for terms, shift in self._places if terms]
        return statement.role == "definition" and all(
            len(terms) == 1 and str(terms[0]) in span.end and shift <= 0 for terms, shift in later
        )


def _places(node: n.Node) -> Iterator[tuple[list[Term], Fraction]]:
    """The index of each member, as its letters and its number. Under a range, that is its value at either end."""
    if isinstance(node, Over) and node.label == RANGE:
        for terms, shift in _places(node.body):
            ends = map(parted, node.limits) if terms == list(node.variables) else [(terms, Fraction(0))]
            yield from ((letters, shift + number) for letters, number in ends)
    elif not isinstance(node, n.Symbol):
        own = node.args[: node.indices_count] if isinstance(node, Call) else ()
        # A number beside other indices is mostly a label.
        yield from (parted(each) for each in own if each.free or (constant(each) is not None and not own[1:]))
        for child in node.children:
            yield from _places(child)
