"""How fast a term can grow with some random symbols.

`Dominated(term, over, degrees)` says that almost surely  |term| <= C * prod (1 + |x|) ** degree  over the symbols x,
where C does not depend on them. Degrees within the moments of the laws make the term integrable. Of the symbols with
moments of every order, a positive degree says only that the bound has some factor in them with all its moments.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from rpsym.terms import nodes as n
from rpsym.terms.functions import HESSIAN, OUTCOME, VALUE, Value
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Symbol, Term
from rpsym.terms.probability import Conditional, Covariance
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import constant

Degrees: TypeAlias = tuple[Fraction, ...]
Bounds: TypeAlias = Mapping[tuple[Term, tuple[Symbol, ...]], Degrees]
_ZERO, _ONE = Fraction(0), Fraction(1)


@dataclass(frozen=True)
class Dominated:
    term: Term
    over: tuple[Symbol, ...]
    degrees: Degrees


def _is_finite(term: Term, over: tuple[Symbol, ...]) -> bool:
    return all(x.law is not None and x.law.kind in ("rademacher", "uniform") for x in term.randoms if x in over)


def _with_all_moments(body: Term, over: tuple[Symbol, ...], more: tuple[Symbol, ...], known: Bounds) -> Degrees | None:
    """A finite product, or any mean, of what has moments of every order has them too. It may grow with `more`."""
    wider, own = tuple(dict.fromkeys((*over, *more))), {*body.randoms, *more}
    if any(x.law and x.law.kind == "iid" for x in own) or growth(body, wider, known) is None:
        return None
    return tuple(Fraction(x in own) for x in over)


def growth(term: Term, over: tuple[Symbol, ...], known: Bounds) -> Degrees | None:
    """Degrees that dominate a term which exists, from its shape and the bounds known, or None."""
    bounded = (_ZERO,) * len(over)
    # Signs and indices take finitely many values, at each of which the term exists.
    if _is_finite(term, over):
        return bounded
    if (term, over) in known:
        return known[term, over]
    parts: tuple[Term, ...]
    scale, combine = _ONE, max
    match term:
        case n.Symbol(law=law):
            return tuple(Fraction(x == term and law is not None and law.kind != "haar") for x in over)
        case n.Apply() if term.operator.growth == 0:
            return bounded
        case n.Unit():
            return bounded
        case Value(f, args) if f.is_random and all(_is_finite(arg, over) for arg in args):
            return tuple(Fraction(x == f.source) for x in over)
        case Value(f) if f.lipschitz is not None and term.part != HESSIAN:
            parts, scale = (term.point,), Fraction(term.part == VALUE)
        case Value(f) if f.smooth is not None:
            parts, scale = (term.point,), Fraction({VALUE: 2, HESSIAN: 0}.get(term.part, 1))
        case Range("sum", body, high=Term()) if all(_is_finite(limit, over) for limit in term.limits):
            # What is known of a free integer need not hold of the counter.
            return growth(body, over, {})
        case Range(body=body, high=Term()) if all(_is_finite(limit, over) for limit in term.limits):
            return _with_all_moments(body, over, (), {})
        case n.Pow(base, n.Symbol(law=None, flags=flags)) if {"integer", "nonnegative"} <= flags:
            return _with_all_moments(base, over, (), known)
        case Covariance():
            parts = (term.meaning,)
        case Conditional(body) | n.Expect(body) if OUTCOME in (*over, *term.bound) or isinstance(term, Conditional):
            return _with_all_moments(body, over, (*body.randoms, *term.randoms), known)
        case n.Add(terms):
            parts = terms
        case n.Mul(left, right) | n.MatMul(left, right) | Kron(left, right):
            parts, combine = (left, right), sum  # type: ignore[assignment]
        case n.Div(top, bottom) if not set(bottom.randoms) & set(over):
            parts = (top,)
        case n.Pow(base, exponent) if (value := constant(exponent)) is not None and value >= 0:
            parts, scale = (base,), value
        case n.Apply(arg=arg) if isinstance(power := term.operator.growth, Fraction):
            parts, scale = (arg,), power
        case n.Apply(arg=arg) if term.operator.growth == "size" and isinstance(arg.shape[0], int):
            parts, scale = (arg,), Fraction(arg.shape[0])
        case n.Neg(arg) | n.Transpose(arg) | n.Entry(arg) | n.Sum(arg) | n.Entries(arg) | n.Abbreviation(body=arg):
            parts = (arg,)
        case _:
            return None
    found = []
    for part in parts:
        if (degrees := growth(part, over, known)) is None:
            return None
        found.append(degrees)
    return tuple(scale * combine(column) for column in zip(*found, strict=True))
