"""Means that a law gives by a formula of its own."""

from collections.abc import Iterator

from rpsym.kernel.conditions import inner
from rpsym.kernel.rules import laws
from rpsym.kernel.syntax import degree
from rpsym.search import calculus
from rpsym.search.notation.polynomials import factorised, powers_of
from rpsym.search.notation.words import Factors, flipped, product, total, written_factors
from rpsym.search.state import Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import exists, inv
from rpsym.terms.nodes import Expect, Symbol, Term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import unfolded, walk


def by_law(search: Search, mean: Expect) -> bool:
    """The mean over one sign, of an exponential, of one or two inverses of a Gram matrix, or over a length."""
    if search.apply(laws.two_signs, mean, mean.over[0]):
        return True
    gaussian = all(x.law and x.law.kind == "gaussian" for x in mean.over)
    return gaussian and any(way(search, mean) for way in (_exponential, _inverse_wishart, _direction, _size))


def _exponential(search: Search, mean: Expect) -> bool:
    form = search.theory.form(mean.body)
    factors = factorised(next(iter(form.terms.values())))[1] if form else []
    powers = [
        (call, k) for factor, k in factors for call in calls([search.reader.scalar(factor)], "exp") if call.randoms
    ]
    inside_a_sum = (
        calls(list(walk(search.reader.scalar(factor))), "exp") for factor, k in factors if k < 0 and len(factor) > 1
    )
    if not powers or any(call.randoms for found in inside_a_sum for call in found):
        return False
    exponent = total([k * call.arg for call, k in powers])
    if search.apply(laws.gaussian_exponential, mean, exponent, search.tidied(mean.body / n.Apply("exp", exponent))):
        return True
    g = mean.over[0]
    t = search.ratio(exponent, inner(g, g))
    if t is not None and search.apply(laws.chi_square_exponential, mean, g, search.reader.scalar(t)):
        return True
    exponent = next((call.arg for call in calls([unfolded(mean.body)], "exp")), exponent)
    return g.shape[1] == 1 and mean.is_scalar and degree(exponent, [g]) == 2 and _bell(search, mean, exponent)


def _size(search: Search, mean: Expect) -> bool:
    """An absolute value times a polynomial."""
    for size in calls(search.terms_of(search.letters_in(mean.body)), "abs") if mean.is_scalar else ():
        powers = powers_of(search.value(mean.body), search.value(size).generators[0])
        if set(powers) == {1}:
            return search.apply(laws.gaussian_size, mean, size.arg, search.reader.scalar(powers[1]))
    return False


def _bell(search: Search, mean: Expect, exponent: Term) -> bool:
    g = mean.over[0]
    centre, spread, h = search.tidied(Expect(g, (g,))), search.tidied(n.Variance(g, (g,))), Symbol("h", g.shape)
    a, b = calculus.slope(search, substitute(exponent, {g: centre + h}), h)
    c = search.tidied(substitute(exponent, {g: centre}))
    return search.apply(laws.gaussian_bell, mean, centre, spread, search.tidied(-a), b, c)


def _direction(search: Search, mean: Expect) -> bool:
    g, scalars = mean.over[0], list(search.theory.form(mean.body).terms.values())
    square = search.value(inner(g, g))
    below = [(factor, -k) for scalar in scalars for factor, k in factorised(scalar)[1] if k < 0]
    k = max((k for factor, k in below if factor.quotient(square) and square.quotient(factor)), default=0)
    top = search.tidied(mean.body * inner(g, g) ** k) if k else mean.body
    order = degree(top, [g])
    return k > 0 and order is not None and search.apply(laws.gaussian_direction, mean, top, order, k)


def _inverse_wishart(search: Search, mean: Expect) -> bool:
    if mean.is_scalar:
        unit, factors = factorised(search.value(mean.body))
        if unit != 1 or len(factors) != 1 or factors[0][1] not in (-1, -2):
            return False
        word = search.reader.word(factors[0][0].generators[0])
        if word is None or word.cyclic:
            return False
        inverses: Factors = (inv(product(word.factors)),) * -factors[0][1]
    elif (found := search.single_word(mean.body)) is not None and found[0] == n.as_term(1):
        inverses = found[1]
    else:
        return False
    if not inverses or inverses[0] != inverses[-1]:
        return False
    middle = product(inverses[1:-1], mean.shape[0]) if len(inverses) > 1 else None
    return any(
        search.apply(laws.inverse_wishart, mean, g, turned, a, middle, search.theory.knows(exists(mean)))
        for call in calls(inverses[:1], "inv")
        for g, turned, a in gaussian_grams(search, call.arg, mean)
    )


def gaussian_grams(search: Search, matrix: Term, mean: Expect) -> Iterator[tuple[Symbol, bool, Term]]:
    """G, whether it is transposed, and A, such that the matrix is (G A)'(G A)."""
    word = None if matrix.is_scalar else search.single_word(matrix)
    halves = search.halves(written_factors(matrix)[1] if word is None else word[1])
    if halves is not None and halves[0] and halves[1] is None:
        first = halves[0][0]
        for g, turned in ((first, False), (flipped(first), True)):
            if isinstance(g, Symbol) and g in mean.over and g.law and g.law.kind == "gaussian":
                yield g, turned, product(halves[0][1:], first.shape[1])
