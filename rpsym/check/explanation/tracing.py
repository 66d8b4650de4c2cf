"""A theory that knows what each of its facts rests on.

Whatever a theory keeps, be it a fact, a rewrite or a normal form, is kept with the marks that had been met in making
it, and reading it meets them again. So the marks of a claim are those of the moves that led to it. That a term exists
is passed over, as a paper would.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from rpsym.kernel.budget import Budget
from rpsym.kernel.conditions import conditions, own_conditions
from rpsym.kernel.inference import Inference, Supposing
from rpsym.kernel.normal.algebra import Algebra
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form, Memo, Rewrite, Terms
from rpsym.kernel.normal.normalise import Arguments
from rpsym.kernel.normal.scalars import Scalar
from rpsym.kernel.theory import Theory
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Relation, Symbol, Term

Marks: TypeAlias = dict[Hashable, None]  # in the order met
K = TypeVar("K")
V = TypeVar("V")


class Moment(NamedTuple):
    """The mark of a mean that the normal form has worked out, of a polynomial of this degree in the symbol."""

    symbol: Symbol
    order: int


class Trail:
    def __init__(self) -> None:
        self.met: Marks = {}
        # Facts that are read without a trace.
        self.granted: frozenset[Relation] = frozenset()

    @contextmanager
    def apart(self, *marks: Hashable) -> Iterator[None]:
        """Begin anew with these marks. Nothing that the block meets counts outside it."""
        outer, self.met = self.met, {mark: None for mark in marks if mark is not None}
        try:
            yield
        finally:
            self.met = outer

    def own(self, compute: Callable[[K], V], key: K) -> V:
        """A result that is remembered has only the marks that were met in computing it."""
        outer, self.met = self.met, {}
        try:
            return compute(key)
        finally:
            outer |= self.met
            self.met = outer

    @contextmanager
    def granting(self, *facts: Relation) -> Iterator[None]:
        outer, self.granted = self.granted, self.granted.union(facts)
        try:
            yield
        finally:
            self.granted = outer


class _Table(dict[K, V]):
    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._marks: dict[K, Marks] = {}

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        self._marks.setdefault(key, dict(self._trail.met))

    def __getitem__(self, key: K) -> V:
        self.meet(key)
        return super().__getitem__(key)

    def meet(self, key: K) -> None:
        self._trail.met |= self._marks.get(key, {})

    def __copy__(self) -> "_Table[K, V]":
        twin = _Table[K, V](self._trail)
        twin.update(self)
        twin._marks = dict(self._marks)
        return twin


class _Memo(Memo[K, V]):
    def __init__(self, trail: Trail) -> None:
        super().__init__()
        self._trail = trail
        self._marks: dict[K, Marks] = {}

    def get(self, key: K) -> V | None:
        if (found := super().get(key)) is not None:
            self._trail.met |= self._marks[key]
        return found

    def put(self, key: K, value: V, letters: int) -> V:
        self._marks[key] = dict(self._trail.met)
        return super().put(key, value, letters)

    def __copy__(self) -> "_Memo[K, V]":
        twin = _Memo[K, V](self._trail)
        twin._entries, twin._marks = dict(self._entries), dict(self._marks)
        return twin


class _Algebra(Algebra):
    def __init__(self, budget: Budget, trail: Trail) -> None:
        super().__init__(budget)
        self._trail = trail
        self.values: _Table[Diagram, Scalar] = _Table(trail)
        self.squares, self.sizes, self._reduced = _Table(trail), _Table(trail), _Memo(trail)
        self.mirrored: _Table[int, None] = _Table(trail)  # the letters that were proved symmetric

    def reduce(self, diagram: Diagram) -> Terms:
        return self._trail.own(super().reduce, diagram)

    def _part(self, part: Diagram) -> Terms:
        return self._trail.own(self._mirrored_part, part)

    def _mirrored_part(self, part: Diagram) -> Terms:
        for letter, _ in part.edges if self.mirrored else ():
            self.mirrored.meet(letter)
        return super()._part(part)

    def _closed(self, diagram: Diagram) -> Scalar:
        self.values.meet(diagram)
        return super()._closed(diagram)


class _Replacement(Form):
    """The value of a rewrite, whose terms are read only where the pattern matches."""

    def __init__(self, form: Form, trail: Trail) -> None:
        vars(self).update(vars(form), _terms=form.terms, _trail=trail, _marks=dict(trail.met))

    @property
    def terms(self) -> Terms:
        own = vars(self)
        own["_trail"].met |= own["_marks"]
        terms: Terms = own["_terms"]
        return terms


class TracingTheory(Theory):
    """A mean that is not worked out is a letter, which it shares with those of an equal body or only with itself."""

    algebra: _Algebra

    def __init__(self, budget: Budget, means: Literal["worked out", "by body", "as written"]) -> None:
        super().__init__(budget)
        self._means = means
        self.trail = trail = Trail()
        self.algebra = _Algebra(budget, trail)
        self.unfolded, self.equations, self.bounds = _Table(trail), _Table(trail), _Table(trail)
        self.forms = _Memo(trail)
        self.marks: dict[Relation | Supposing, Marks] = {}
        self._unworked: set[Term] = set()

    def knows(self, fact: Relation | Supposing) -> bool:
        if fact not in self.trail.granted:
            self.trail.met |= self.marks.get(fact, {})
        return super().knows(fact)

    def _store(self, fact: Relation | Supposing) -> None:
        super()._store(fact)
        self.marks.setdefault(fact, dict(self.trail.met))

    def drop(self, fact: Relation) -> None:
        self._facts.remove(fact)
        del self.marks[fact]

    def introduce(self, symbol: Symbol) -> None:
        with self.trail.apart():
            super().introduce(symbol)

    def draw(self, inference: Inference) -> bool | None:
        results = (*(inference.unfolds or ()), *(each for each in inference.conclusions if isinstance(each, Relation)))
        with self.trail.granting(*(each for result in results for each in conditions(result))):
            return super().draw(inference)

    def _exists(self, formula: n.Node, settled: Sequence[Relation]) -> bool:
        with self.trail.granting(*conditions(formula)):
            return super()._exists(formula, settled)

    def form(self, term: Term) -> Form:
        return self.trail.own(super().form, term)

    def _normalised(self, term: Term) -> Form:
        with self.trail.granting(*own_conditions(term)):
            return super()._normalised(term)

    def _is_nonzero(self, scalar: Scalar, pivot: Term) -> bool:
        with self.trail.apart():
            return super()._is_nonzero(scalar, pivot)

    def rewrite(self, equation: int, pattern: Diagram, pivot: Term) -> bool:
        algebra = self.algebra
        count, symmetric = len(algebra.rewrites), set(algebra.symmetric)
        done = super().rewrite(equation, pattern, pivot)
        algebra.rewrites[count:] = [
            Rewrite(new.pattern, _Replacement(new.value, self.trail)) for new in algebra.rewrites[count:]
        ]
        for letter in algebra.symmetric - symmetric:
            algebra.mirrored[letter] = None
        return done

    def _opaque(self, term: Term, args: Arguments, function: Any = None, shape: n.Shape | None = None) -> Form:
        self._unworked.add(term)
        return super()._opaque(term, args, function, shape)

    def _expectation(self, mean: n.Expect) -> Form:
        if self._means == "as written":
            return self._opaque(mean, None)
        if self._means == "by body":
            return self._opaque(mean, (self.form(mean.body),), ("E", frozenset(mean.over)), mean.shape)
        self._unworked.discard(mean)
        value = super()._expectation(mean)
        for symbol in () if mean in self._unworked else mean.over:
            if order := self._degree(self.form(mean.body), symbol):
                self.trail.met[Moment(symbol, order)] = None
        return value

    def _degree(self, form: Form, symbol: Symbol) -> int:
        def count(diagram: Diagram) -> int:
            return sum(letter >= 0 and symbol in self.algebra.letters[letter].randoms for letter, _ in diagram.edges)

        return max(
            (
                count(diagram) + sum(k * count(self.algebra.atoms[g].diagram) for g, k in monomial)
                for diagram, scalar in form.terms.items()
                for monomial, _ in scalar.terms
            ),
            default=0,
        )
