"""Change a term as a person would write the change. Each change comes with its action: see `Correction`."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, pairwise, takewhile

from rpsym.check.places import Place
from rpsym.terms import nodes as n
from rpsym.terms.likeness import factors, product, signed, summands
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import constant

REPLACE = "replace {old} by {new}{side}"
_ONE = n.as_term(1)


def is_zero(term: Term) -> bool:
    return isinstance(term, n.Zeros) or constant(term) == 0


def negated(term: Term) -> Term:
    negative, plain = signed(term)
    return plain if negative else n.Neg(plain)


def opposite(total: Term) -> Term:
    """With the sign of each summand flipped."""
    return n.Add(tuple(map(negated, total.terms))) if isinstance(total, n.Add) else negated(total)


def scaled(term: Term, factor: Term) -> tuple[Term, str, Term]:
    """The product as a person would write it, with its sign and its number in front, and the action."""
    (negative, plain), (turns, factor) = signed(term), signed(factor)
    parts = [] if plain == _ONE else factors(plain)
    if isinstance(factor, n.Div) and factor.numerator == _ONE and not turns:
        new: Term = n.Div(plain, factor.denominator)
        if isinstance(plain, n.Div):
            new = n.Div(plain.numerator, scaled(plain.denominator, factor.denominator)[0])
        return n.Neg(new) if negative else new, "divide {plain} by {other}{side}", factor.denominator
    at = bool(parts) and constant(parts[0]) is not None
    if at and (number := constant(factor)) is not None:
        number *= constant(parts[0]) or 0
        new = product([*([] if number == 1 else [_fraction(number)]), *parts[1:]])
    elif at:
        new = product([parts[0], factor, *parts[1:]])
    else:
        new = n.Mul(factor, plain) if parts else factor
    action = "multiply {plain} by {other}{side}"
    return n.Neg(new) if negative != turns else new, action, n.Neg(factor) if turns else factor


def divided(place: Place, divisor: Term) -> list[tuple[Term, str, Term]]:
    """Nothing if it would cancel, since then a factor is dropped instead."""
    around = (x.term for x in place.outward() if isinstance(x.term, Term))
    cancels = any(divisor in factors(signed(term)[1]) for term in around)
    return [] if cancels else [scaled(place.term, n.Div(_ONE, divisor))]


def _fraction(number: Fraction) -> Term:
    top = n.as_term(number.numerator)
    return top if number.denominator == 1 else n.Div(top, n.as_term(number.denominator))


def multiple(number: Fraction, term: Term) -> Term:
    factor = _fraction(abs(number))
    size = term if factor == _ONE else factor if term == _ONE else scaled(term, factor)[0]
    return negated(size) if number < 0 else size


def added(term: Term, more: Term) -> tuple[Term, str, Term]:
    """The sum and the action. Two numbers are gathered."""
    parts = [] if is_zero(term) else summands(term)
    numbers = [at for at, part in enumerate(parts) if constant(part) is not None]
    if numbers and (number := constant(more)) is not None:
        number += constant(parts[numbers[0]]) or 0
        parts[numbers[0] : numbers[0] + 1] = [multiple(number, _ONE)] if number else []
    else:
        parts += summands(more)
    new = n.Add(tuple(parts)) if parts[1:] else parts[0] if parts else n.as_term(0)
    negative, plain = signed(more)
    if constant(new) is not None:
        return new, REPLACE, plain
    return new, "subtract {other} from {old}{side}" if negative else "add {other} to {old}{side}", plain


def inserted(place: Place, factor: Term) -> Iterator[tuple[Term, str, Term]]:
    """A square matrix beside a factor, each place in a product being met once."""
    term = place.term
    if term.is_scalar or isinstance(term, n.MatMul | n.Mul | n.Neg | n.Zeros | n.Eye):
        return
    *_, chain = (place, *takewhile(lambda x: isinstance(x.term, n.MatMul), islice(place.outward(), 1, None)))
    following = [b for a, b in pairwise(factors(chain.term)) if a == term]
    if any(_is_inverse(factor, x) or _is_inverse(x, factor) for x in (term, *following)):
        return
    if factor.shape[0] == term.shape[1]:
        yield n.MatMul(term, factor), "put {other} after {old}{side}", factor
    is_first = not (isinstance(place.parent, n.MatMul) and place.role == "right")
    if factor.shape[0] == term.shape[0] and is_first:
        yield n.MatMul(factor, term), "put {other} before {old}{side}", factor


def _is_inverse(term: Term, of: Term) -> bool:
    return isinstance(term, n.Apply) and term.function == "inv" and term.arg == of
