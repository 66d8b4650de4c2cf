"""What is wrong with a false step: the difference of its sides, and the factor or the hypothesis that it may lack."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from rpsym.kernel.budget import Budget, Exhausted
from rpsym.kernel.normal.scalars import ONE, Scalar
from rpsym.search.closed_form import adopt_names, is_closed, shortest
from rpsym.search.notation.polynomials import length
from rpsym.search.prove import Lemma, begin, settle_existence
from rpsym.search.state import DEAD_END, SOLVER, Search
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, diag, psd
from rpsym.terms.nodes import Compare, Relation, Symbol, Term
from rpsym.terms.traversal import walk

T = TypeVar("T")
_NO_ANSWER = (Exhausted, RecursionError, *DEAD_END)
_MOST_MONOMIALS = 4
_LONGEST_FACTOR = 16
_LONGEST_SUM = 8


class Rescaling(NamedTuple):
    """Ways to say what a term should have been: it plus `more`, and if they are short, `factor` times it and `value`.

    For a sum, `shares` has the position of each summand that `more` is a multiple of, with the factor that it lacks.
    """

    more: Term
    factor: Term | None = None
    value: Term | None = None
    shares: tuple[tuple[int, Term], ...] = ()


class Diagnosis:
    """The normal forms of one claim. No question takes more than `work`, and each has None if it has no answer."""

    def __init__(
        self, claim: Relation, hypotheses: Sequence[Relation], lemmas: Sequence[Lemma], budget: Budget, work: int
    ) -> None:
        self._claim = claim
        self._budget = budget
        self._work = work
        self._search: Search | None = None
        # Left side minus right side.
        self.difference: Term | None = None
        if isinstance(claim, Compare):
            with suppress(*_NO_ANSWER), budget.at_most(work):
                proof, search = begin(claim, hypotheses, (), budget)
                with search.trying(SOLVER):
                    for lemma in lemmas:
                        proof.use(*lemma)
                    settle_existence(proof, search)
                    search.reader.polished = True
                    adopt_names(search, [part for part in walk(claim) if isinstance(part, n.Defined)])
                    if search.theory.difference(claim):
                        self._search = search
                        self.difference = shortest(search, claim.lhs - claim.rhs)

    def _asked(self, question: Callable[[Search], T | None], work: int) -> T | None:
        if self._search is not None and self._budget.left > 0:
            with suppress(*_NO_ANSWER), self._budget.at_most(work), self._search.trying(SOLVER):
                return question(self._search)
        return None

    def rescaling(self, term: Term, changed: Compare, divides: bool) -> Rescaling | None:
        """What a term of the claim should be, if the claim is linear in it, or in its reciprocal if it `divides`.

        `changed` is the claim with the term doubled, or halved if it `divides`.
        """

        def solved(search: Search) -> Rescaling | None:
            assert isinstance(self._claim, Compare)
            gap = self._claim.lhs - self._claim.rhs
            ratio = search.ratio(gap, gap - (changed.lhs - changed.rhs))
            if ratio is None or not ratio + ONE:
                return None
            scale = (ratio + ONE).inverse() if divides else ratio + ONE
            factor = _short(search, scale)
            if factor is None and not (isinstance(term, n.Add) and term.is_scalar and len(scale) <= _LONGEST_SUM):
                return None
            read = search.reader.scalar
            more = read((scale - ONE) * search.value(term)) if term.is_scalar else read(scale - ONE) * term
            ratios = (search.ratio(more, part) for part in term.terms) if isinstance(term, n.Add) else ()
            lacking = ((at, _short(search, r + ONE)) for at, r in enumerate(ratios) if r and r + ONE)
            shares = tuple((at, x) for at, x in lacking if x is not None)
            value = None if factor is None else shortest(search, factor * term)
            return Rescaling(shortest(search, more), factor, value, shares)

        return self._asked(solved, self._work // 5)

    def closed_form(self, side: Term) -> Term | None:
        value = self._asked(lambda search: shortest(search, side), self._work)
        return value if value is not None and is_closed(value) else None


def _short(search: Search, scale: Scalar) -> Term | None:
    factor = search.reader.scalar(scale) if len(scale) <= _MOST_MONOMIALS else None
    return factor if factor is not None and length(factor) <= _LONGEST_FACTOR else None


class Assumption(NamedTuple):
    """`strength` is 0 for a hypothesis that people often leave unsaid, and grows as it asks for more."""

    description: str
    hypothesis: Relation
    strength: int


def missing_hypotheses(claim: Relation) -> Iterator[Assumption]:
    symbols = [x for x in claim.free if isinstance(x, Symbol) and not x.law and "dimension" not in x.flags]
    square = [x for x in symbols if x.is_square and not x.is_scalar]
    for flag, chosen, hypothesis, strength in (
        ("symmetric", square, lambda x: Eq(x, x.T), 0),
        ("nonnegative", [x for x in symbols if x.is_scalar], lambda x: x >= 0, 0),
        ("psd", square, psd, 1),
    ):
        lacking = (x for x in chosen if flag not in x.flags)
        yield from (Assumption(f"assume that {x} is {flag}", hypothesis(x), strength) for x in lacking)
    for a, b in itertools.combinations(square, 2):
        if a.shape == b.shape:
            yield Assumption(f"assume that {a} and {b} commute", Eq(a @ b, b @ a), 2)
    full = [x for x in square if "diagonal" not in x.flags]
    for x in walk(claim):
        if isinstance(x, Term) and (x in full or (isinstance(x, n.Defined) and _is_plain_square(x))):
            yield Assumption(f"assume that {x} is diagonal", Eq(x, diag(diag(x))), 2)


def _is_plain_square(term: Term) -> bool:
    return term.is_square and not term.is_scalar and not term.randoms and is_closed(term)
