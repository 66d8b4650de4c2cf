"""Expectations, by the first method that applies: expansion into entries, enumeration, quadrature, sampling.

A polynomial is expanded in the independent sources of its symbols, and each monomial replaced by a product of
one-dimensional moments. No pairings are counted, so the prover's reasoning is not repeated.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from rpsym.numeric import matrices, scalars
from rpsym.numeric.laws import Distribution, distribution, haar_moment
from rpsym.numeric.limits import Exhausted, Undecided
from rpsym.numeric.matrices import Matrix
from rpsym.numeric.polynomials import Polynomial, exponents, has_slopes, leaves, terms_of
from rpsym.numeric.scalars import Scalar
from rpsym.terms import nodes as n
from rpsym.terms.traversal import constant, unfolded, walk

if TYPE_CHECKING:
    from rpsym.numeric.scope import Scope

Integrand = Callable[["Scope"], Matrix]
Laws = dict[n.Symbol, Distribution]
MAX_OUTCOMES = 64
MAX_OUTCOMES_UNSAMPLED = 2**14
MAX_HAAR_DEGREE = 12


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


@lru_cache(maxsize=1024)
def not_polynomial(body: n.Node) -> frozenset[n.Symbol]:
    """The random symbols in which `body`, as written, is not a polynomial."""
    found: set[n.Symbol] = set()
    seen: set[n.Node] = set()

    def visit(node: n.Node) -> None:
        if not node.randoms or node in seen:
            return
        seen.add(node)
        match node:
            case n.Pow(base, exponent):
                inner, times = unfolded(base), constant(exponent)
                whole = times.denominator == 1 and times >= 0 if times is not None else _is_natural(exponent)
                if not whole:
                    found.update(node.randoms)
                elif isinstance(inner, n.Apply) and inner.function in ("norm", "abs") and _is_even(exponent):
                    return visit(inner.arg)
            case n.Div(denominator=denominator):
                found.update(denominator.randoms)
            case n.Apply(function) if function not in ("tr", "det", "diag", "diagonal"):
                found.update(node.randoms)
            case n.Minimum():
                found.update(node.randoms)
            case n.Expect(inner, over) | n.Variance(inner, over):
                return found.update(not_polynomial(inner).difference(over))
        for child in node.children:
            visit(child)

    visit(body)
    return frozenset(found)


def _is_natural(term: n.Term) -> bool:
    parts = list(walk(term))
    signed = any(isinstance(x, n.Neg) or (isinstance(x, n.Symbol) and "nonnegative" not in x.flags) for x in parts)
    return n.is_integer(term) and not signed and not term.randoms


def _is_even(term: n.Term) -> bool:
    if isinstance(term, n.Mul) and n.is_integer(term.left) and n.is_integer(term.right):
        return _is_even(term.left) or _is_even(term.right)
    return (value := constant(term)) is not None and value % 2 == 0


def sampled_parts(*roots: n.Node) -> Iterator[n.Expect | n.Variance]:
    """The expectations that expansion cannot give."""
    for part in walk(*roots):
        if isinstance(part, n.Expect | n.Variance) and not_polynomial(part.body).intersection(part.over):
            yield part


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
        return scope.run.sampler.mean(scope, body, laws, integrand)
    (symbol, law), *others = hard.items()
    nested = any(scalars.level(leaf) == scalars.CELL for a in outer.values() for x in a for _, leaf in leaves(x))
    if not scope.run.cells or others or nested or law.count != 1 or law.haar or law.atoms:
        raise Undecided("this expectation is not of a polynomial, so it could only be sampled")
    from rpsym.numeric.quadrature import enclosed_mean

    # In this order each coefficient of the polynomial is shown to have a mean, also those that its moments cancel.
    return _expanded(easy, partial(enclosed_mean, symbol=symbol, law=law, integrand=integrand), scope)


def _is_smooth(body: n.Term, varying: set[n.Symbol | n.Index]) -> bool:
    """Whether `varying` moves no jump, kink or pole, which a derivative taken draw by draw would miss."""
    from rpsym.numeric.rarities import edge

    terms = (part for part in walk(body) if isinstance(part, n.Term) and part.randoms and varying & set(part.free))
    return all(edge(term) is None and not isinstance(term, n.Minimum) for term in terms)


def _enumerated(laws: Laws, integrand: Integrand, scope: Scope) -> Matrix:
    def outcomes(law: Distribution) -> Iterator[tuple[Matrix, Scalar]]:
        for atoms in itertools.product(law.atoms, repeat=law.count):
            scope.run.work.spend(10 + 4 * law.count)
            yield law.from_standard([x for x, _ in atoms]), math.prod(chance for _, chance in atoms)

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
