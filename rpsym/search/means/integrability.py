"""Show that an expectation exists, mostly by bounding its body by a polynomial.

An inverse is not bounded, but the words around it often are: X inv(X'X) X' is a projector.
"""

from collections.abc import Iterator
from contextlib import suppress

from rpsym.kernel.growth import Degrees, growth
from rpsym.kernel.rules import calculus, functions, integrability, laws
from rpsym.search.means import conditioning, expectations
from rpsym.search.means.laws import by_law
from rpsym.search.notation.words import Factors, flipped, product, spans, summands, total, written_factors
from rpsym.search.scalars import logistic
from rpsym.search.state import DEAD_END, QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import log, norm, pd, tr
from rpsym.terms.functions import is_of_any_law
from rpsym.terms.nodes import Expect, Symbol, Term
from rpsym.terms.probability import Conditional
from rpsym.terms.ranges import Range
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import unfolded, walk
from rpsym.terms.vocabulary import has_unknowns

_LONGEST_BOUNDED_WORD = 7
_MOST_BOUNDS = 6


def attempts(search: Search, mean: Expect) -> Iterator[object]:
    if (degrees := Bounds(search, mean.over).of(mean.body)) is not None:
        yield search.apply(integrability.by_moments, mean, degrees)
    if any(map(is_of_any_law, mean.over)):
        yield conditioning.integrable_by_parts(search, mean)
        yield not expectations.is_square(mean.body) and search.apply(integrability.by_square, mean, effort=QUICK)
        return
    if mean.is_scalar and len(mean.over) == 1 and search.value(mean.body).bottom:
        yield search.apply(laws.inverse_norm_moment, *mean.over, effort=SOLVER)
    if isinstance(body := unfolded(mean.body), n.Apply) and body.function == "exp" and len(mean.over) == 1:
        yield search.apply(laws.signs_are_subgaussian, body.arg, *mean.over)
    first = expectations.polynomial_in(search, mean)
    if first and len(first) < len(mean.over):
        yield mean.is_scalar and search.apply(integrability.tonelli, mean, first)
    yield by_law(search, mean) or expectations.split(search, mean) or expectations.pull_out(search, mean)
    if not expectations.is_square(mean.body):
        yield search.apply(integrability.by_square, mean)


