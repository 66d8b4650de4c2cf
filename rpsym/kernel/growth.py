"""How fast a term can grow with some random symbols.

`Dominated(term, over, degrees)` says that almost surely  |term| <= C * prod (1 + |x|) ** degree  over the symbols x,
where C does not depend on them. Degrees within the moments of the laws make the term integrable.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from rpsym.terms import nodes as n
from rpsym.terms.nodes import Symbol, Term
from rpsym.terms.traversal import constant

Degrees: TypeAlias = tuple[Fraction, ...]
Bounds: TypeAlias = Mapping[tuple[Term, tuple[Symbol, ...]], Degrees]


@dataclass(frozen=True)
class Dominated:
    term: Term
    over: tuple[Symbol, ...]
    degrees: Degrees


def growth(term: Term, over: tuple[Symbol, ...], known: Bounds) -> Degrees | None:
    """Degrees that dominate a term which exists, from its shape and the bounds known, or None."""
    bounded = tuple(Fraction(0) for _ in over)
    # Signs take finitely many values, at each of which the term exists.
    if all(x.law is not None and x.law.kind == "rademacher" for x in term.randoms if x in over):
        return bounded
    if (term, over) in known:
        return known[term, over]
    parts: tuple[Term, ...]
    scale, combine = Fraction(1), max
    match term:
        case n.Symbol(law=law):
            return tuple(Fraction(x == term and law is not None and law.kind != "haar") for x in over)
        case n.Apply() if term.operator.growth == 0:
            return bounded
        case n.Add(terms):
            parts = terms
        case n.Mul(left, right) | n.MatMul(left, right):
            parts, combine = (left, right), sum  # type: ignore[assignment]
        case n.Div(top, bottom) if not set(bottom.randoms) & set(over):
            parts = (top,)
        case n.Pow(base, exponent) if (value := constant(exponent)) is not None and value >= 0:
            parts, scale = (base,), value
        case n.Apply(arg=arg) if isinstance(power := term.operator.growth, Fraction):
            parts, scale = (arg,), power
        case n.Apply(arg=arg) if term.operator.growth == "size" and isinstance(arg.shape[0], int):
            parts, scale = (arg,), Fraction(arg.shape[0])
        case n.Neg(arg) | n.Transpose(arg) | n.Entry(arg) | n.Sum(arg) | n.Entries(arg) | n.Defined(body=arg):
            parts = (arg,)
        case _:
            return None
    found = []
    for part in parts:
        if (degrees := growth(part, over, known)) is None:
            return None
        found.append(degrees)
    return tuple(scale * combine(column) for column in zip(*found, strict=True))
