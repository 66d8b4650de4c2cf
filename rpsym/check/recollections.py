"""The terms that a derivation has written before a step. One of them may have been copied wrongly."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from rpsym.check.places import Place, places
from rpsym.records.document import Step
from rpsym.terms import nodes as n
from rpsym.terms.likeness import likeness, signed, written
from rpsym.terms.nodes import Term

_LOOK_BACK = 12
_SHORTEST = 3  # signs
_MOST_DIFFERENT = 0.7


class Recollections:
    def __init__(self, step: Step) -> None:
        earlier = [x.relation for x in step.earlier[-_LOOK_BACK:] if x.relation is not None and x.kind != "refute"]
        self._signs = cache(self._count)
        terms = (signed(place.term)[1] for root in (*reversed(earlier), *step.hypotheses) for place in places(root))
        self._terms: dict[n.Shape, dict[str, Term]] = defaultdict(dict)
        for term in (term for term in dict.fromkeys(terms) if self._signs(term).total() >= _SHORTEST):
            self._terms[term.shape].setdefault(likeness(term), term)

    def _count(self, term: Term) -> Counter[str]:
        """Its letters, numbers and operators."""
        parts = list(written(term))
        own = getattr(term, "function", type(term).__name__) if parts else term
        silent = isinstance(term, n.Mul | n.MatMul | n.Add)
        return sum(map(self._signs, parts), Counter([] if silent else [str(own)]))

    def has(self, term: Term) -> bool:
        return likeness(signed(term)[1]) in self._terms[term.shape]

    def near(self, place: Place) -> Iterator[tuple[int, Term]]:
        """The earlier terms that resemble a new one, each with the number of signs in which it differs."""
        own = self._signs(place.term)
        for term in () if self.has(place.term) else self._terms[place.term.shape].values():
            other = self._signs(term)
            if (distance := (own - other).total() + (other - own).total()) <= _MOST_DIFFERENT * other.total():
                yield distance, term
