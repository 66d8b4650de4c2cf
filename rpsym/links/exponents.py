"""Products of exponentials as one exponential, so that two densities are compared by their exponents alone."""

from functools import cache, reduce

from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Call
from rpsym.terms.traversal import N, map_children

_POSITIVE = frozenset(("positive", "nonnegative"))
_ONE = n.as_term(1)


def merged(formula: N) -> N:
    """Each product has at most one exponential, which is opaque."""

    @cache
    def visit(part: n.Node) -> n.Node:
        if isinstance(part, Term) and part.is_scalar:
            factor, exponents = _split(part)
            if exponents:
                return n.Mul(visit(factor), Call(rf"\exp({SLOT})", (reduce(Term.__add__, exponents),), flags=_POSITIVE))  # type: ignore[arg-type]
        return part if isinstance(part, n.Symbol) else map_children(part, visit)

    result: N = visit(formula)  # type: ignore[assignment]
    return result


def _split(term: Term) -> tuple[Term, list[Term]]:
    """A factor and some exponents, such that the term is the factor times the exponential of their sum."""
    match term:
        case n.Apply("exp", exponent):
            return _ONE, [exponent]
        case n.Mul(left, right):
            (a, above), (b, more) = _split(left), _split(right)
            return n.Mul(a, b), above + more
        case n.Div(top, bottom):
            (a, above), (b, below) = _split(top), _split(bottom)
            return n.Div(a, b), [*above, *map(n.Neg, below)]
        case n.Pow(base, power):
            factor, exponents = _split(base)
            return _ONE if factor == _ONE else n.Pow(factor, power), [n.Mul(power, each) for each in exponents]
    return term, []
