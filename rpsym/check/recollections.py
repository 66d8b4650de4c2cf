"""The terms that a derivation has written before a step, or elsewhere in it. One may have been copied wrongly."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from rpsym.check.places import Place, places
from rpsym.records.document import Step, Use
from rpsym.terms import nodes as n
from rpsym.terms.likeness import likeness, signed, written
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import walk

_LOOK_BACK = 12
_SHORTEST = 3  # signs
_MOST_DIFFERENT = 0.7
_UNSURE = 6  # signs


class Recollections:
    def __init__(self, step: Step, before: tuple[Step, ...]) -> None:
        steps = (*before[-_LOOK_BACK:], *(hint.step for hint in step.by if isinstance(hint, Use)))
        earlier = [x.relation for x in reversed(steps) if x.relation is not None and x.kind != "refute"]
        self.names = [x for x in walk(*earlier) if isinstance(x, n.Defined) and x.is_scalar]
        self._signs = cache(self._count)
        self._terms = self._gathered(*earlier, *step.hypotheses)
        self._own = self._gathered(*(x for x in step.formulas[:1] if getattr(x, "op", "") == "="))

    def _gathered(self, *roots: n.Relation) -> dict[n.Shape, dict[str, Term]]:
        terms = dict.fromkeys(signed(place.term)[1] for root in roots for place in places(root))
        found: dict[n.Shape, dict[str, Term]] = defaultdict(dict)
        for term in (term for term in terms if self._signs(term).total() >= _SHORTEST):
            found[term.shape].setdefault(likeness(term), term)
        return found

    def _count(self, term: Term) -> Counter[str]:
        """Its letters, numbers and operators."""
        parts = list(written(term))
        own = getattr(term, "function", type(term).__name__) if parts else term
        silent = isinstance(term, n.Mul | n.MatMul | n.Add)
        return sum(map(self._signs, parts), Counter([] if silent else [str(own)]))

    def has(self, term: Term) -> bool:
        return likeness(signed(term)[1]) in self._terms[term.shape]

    def near(self, place: Place) -> Iterator[tuple[int, Term]]:
        """The terms that resemble a new one, each with the number of signs in which it differs."""
        if self.has(place.term):
            return
        own, around = self._signs(place.term), {signed(x.term)[1] for x in place.outward() if isinstance(x.term, Term)}
        # Of two copies within the step, the shorter is taken to be the faulty one, and that is less sure.
        twins = (x for x in self._own[place.term.shape].values() if x not in around)
        longer = [(_UNSURE, x) for x in twins if own < self._signs(x)]
        for doubt, term in (*((0, x) for x in self._terms[place.term.shape].values()), *longer):
            other = self._signs(term)
            if (distance := (own - other).total() + (other - own).total()) <= _MOST_DIFFERENT * other.total():
                yield distance + doubt, term
