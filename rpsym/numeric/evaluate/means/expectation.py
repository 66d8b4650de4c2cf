"""Expectations, by the first method that applies: expansion into entries, enumeration, quadrature, sampling.

A polynomial is expanded in the independent sources of its symbols, and each monomial replaced by a product of
one-dimensional moments. No pairings are counted, so the prover's reasoning is not repeated.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from operator import getitem, mul

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Exhausted, Undecided
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import (
    NotPolynomial,
    Polynomial,
    exponents,
    has_slopes,
    leaves,
    monomial,
    terms_of,
)
from rpsym.numeric.evaluate.means.laws import Distribution, Integrand, Laws, distribution, haar_moment
from rpsym.numeric.evaluate.means.written import not_polynomial
from rpsym.numeric.evaluate.scope import Scope, Values
from rpsym.terms import nodes as n
from rpsym.terms.traversal import walk

MAX_OUTCOMES = 64
MAX_OUTCOMES_UNSAMPLED = 2**14
MAX_HAAR_DEGREE = 12
_ONLY_SAMPLED = "this expectation is not of a polynomial, so it could only be sampled"


def mean(scope: Scope, body: n.Term, over: tuple[n.Symbol, ...]) -> Matrix:
    return _integrate(scope, body, over, lambda inner: inner.value(body))


def variance(scope: Scope, body: n.Term, over: tuple[n.Symbol, ...]) -> Matrix:
    def first_and_second(inner: Scope) -> Matrix:
        x = inner.value(body)
        inner.run.work.spend(len(x) ** 2 * scalars.cost(x[0][0]))
        return matrices.product(x, [[1, *matrices.flat(x)]])

    moments = _integrate(scope, body, over, first_and_second)
    first, second = [row[:1] for row in moments], [row[1:] for row in moments]
    return matrices.subtract(second, matrices.product(first, matrices.transpose(first)))


def _integrate(scope: Scope, body: n.Term, over: tuple[n.Symbol, ...], integrand: Integrand) -> Matrix:
    laws = {symbol: distribution(scope, symbol) for symbol in over}
    hard = {symbol: law for symbol, law in laws.items() if symbol in not_polynomial(body)}
    easy = {symbol: law for symbol, law in laws.items() if symbol not in hard}
    if not hard:
        return _expanded(easy, integrand, scope)
    for law in hard.values():
        scope.run.note(law.choice)
    outcomes = math.prod(len(law.atoms) ** min(law.count, 20) for law in hard.values())
    if 0 < outcomes <= (MAX_OUTCOMES if scope.run.samples else MAX_OUTCOMES_UNSAMPLED):
        return _enumerated(hard, partial(_expanded, easy, integrand), scope)
    outer = {x: list(matrices.flat(scope.value(x))) for x in body.free if x not in over}
    varying = {x for x, entries in outer.items() if any(map(has_slopes, entries))}
    if varying and not (scope.run.samples and _is_smooth(body, varying)):
        raise Undecided("the derivative of this mean need not be the mean of the derivative")
    if scope.run.samples:
        from rpsym.numeric.evaluate.means.sampling import Sampler

        sampler: Sampler = scope.run.sampler or Sampler(scope.run)
        scope.run.sampler = sampler
        return sampler.mean(scope, body, laws, integrand)
    nested = any(kinds.level(leaf) == kinds.CELL for a in outer.values() for x in a for _, leaf in leaves(x))
    if not scope.run.cells or nested or any(law.haar or law.atoms for law in hard.values()):
        raise Undecided(_ONLY_SAMPLED)
    from rpsym.numeric.evaluate.means.quadrature import enclosed_mean

    # In this order each coefficient of the polynomial is shown to have a mean, also those that its moments cancel.
    (symbol, law), *others = hard.items()
    if not others and law.count == 1:
        drawn = partial(enclosed_mean, drawn=lambda z: {symbol: law.from_standard([z])}, integrand=integrand)
        return _expanded(easy, drawn, scope)
    try:
        return _expanded(hard | easy, integrand, scope)
    except NotPolynomial as error:
        if error.level != scope.level + 1:
            raise
        along = _along_a_form(hard, error.culprit)
    return _expanded(hard | easy, partial(enclosed_mean, drawn=along, integrand=integrand), scope)


def _along_a_form(laws: Laws, form: Polynomial | None) -> Callable[[Scalar], Values]:
    """Normal symbols, from their sources w and one more standard normal z, on which the affine `form` alone depends.

    If L is its linear part, of variance s, then w + Cov(w, L) (sqrt(s) z - L) / s has the law of w. A function of the
    form, such as the |g - h| in the greater of g and h, then leaves a polynomial in w.
    """
    variances = [law.variance(k) for law in laws.values() for k in range(law.count)]
    terms = {} if form is None else terms_of(form, form.level)
    if form is None or not terms.keys() <= {0, *map(monomial, range(len(variances)))}:
        raise Undecided(_ONLY_SAMPLED)
    sources = [Polynomial.variable(k, form.level, form.work) for k in range(len(variances))]
    slopes = [terms.get(monomial(k), 0) for k in range(len(variances))]
    covariances = list(map(mul, variances, slopes))
    if not scalars.sign(spread := matrices.dot(covariances, slopes)):
        raise Undecided(_ONLY_SAMPLED)
    deviation, weights = scalars.apply("sqrt", spread), [x * scalars.reciprocal(spread) for x in covariances]
    linear = matrices.dot(slopes, sources)

    def drawn(z: Scalar) -> Values:
        step = deviation * z - linear
        moved = (w + weight * step for w, weight in zip(sources, weights, strict=True))
        return {symbol: law.assembled(list(itertools.islice(moved, law.count))) for symbol, law in laws.items()}

    return drawn


def _is_smooth(body: n.Term, varying: set[n.Declared]) -> bool:
    """Whether `varying` moves no jump, kink or pole, which a derivative taken draw by draw would miss."""
    from rpsym.numeric.evaluate.means.rare_draws import edge

    terms = (part for part in walk(body) if isinstance(part, n.Term) and part.randoms and varying & set(part.free))
    return all(edge(term) is None and not isinstance(term, n.Minimum) for term in terms)


def _enumerated(laws: Laws, integrand: Integrand, scope: Scope) -> Matrix:
    def outcomes(law: Distribution) -> Iterator[tuple[Matrix, Scalar]]:
        scaled = [[x * deviation for x, _ in law.atoms] for deviation in law.deviations]
        chance = cache(lambda picks: math.prod(law.atoms[k][1] for k in picks))
        for picks in itertools.product(range(len(law.atoms)), repeat=law.count):
            scope.run.work.spend(10 + 4 * law.count)
            yield law.assembled(list(map(getitem, itertools.cycle(scaled), picks))), chance(tuple(sorted(picks)))

    parts = []
    for outcome in itertools.product(*map(outcomes, laws.values())):
        values, chances = zip(*outcome, strict=True)
        value = integrand(scope.within(dict(zip(laws, values, strict=True))))
        scope.run.work.spend(10 + 4 * len(value) * len(value[0]) * max(1, scalars.cost(value[0][0])))
        parts.append(matrices.scaled(math.prod(chances), value))
    return matrices.add(*parts)


def _expanded(laws: Laws, integrand: Integrand, scope: Scope) -> Matrix:
    level, work = scope.level + 1, scope.run.work
    values, spans, count = {}, [], 0
    for symbol, law in laws.items():
        values[symbol] = law.assembled([Polynomial.variable(count + k, level, work) for k in range(law.count)])
        spans.append((law, count, count + law.count))
        count += law.count
    # Most monomials have an odd power of a normal or a sign, and so have mean 0.
    odd = int.from_bytes(
        bytes(not (law.haar or law.choice) for law in laws.values() for _ in range(law.count)), "little"
    )
    known: dict[tuple[int, int], Scalar] = {}

    def moment(key: int) -> Scalar:
        powers = exponents(key, count)
        result: Scalar = 1
        work.spend(3 + count / 4)
        if any(1 in powers[start:end] for law, start, end in spans if not law.haar):
            return 0
        for law, start, end in spans:
            if law.haar:
                if (degree := sum(powers[start:end])) > MAX_HAAR_DEGREE:
                    raise Exhausted("the degree is too high")
                rows, columns = law.shape
                work.spend(degree**3 / 10)
                result *= haar_moment(rows, [powers[start + j : end : columns] for j in range(columns)])
                continue
            for k in range(start, end):
                if order := powers[k]:
                    if (k, order) not in known:
                        known[k, order] = law.moment(k - start, order)
                        if order not in law.declared_orders:
                            scope.run.note(law.choice)
                    result *= known[k, order]
        return result

    def average(x: Scalar) -> Scalar:
        terms = terms_of(x, level)
        work.spend(len(terms) / 3)
        return scalars.tidy(sum(value * moment(key) for key, value in terms.items() if not key & odd))

    return matrices.mapped(average, integrand(scope.within(values)))
