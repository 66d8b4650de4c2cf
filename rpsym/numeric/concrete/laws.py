"""Conditional means and independence as formulas: by sums over finitely many draws, or by regression on Gaussians."""

import itertools
from collections.abc import Sequence
from fractions import Fraction

from rpsym.numeric.concrete.design import NotConcrete
from rpsym.terms import nodes as n
from rpsym.terms.build import E, norm, pinv, rank
from rpsym.terms.nodes import Symbol, Term
from rpsym.terms.operators import LINEAR
from rpsym.terms.substitution import fresh, substitute

Terms = Sequence[Term]


def total(terms: Terms) -> Term:
    return n.Add(tuple(terms)) if terms[1:] else terms[0]


def average(terms: Terms, chances: Sequence[Fraction]) -> Term:
    merged: dict[Term, Fraction] = {}
    for term, chance in zip(terms, chances, strict=True):
        merged[term] = merged.get(term, Fraction(0)) + chance
    return total([term if chance == 1 else chance * term for term, chance in merged.items()])


def agree(first: Terms, second: Terms) -> Term:
    """1 if the terms are equal in pairs, and else 0."""
    gaps = [norm(a - b) ** 2 for a, b in zip(first, second, strict=True) if a != b]
    return 1 - rank(total(gaps)) if gaps else n.as_term(1)


def given_finite(bodies: Terms, givens: Sequence[Terms], chances: Sequence[Fraction], now: Terms) -> Term:
    """The mean of the body over the draws at which what is given is as it is `now`. Named laws are drawn afresh."""
    copies = {x: fresh(x) for term in now for x in term.randoms}
    if not all(x.law and x.law.kind == "rademacher" for x in copies):
        raise NotConcrete("what is given is neither finite nor jointly Gaussian")
    weights = [agree([substitute(y, copies) for y in given], now) for given in givens]

    def mean(terms: Terms) -> Term:
        whole = average(terms, chances)
        over = tuple(x for x in whole.randoms if x not in copies)
        return n.Expect(whole, over) if over else whole

    return mean([w * substitute(body, copies) for w, body in zip(weights, bodies, strict=True)]) / mean(weights)


def is_gaussian(terms: Terms) -> bool:
    """Whether they are columns that are written as affine in Gaussian columns."""
    symbols = [x for term in terms for x in term.randoms]
    columns = all(x.shape[1] == 1 for x in (*terms, *symbols))
    return columns and all(x.law and x.law.kind == "gaussian" for x in symbols) and all(map(_is_affine, terms))


def _is_affine(term: Term) -> bool:
    match term:
        case _ if not term.randoms or isinstance(term, Symbol):
            return True
        case n.Add(terms):
            return all(map(_is_affine, terms))
        case n.Mul(a, b) | n.MatMul(a, b):
            return not (a.randoms and b.randoms) and _is_affine(a) and _is_affine(b)
        case n.Div(a, b):
            return not b.randoms and _is_affine(a)
        case n.Neg(a) | n.Transpose(a) | n.Entry(a) | n.Sum(a) | n.Entries(a) | n.Abbreviation(body=a):
            return _is_affine(a)
    return isinstance(term, n.Apply) and term.function in LINEAR and _is_affine(term.arg)


def covariance(a: Term, b: Term) -> Term:
    return E(a @ b.T) - E(a) @ E(b).T


def given_gaussian(body: Term, given: Terms) -> Term:
    """Each symbol is a copy of itself, moved by its regression on how far the copy's given terms miss the real ones."""
    news: list[Term] = []
    for y in given:
        news.append(total([y, *(-(covariance(y, new) @ pinv(covariance(new, new)) @ new) for new in news)]))
    seen = list(dict.fromkeys(x for y in given for x in y.randoms))
    copies = {x: fresh(x) for x in seen}
    misses = [pinv(covariance(new, new)) @ (new - substitute(new, copies)) for new in news]
    moved = {
        x: total([copies[x], *(covariance(x, new) @ miss for new, miss in zip(news, misses, strict=True))])
        for x in seen
    }
    whole = substitute(body, moved)
    return n.Expect(whole, tuple(x for x in whole.randoms if x not in seen))


def dependence(lefts: Sequence[Terms], rights: Sequence[Terms], chances: Sequence[Fraction]) -> Term:
    """A sum of squares that is 0 just if the two sides, given at each draw, are independent."""
    gaps = [n.as_term(0)]
    for left, right in itertools.product(*(dict.fromkeys(map(tuple, side)) for side in (lefts, rights))):
        a, b = [agree(each, left) for each in lefts], [agree(each, right) for each in rights]
        both = average([x * y for x, y in zip(a, b, strict=True)], chances)
        gaps.append((both - average(a, chances) * average(b, chances)) ** 2)
    return total(gaps)
