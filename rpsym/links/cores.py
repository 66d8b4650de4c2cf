"""The part of an inequality that changes. The sides may share summands, positive factors and monotone functions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from rpsym.links.linear import factors
from rpsym.links.signs import positivity, sign_flags
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import constant

_INCREASING = ("sqrt", "exp", "log")
IsPositive = Callable[[Term], bool]


class Core(NamedTuple):
    """If both sides of the inequality exist and the atoms are `positive`, it follows from `lesser` <= `greater`."""

    lesser: Term
    greater: Term
    positive: tuple[Term, ...] = ()


def core(claim: n.Relation, may_be_positive: IsPositive) -> tuple[n.Compare, tuple[Term, ...]] | None:
    """The innermost inequality that gives the claim, and the atoms that have to be positive."""
    if not (isinstance(claim, n.Compare) and claim.op in ("<=", ">=", "<", ">") and claim.lhs.is_scalar):
        return None
    sides = (claim.lhs, claim.rhs) if "<" in claim.op else (claim.rhs, claim.lhs)
    found, is_strict = Core(*sides), len(claim.op) == 1
    while inner := _summands(found) or _factors(found, may_be_positive, is_strict) or _arguments(found):
        found = inner._replace(positive=(*found.positive, *inner.positive))
    relation = n.Compare("<" if is_strict else "<=", found.lesser, found.greater)
    return None if found[:2] == sides else (relation, tuple(dict.fromkeys(found.positive)))


def _added(term: Term) -> list[Term]:
    return [x for each in term.terms for x in _added(each)] if isinstance(term, n.Add) else [term]


def _summands(outer: Core) -> Core | None:
    ours, theirs = (Counter(_added(side)) for side in outer[:2])
    if not any(x.free for x in ours & theirs) and not (ours & theirs and ours.total() == theirs.total() == 2):
        return None
    rests = (list(rest.elements()) or [n.as_term(0)] for rest in (ours - theirs, theirs - ours))
    lesser, greater = (n.Add(tuple(each)) if each[1:] else each[0] for each in rests)
    return Core(lesser, greater) if lesser != greater else None


def _signed(term: Term) -> tuple[int, Counter[tuple[Term, int]]]:
    """Its sign, and its factors with their powers."""
    sign, found = 1, Counter[tuple[Term, int]]()
    for factor, power in factors(term, 1):
        if isinstance(factor, n.Neg) and power == 1:
            own, inner = _signed(factor.arg)
            sign, found = -sign * own, found + inner
        elif constant(factor) != 1:
            found[factor, power] += 1
    return sign, found


def _factors(outer: Core, may_be_positive: IsPositive, is_strict: bool) -> Core | None:
    (sign, ours), (other, theirs) = map(_signed, outer[:2])
    positive: list[Term] = []
    shared = Counter[tuple[Term, int]]()
    for (factor, power), count in (ours & theirs).items() if sign == other else ():
        needs = () if not is_strict and (power % 2 == 0 or sign_flags(factor)) else positivity(factor, may_be_positive)
        if needs is not None:
            shared[factor, power] = count
            positive += needs
    if not shared and not sign == other == -1:
        return None
    lesser, greater = (_product(each - shared) for each in (ours, theirs)[::sign])
    return Core(lesser, greater, tuple(positive))


def _product(powers: Counter[tuple[Term, int]]) -> Term:
    above, below = (
        [x if sign * k == 1 else x ** (sign * k) for x, k in powers.elements() if sign * k > 0] for sign in (1, -1)
    )
    return reduce(n.Div, below, reduce(n.Mul, above) if above else n.as_term(1))


def _arguments(outer: Core) -> Core | None:
    """A power that is no whole number exists only where its base is not negative."""
    match outer:
        case Core(n.Apply(f, x), n.Apply(g, y)) if f == g and f in _INCREASING and x.is_scalar and y.is_scalar:
            return Core(x, y)
        case Core(n.Pow(x, power), n.Pow(y, other)) if power == other and (value := constant(power)):
            if value.denominator != 1:
                return Core(x, y) if value > 0 else Core(y, x)
            return Core(x, y) if value > 0 and sign_flags(x) else None
    return None
