"""Products of exponentials as one exponential, so that two densities are compared by their exponents alone."""

from collections.abc import Sequence
from functools import cache, reduce

from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Call
from rpsym.terms.traversal import N, constant, map_children, walk

_POSITIVE = frozenset(("positive", "nonnegative"))
_ONE = n.as_term(1)


def bases(formula: n.Node) -> list[n.Symbol]:
    """The names that are raised to powers which are neither numbers nor whole."""
    powers = (x for x in walk(formula) if isinstance(x, n.Pow) and x.is_scalar and constant(x.exponent) is None)
    return list(dict.fromkeys(x.base for x in powers if isinstance(x.base, n.Symbol) and not n.is_integer(x.exponent)))


def merged(formula: N, positive: Sequence[Term] = ()) -> N:
    """Each product has at most one exponential, which is opaque. The `positive` names count as exponentials."""

    @cache
    def visit(part: n.Node) -> n.Node:
        if isinstance(part, Term) and part.is_scalar:
            factor, exponents = _split(part, positive)
            if exponents:
                return n.Mul(visit(factor), Call(rf"\exp({SLOT})", (reduce(Term.__add__, exponents),), flags=_POSITIVE))  # type: ignore[arg-type]
        return part if isinstance(part, n.Symbol) else map_children(part, visit)

    result: N = visit(formula)  # type: ignore[assignment]
    return result


def _split(term: Term, positive: Sequence[Term]) -> tuple[Term, list[Term]]:
    """A factor and some exponents, such that the term is the factor times the exponential of their sum."""
    match term:
        case n.Apply("exp", exponent):
            return _ONE, [exponent]
        case n.Symbol() if term in positive:
            return _ONE, [n.Apply("log", term)]
        case n.Apply("sqrt", arg) if positive:
            return _split(n.Pow(arg, _ONE / 2), positive)
        case n.Mul(left, right):
            (a, above), (b, more) = _split(left, positive), _split(right, positive)
            return n.Mul(a, b), above + more
        case n.Div(top, bottom):
            (a, above), (b, below) = _split(top, positive), _split(bottom, positive)
            return n.Div(a, b), [*above, *map(n.Neg, below)]
        case n.Pow(base, power):
            factor, exponents = _split(base, positive)
            return _ONE if factor == _ONE else n.Pow(factor, power), [n.Mul(power, each) for each in exponents]
    return term, []
