"""The signs that can be read off a term as it is written."""

from collections.abc import Callable

from rpsym.links.ranges import parted
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import INTERVAL, Call, Over
from rpsym.terms.traversal import constant


def sign_flags(term: Term) -> list[str]:
    """The flag that an operator inherits from a body that is plainly a square."""
    if term.is_scalar:
        return ["nonnegative"] * _is_nonnegative(term)
    match term:
        case n.Mul(left, right) if left.is_scalar and _is_nonnegative(left):
            return sign_flags(right)
        case n.MatMul(left, right) if left == n.Transpose(right) or right == n.Transpose(left):
            return ["psd"]
    return []


def _is_nonnegative(term: Term) -> bool:
    match term:
        case n.Number() | n.Pi() | Notation("l1" | "sup" | "sigmoid"):
            return True
        case Notation("maximum", parts):
            return any(map(_is_nonnegative, parts))
        case n.Apply():
            return term.operator.values == "nonnegative"
        case n.Symbol(flags=flags) | Call(flags=flags):
            return "nonnegative" in flags
        case n.Pow(base, exponent):
            return _is_nonnegative(base) or ((value := constant(exponent)) is not None and value % 2 == 0)
        case n.Mul(left, right) | n.Div(left, right):
            return _is_nonnegative(left) and _is_nonnegative(right)
        case Over(body=body):
            return keeps_sign(term) and _is_nonnegative(body)
    return False


def keeps_sign(over: Over) -> bool:
    """An integral changes sign with the order of its limits."""
    if over.label != INTERVAL:
        return over.kind != "other"
    rest, length = parted(over.limits[1] - over.limits[0])
    if not rest:
        return length >= 0
    low, high = map(constant, over.limits)
    return low is not None and (low <= high if high is not None else low <= 0 and _is_nonnegative(over.limits[1]))


def positivity(term: Term, may_be_positive: Callable[[Term], bool]) -> tuple[Term, ...] | None:
    """The atoms whose being positive makes the number positive, or None if its form does not show that."""
    if (value := constant(term)) is not None:
        return () if value > 0 else None
    match term:
        case n.Pi() | n.Apply("exp"):
            return ()
        case n.Symbol(flags=flags) | Call(flags=flags) if {"positive", "dimension"} & flags:
            return ()
        case n.Add() | n.Mul() | n.Div():
            parts = term.children
        case n.Pow(base) | n.Apply("sqrt", base):
            parts = (base,)
        case _:
            return (term,) if may_be_positive(term) else None
    found = [positivity(x, may_be_positive) if isinstance(x, Term) and x.is_scalar else None for x in parts]
    return None if None in found else tuple(x for each in found for x in each or ())
