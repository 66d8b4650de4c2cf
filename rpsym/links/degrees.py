"""How a term depends on one variable, as far as its form shows."""

from __future__ import annotations

from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import constant


def degree(term: Term, x: n.Symbol) -> float:
    """A bound on its degree as a polynomial in x."""
    if x not in term.free or term == x:
        return int(term == x)
    match term:
        case n.Add(terms):
            return max(degree(each, x) for each in terms)
        case n.Neg(arg) | n.Transpose(arg) | n.Apply("tr", arg):
            return degree(arg, x)
        case n.Mul(left, right) | n.MatMul(left, right):
            return degree(left, x) + degree(right, x)
        case n.Div(top, bottom) if x not in bottom.free:
            return degree(top, x)
        case n.Pow(n.Apply("norm", arg), exponent) if constant(exponent) == 2:
            return 2 * degree(arg, x)
        case n.Pow(base, exponent) if constant(exponent) in (1, 2):
            return degree(base, x) * int(constant(exponent) or 0)
    return float("inf")


def slope(line: Term, x: n.Symbol) -> Term | None:
    """The coefficient of x in a scalar that is plainly affine in it."""
    match line:
        case _ if line == x:
            return n.as_term(1)
        case n.Add(terms) if x in line.free:
            parts = [slope(each, x) for each in terms if x in each.free]
            known = tuple(each for each in parts if each is not None)
            return None if len(known) < len(parts) else n.Add(known) if known[1:] else known[0]
        case n.Neg(arg) if (own := slope(arg, x)) is not None:
            return own.arg if isinstance(own, n.Neg) else n.Neg(own)
        case n.Mul(left, right) if (x in left.free) != (x in right.free):
            factor, rest = (right, left) if x in left.free else (left, right)
            return None if (own := slope(rest, x)) is None else factor if constant(own) == 1 else factor * own
        case n.Div(top, bottom) if x not in bottom.free and (own := slope(top, x)) is not None:
            return own / bottom
    return None
