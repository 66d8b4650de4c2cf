"""The terms that a derivation has written before a step, or elsewhere in it. One may have been copied wrongly."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from rpsym.check.places import Place, places
from rpsym.records.document import Step, Use
from rpsym.terms import nodes as n
from rpsym.terms.likeness import factors, likeness, product, signed, written
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import walk

_LOOK_BACK = 24
_SHORTEST = 3  # signs
_TELLING = 8  # signs
_MOST_DIFFERENT = 0.7
# Costs, on the scale of `corrections`. A long match is no accident, and a copy loses more signs than it gains.
LEAST = 0.4
_MATCHED, _MOST_MATCHED = 0.1, 11
_LOST, _CHANGED, _GAINED = 0.05, 0.15, 0.25
_UNSURE = 0.4
_STRANGER = 0.2


class Recollections:
    def __init__(self, step: Step, before: Sequence[Step]) -> None:
        steps = (*before[-_LOOK_BACK:], *(hint.step for hint in step.by if isinstance(hint, Use)))
        earlier = [x.relation for x in reversed(steps) if x.relation is not None and x.kind != "refute"]
        self.names = [x for x in walk(*earlier) if isinstance(x, n.Defined) and x.is_scalar]
        added = (x.term for root in earlier for x in places(root) if isinstance(x.parent, n.Add))
        self.summands = list(dict.fromkeys(signed(term)[1] for term in added))
        self._signs = cache(self._count)
        self._terms = self._gathered(*earlier, *step.hypotheses)
        self._own = self._gathered(*(x for x in step.formulas[:1] if getattr(x, "op", "") == "="))
        self._sides = {likeness(x): x for each in earlier if isinstance(each, n.Compare) for x in (each.lhs, each.rhs)}
        self._letters = {sign for side in written(step.formulas[0]) for sign in self._signs(side)}

    def _gathered(self, *roots: n.Relation) -> dict[n.Shape, dict[str, Term]]:
        terms = dict.fromkeys(signed(place.term)[1] for root in roots for place in places(root))
        # Python reads 2 * x.T @ y as (2 * x.T) @ y, in which x.T @ y is no part.
        products = [factors(term) for term in terms if isinstance(term, n.MatMul)]
        terms |= dict.fromkeys(product(parts[1:]) for parts in products if parts[0].is_scalar)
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

    def familiarity(self, term: Term) -> float:
        """From 0 to 1. A short term may have been written before by chance."""
        return min(self._signs(term).total() / _TELLING, 1) if self._has(term) else 0

    def _has(self, term: Term) -> bool:
        return likeness(signed(term)[1]) in self._terms[term.shape]

    def is_side(self, term: n.Node) -> bool:
        return likeness(term) in self._sides

    def near(self, place: Place) -> Iterator[tuple[float, Term]]:
        """The terms that resemble this one, each with the cost of putting it here."""
        own = self._signs(place.term)
        for doubt, term in self._rivals(place):
            other = self._signs(term)
            lost, gained, matched = other - own, (own - other).total(), (own & other).total()
            if not matched or lost.total() + gained > _MOST_DIFFERENT * other.total():
                continue
            cost = LEAST + doubt + _MATCHED * max(_MOST_MATCHED - matched, 0)
            if lost.total() > 1 or gained > 1 or matched <= _SHORTEST:
                is_omission = not gained and self._is_one_part(lost, term)
                cost += (_LOST if is_omission else _CHANGED) * lost.total() + _GAINED * gained
            yield cost + _STRANGER * (not self._letters.issuperset(lost)), term

    def _is_one_part(self, signs: Counter[str], term: Term) -> bool:
        """Whether these are the signs of one part of the term, and of what joins that to the rest."""
        parts = (self._signs(place.term) for place in places(term))
        return signs.total() < _SHORTEST or any(x <= signs and (signs - x).total() <= 1 for x in parts)

    def _rivals(self, place: Place) -> Iterator[tuple[float, Term]]:
        term = place.term
        if self._has(term):
            # A step tends to start from a whole side of an earlier one, and not from a part of that.
            if place.role == "lhs" and not self.is_side(term):
                yield from ((_UNSURE, side) for side in self._sides.values() if side.shape == term.shape)
            return
        yield from ((0, x) for x in self._terms[term.shape].values())
        around = {signed(x.term)[1] for x in place.outward() if isinstance(x.term, Term)}
        twins = (x for x in self._own[term.shape].values() if x not in around)
        yield from ((_UNSURE, x) for x in twins if _is_sounder(self._signs(x), self._signs(term)))


def _is_sounder(one: Counter[str], other: Counter[str]) -> bool:
    """Of two copies within a step, the shorter has lost something, unless all it lacks is a stray minus or a 1."""
    is_stray = list(((one - other) + (other - one)).elements()) in (["Neg"], ["1"])
    return one < other if is_stray else one > other
