"""What can be read off the way a term is written: where it is linear in expectations, polynomial, or continuous."""

from collections.abc import Collection

from rpsym.terms import nodes as n
from rpsym.terms.nodes import Symbol, Term
from rpsym.terms.operators import LINEAR
from rpsym.terms.traversal import constant, map_children


def integrand(term: Term, over: Collection[Symbol]) -> Term:
    """A term whose expectation over these symbols is `term`, in which none of them may be free.

    Expectations in linear positions are opened, and all else is a constant. In a product only one factor is opened.
    """

    def opened(part: Term) -> Term:
        return integrand(part, over)

    match term:
        case n.Expect(body) if set(term.over) <= set(over):
            return body
        case n.Defined(body=body):
            return term if (inside := opened(body)) == body else inside
        case n.Mul(left, right) | n.MatMul(left, right):
            return type(term)(inside, right) if (inside := opened(left)) != left else type(term)(left, opened(right))
        case n.Div(top, bottom):
            return n.Div(opened(top), bottom)
        case n.Apply(function) if function not in LINEAR:
            return term
        case n.Add() | n.Neg() | n.Transpose() | n.Entry() | n.Sum() | n.Entries() | n.Apply():
            return map_children(term, lambda part: opened(part) if isinstance(part, Term) else part)
    return term


def degree(term: Term, variables: Collection[Symbol], norms: bool = False) -> int | None:
    """A bound on the degree of a term that is written as a polynomial in the variables, or None.

    With `norms`, norms and absolute values count as polynomials, so a degree shows only that the term is continuous.
    """
    if not any(variable in term.free for variable in variables):
        return 0
    parts: tuple[Term, ...]
    scale = 1
    match term:
        case n.Symbol():
            return 1 if term in variables else None
        case n.Add(terms):
            parts = terms
        case n.Mul(left, right) | n.MatMul(left, right):
            a, b = degree(left, variables, norms), degree(right, variables, norms)
            return None if a is None or b is None else a + b
        case n.Div(top, bottom) if not set(bottom.free) & set(variables):
            parts = (top,)
        case n.Pow(base, exponent) if (k := constant(exponent)) is not None and k >= 0 and k.denominator == 1:
            even_norm = isinstance(base, n.Apply) and base.function in ("norm", "abs") and k % 2 == 0
            parts, scale = (base.arg if even_norm and isinstance(base, n.Apply) else base,), int(k)
        case n.Apply(function, arg) if function in LINEAR or (norms and function in ("norm", "abs")):
            parts = (arg,)
        case n.Neg(arg) | n.Transpose(arg) | n.Entry(arg) | n.Sum(arg) | n.Entries(arg) | n.Defined(body=arg):
            parts = (arg,)
        case _:
            return None
    found = [value for part in parts if (value := degree(part, variables, norms)) is not None]
    return scale * max(found) if len(found) == len(parts) else None