class Bounds:
    def __init__(self, search: Search, over: tuple[Symbol, ...]) -> None:
        self.search = search
        self.over = over

    def known(self, term: Term) -> Degrees | None:
        return growth(term, self.over, self.search.theory.bounds)

    def of(self, term: Term) -> Degrees | None:
        """Degrees that dominate the term, once the kernel has been shown why."""
        key = "bounded", term, self.over
        if self.known(term) is None and key not in self.search.memory:
            self.search.memory[key] = True
            with suppress(*DEAD_END):
                any(self.known(term) is not None for _ in self._attempts(term))
        return self.known(term)

    def _attempts(self, term: Term) -> Iterator[object]:
        search = self.search
        match term:
            case n.Minimum(body, variable, arg=False):
                zero = n.as_term(0, variable.shape)
                search.apply(calculus.minimum_at_least, term, n.as_term(0))
                search.apply(calculus.minimum_at_most, term, zero)
                yield self._between(term, n.as_term(0), substitute(body, {variable: zero}))
            case n.Expect(body) if self.of(body) is not None:
                yield self._like(term, search.tidied(term))
            case Conditional(body):
                yield Bounds(search, tuple(dict.fromkeys((*self.over, *body.randoms)))).of(body)
                return
            case Range():
                return
            case n.MatMul() | n.Mul() | n.Transpose() if has_unknowns(term):
                yield [self.of(part) for part in term.children if isinstance(part, Term)]
            case n.MatMul() | n.Mul() | n.Transpose():
                yield self._like(term, self._regrouped(term))
        if not isinstance(term, n.Expect | n.Minimum | n.Grad):
            yield [
                self.of(part) for part in term.children if isinstance(part, Term) and not calls([term], "inv", "pinv")
            ]
        if (tidy := search.tidied(term)) != term and ("bounded", tidy, self.over) not in search.memory:
            yield self.of(tidy) is not None and self._like(term, tidy)
        yield from self._by_facts(term) if has_unknowns(term) else ()
        yield self._by_square(term)
        yield from self._between_constants(term)

    def _like(self, term: Term, other: Term) -> bool:
        degrees = self.known(other)
        return degrees is not None and self.search.apply(integrability.dominated_like, term, other, self.over, degrees)

    def _between(self, term: Term, low: Term, high: Term) -> bool:
        degrees = self.of(high)
        return degrees is not None and self.search.apply(
            integrability.dominated_between, term, low, high, self.over, degrees
        )

    def _by_facts(self, term: Term) -> Iterator[bool]:
        """Between two terms with which some fact compares it, or as the root of what a fact bounds."""
        search = self.search
        size = term if term.is_scalar else norm(term) ** 2
        search.shows(size >= 0, SOLVER)
        sides = [side for fact in search.scalar_facts if isinstance(fact, n.Compare) for side in (fact.lhs, fact.rhs)]
        bounds = [
            side
            for side in dict.fromkeys(sides)
            if self.known(side) is not None and set(side.indices) <= set(term.indices)
        ]
        divisors = [term.denominator] if isinstance(term, n.Div) and term.numerator == n.as_term(1) else []
        for side in bounds[-_MOST_BOUNDS:]:
            for high in [1 / side] if divisors else [abs(side) if term.is_scalar else side**2 + abs(side)]:
                with search.trying(SOLVER):
                    if self._between(size, -high, high) and not term.is_scalar:
                        self._like(tr(term.T @ n.Eye(term.shape[0]) @ term @ n.Eye(term.shape[1])), size)
                        one = n.Eye(term.shape[0]), n.Eye(term.shape[1])
                        search.apply(integrability.dominated_by_square, term, *one, self.over, self.known(high))
                yield True

    def _between_constants(self, term: Term) -> Iterator[bool]:
        """As for 1 / (c + x^2), exp(-x^2) or inv(X'X + c I)."""
        if not term.is_square:
            return
        one = n.Eye(term.shape[0])
        if term.is_scalar and not isinstance(term, n.Add | n.Neg | n.Mul | n.MatMul | n.Pow | n.Transpose):
            with self.search.trying(SOLVER):
                yield self.search.shows(term <= 1) and self._between(term, -one, one)
        divisor = term.arg if calls([term], "inv") and isinstance(term, n.Apply) else None
        if isinstance(term, n.Div) and term.is_scalar and term.numerator == n.as_term(1):
            divisor = term.denominator
        if divisor is not None:
            fixed = [sign * part for sign, part in summands(divisor) if not set(part.randoms) & set(self.over)]
            yield bool(fixed) and self._between(term, 0 * one, n.Apply("inv", total(fixed)))
        elif isinstance(term, n.Div):
            yield self.of(1 / term.denominator) is not None and self._like(term, 1 / term.denominator * term.numerator)
        elif isinstance(term, n.Apply) and term.function == "log":
            yield self._between(term, n.as_term(0), term.arg)
            for x in logistic.points([term.arg]):
                self.search.scalar_facts += self.search.conclude(functions.logistic, n.as_term(0), x)[1:2]
                yield self._between(term, n.as_term(0), log(2) + x / 2 + x**2 / 8)

    def _regrouped(self, term: Term) -> Term:
        """The same product with its bounded subwords in brackets, multiplied out where a factor is not bounded."""
        scalars, factors = written_factors(term)
        for scalar in scalars:
            self.of(scalar)
        return product(scalars) * self._word(factors)

    def _word(self, factors: Factors) -> Term:
        wild = [k for k, factor in enumerate(factors) if self.known(factor) is None]
        for k in wild:
            turned = isinstance(factors[k], n.Transpose)
            if isinstance(inside := unfolded(flipped(factors[k]) if turned else factors[k]), n.Add):
                parts = [part.T if turned else part for part in inside.terms]
                return total([self._regrouped(product([*factors[:k], part, *factors[k + 1 :]])) for part in parts])
        around = [
            span
            for span in spans(len(factors))
            if wild and span[0] <= wild[0] < span[1] <= span[0] + _LONGEST_BOUNDED_WORD
        ]
        # A projector has the inverse in its middle.
        for start, stop in sorted(around, key=lambda span: sum(span) != 2 * wild[0] + 1):
            chunk = product(factors[start:stop])
            if self._by_square(chunk):
                return self._word((*factors[:start], chunk, *factors[stop:]))
        if wild and self.of(factors[wild[0]]) is not None:
            return self._word(factors)
        return product(factors)

    def _by_square(self, term: Term) -> bool:
        search, key = self.search, ("squared", term, self.over)
        if key in search.memory:
            return self.known(term) is not None
        search.memory[key] = True
        for left in self._weights(term, term.shape[0]):
            for right in self._weights(term, term.shape[1]):
                square = tr(term.T @ left @ term @ right)
                if any(self.known(letter) is None for letter in search.terms_of(search.letters_in(square))):
                    continue
                degrees = self.known(tidy := search.tidied(square))
                if degrees is not None and search.shows(pd(left), SOLVER) and search.shows(pd(right), SOLVER):
                    halves = tuple(degree / 2 for degree in degrees)
                    return self._like(square, tidy) and search.apply(
                        integrability.dominated_by_square, term, left, right, self.over, halves
                    )
        return False

    def _weights(self, term: Term, size: n.Dim) -> list[Term]:
        """The identity, and the fixed matrices in the middle of what is inverted."""
        found: list[Term] = [n.Eye(size)]
        for call in calls(list(walk(term)), "inv"):
            factors = written_factors(call.arg)[1]
            if len(factors) > 2 and not (middle := product(factors[1:-1])).randoms and middle.shape == (size, size):
                found.append(middle)
        return list(dict.fromkeys(found))
