"""The conjugate transpose. It is moved in to the names, where it is opaque, since their entries may be complex."""

from __future__ import annotations

from rpsym.paper.claims.state import State
from rpsym.paper.syntax.names import ADJOINT
from rpsym.paper.syntax.pieces import outside
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Call

_NAME = f"{{{SLOT}}}{ADJOINT}"


def adjoint(reading: State, term: Term) -> Term:
    def of(part: Term) -> Term:
        return adjoint(reading, part)

    match term:
        case n.Number() | n.Eye():
            return term
        case n.Add(terms):
            return n.Add(tuple(map(of, terms)))
        case n.Neg(arg):
            return n.Neg(of(arg))
        case n.Mul(left, right) | n.Div(left, right):
            return type(term)(of(left), of(right))
        case n.MatMul(left, right):
            return n.MatMul(of(right), of(left))
        case n.Apply("inv", arg):
            return n.Apply("inv", of(arg))
        case Call(name, (arg,)) if name == _NAME:
            return arg
        case n.Symbol(flags=flags) | n.Apply("sqrtm", n.Symbol(flags=flags)) if {"psd", "nonnegative"} & flags:
            return n.Transpose(term) if "nonnegative" in flags and not term.is_scalar else term
    return reading.opaque(_NAME, [term], term.shape[::-1], outside("a conjugate transpose"))
