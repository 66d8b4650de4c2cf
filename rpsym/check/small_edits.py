"""The edits that undo a slip in a single sign, number, letter or operator."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rpsym.check.changes import added, divided, inserted, negated, scaled
from rpsym.check.corrections import Correction, corrected, fits, is_whole_product
from rpsym.check.places import Place, places
from rpsym.check.slips import MISTAKEN
from rpsym.search.notation.polynomials import length
from rpsym.terms import nodes as n
from rpsym.terms.build import norm
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron
from rpsym.terms.likeness import factors, product, signed
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.traversal import constant

_REPEATED = 0.5
_ONE, _TWO = n.as_term(1), n.as_term(2)
_REMOVABLE = ("inv", "pinv", "sqrt", "abs", "log", "exp", "sqrtm", "logm", "expm")
_CONFUSED = {"log": "exp", "exp": "log", "tr": "det", "det": "tr"}
# A cost and a new term, and perhaps an action and its other term.
_Changes = Iterator[tuple[Any, ...]]


def small_corrections(relation: n.Relation, names: Sequence[Term], known: frozenset[n.Declared]) -> list[Correction]:
    """A slip may have been copied to several places."""
    found, seen = [], defaultdict[tuple[str, Term], int](int)
    for place in places(relation):
        seen[place.side, place.term] += 1
        for make in (_signs, _numbers, _dropped, _operators, _orders, _letters):
            with suppress(InputError):
                for cost, new, *how in make(place, names):
                    if new is None or (new.shape == place.term.shape and fits(new, place, known)):
                        found.append(corrected(cost, place, new, *how))
    repeated = {(x.place.side, x.place.term, x.new): x for x in found if seen[x.place.side, x.place.term] > 1}
    copies = (x for x in repeated.values() if x.new is not None and x.place.side)
    return [*found, *(replace(x, cost=x.cost + _REPEATED, everywhere=True) for x in copies)]


def _signs(place: Place, names: Sequence[Term]) -> _Changes:
    term = place.term
    if isinstance(term, n.Neg) or is_whole_product(place):
        is_negative = signed(term)[0]
        # A minus sign before the first of several summands is seldom meant. Most squares are of differences.
        cost = 1 - 0.2 * is_negative * (1 + 3 * (place.position == 0))
        if place.position and place.outer and _is_measured(place.outer):
            cost = 1.2 if is_negative else 0.6
        # Any bound holds once its lower side is made negative.
        *inner, side = place.outward()
        is_all = all(isinstance(x.parent, n.Expect | n.Sum) for x in inner)
        cost += 1.5 * (is_all and not is_negative and isinstance(side.parent, n.Compare) and side.parent.op != "=")
        yield cost, negated(term), "flip the sign of {plain}{side}"
    if isinstance(term, n.Add) and len(term.terms) == 2 and signed(term.terms[1])[0]:
        yield 1.3, n.Add((negated(term.terms[1]), negated(term.terms[0])))


def _is_measured(place: Place) -> bool:
    """Whether it stands in a norm or a square, perhaps as the start of a longer sum."""
    if isinstance(place.parent, n.Add) and place.outer:
        return _is_measured(place.outer)
    return place.role == "base" or (isinstance(place.parent, n.Apply) and place.parent.function in ("norm", "abs"))


def _numbers(place: Place, names: Sequence[Term]) -> _Changes:
    term = place.term
    if isinstance(term, n.Number):
        value = term.value
        for cost, other in ((1, value - 1), (1.1, value + 1), (1.2, value * 2), (1.2, value / 2), (1.6, value + 2)):
            if other.denominator == 1 or value.denominator != 1 or place.role == "exponent":
                is_idle = other == 1 and (isinstance(place.parent, n.Mul) or place.role in ("exponent", "denominator"))
                # Most powers are squares.
                cost += 0.4 * ((value == 2) - (other == 2)) * (place.role == "exponent")
                yield from (
                    [] if is_idle or (not other and place.role not in ("args", "rhs")) else [(cost, n.as_term(other))]
                )
        yield from [(1.4, n.Neg(term))] if place.role == "exponent" else []
        return
    if is_whole_product(place):
        yield from ((cost, *scaled(term, factor)) for cost, factor in ((1.3, _TWO), (1.1, n.Div(_ONE, _TWO))))
    if term.is_scalar and isinstance(place.parent, n.Mul) and not isinstance(term, n.Add | n.Mul):
        yield from ((1.3, n.Add((_ONE, each))) for each in (term, negated(term)))
    if term.is_scalar and n.is_integer(term) and not isinstance(place.parent, n.Add | n.Neg):
        for cost, step in ((1.1, -1), (1.1, 1), (1.5, -2), (1.5, 2)):
            yield cost, added(term, n.as_term(step))[0]


def _dropped(place: Place, names: Sequence[Term]) -> _Changes:
    term = place.term
    if isinstance(place.parent, n.Add):
        yield 2.2 + length(term) / 20, None, "drop the term {plain}{side}"
    match term:
        case n.Mul(left, right) | n.MatMul(left, right):
            for gone, kept in ((left, right), (right, left)):
                cost = 1.3 + length(gone) / 4 if constant(gone) is None else 0.8 if constant(gone) == 2 else 1.1
                yield cost, kept, "drop the factor {other} from {old}{side}", gone
        case n.Div(top, bottom):
            yield 1.3 + length(bottom) / 4, top, "drop the divisor {other} from {old}{side}", bottom
        case n.Pow(base, _):
            yield 1.3 + 0.4 * _is_norm(base), base
        case n.Transpose(arg) if not arg.is_scalar:
            yield 1, arg, "drop the transpose of {new}{side}"
        case n.Apply(function, arg) if function in _REMOVABLE:
            yield 1.3, arg


def _operators(place: Place, names: Sequence[Term]) -> _Changes:
    term, parent = place.term, place.parent
    if isinstance(term, n.Apply) and (other := MISTAKEN.get(term.function) or _CONFUSED.get(term.function)):
        yield 1.1 if term.function in MISTAKEN else 2, n.Apply(other, term.arg)
    if isinstance(term, n.Apply) and term.function == "norm" and 1 not in term.arg.shape:
        yield from ((1.5, norm(term.arg, order)) for order in (2, "nuc"))
    if isinstance(term, Notation) and term.kind in MISTAKEN:
        yield 1.1, Notation(MISTAKEN[term.kind], term.args)
    if constant(term) is not None or isinstance(term, n.Neg | n.Eye | n.Zeros) or not term.is_square:
        return
    size = length(term) / 30
    if term.is_scalar:
        if not isinstance(term, n.Pow):
            yield 0.7 if _is_norm(term) else 1 + size, n.Pow(term, _TWO), "square {old}{side}"
        yield 1.4 + size, n.Apply("sqrt", term), "take the root of {old}{side}"
        yield from ((1.8 + size, n.Apply(function, term)) for function in ("log", "exp", "abs"))
        if not isinstance(term, n.Div):
            yield 1.4 + size, n.Div(_ONE, term)
        return
    if not isinstance(term, n.Transpose) and not isinstance(parent, n.Transpose):
        is_mere_part = isinstance(term, n.MatMul) and not isinstance(parent, n.Relation)
        yield (
            1 + size + 0.2 * isinstance(parent, n.Apply) + 0.4 * is_mere_part,
            n.Transpose(term),
            "transpose {old}{side}",
        )
    if not any(isinstance(x, n.Apply) and x.function == "inv" for x in (term, parent)):
        yield 1 + size, n.Apply("inv", term), "invert {old}{side}"
    yield 1.5 + size, n.Pow(term, _TWO), "square {old}{side}"
    yield 1.8 + size, n.Apply("sqrtm", term), "take the root of {old}{side}"


def _is_norm(term: Term) -> bool:
    return isinstance(term, n.Apply) and term.function == "norm"


def _turned(term: Term) -> Term:
    return term.arg if isinstance(term, n.Transpose) else n.Transpose(term)


def _orders(place: Place, names: Sequence[Term]) -> _Changes:
    match term := place.term:
        case n.Div(top, bottom) if top.is_scalar:
            yield 1.3, bottom if top == _ONE else n.Div(bottom, top)
        case Kron(left, right):
            yield 1.2, Kron(right, left)
        case Notation("KL", args):
            yield 1.2, Notation("KL", (*args[2:], *args[:2])), "swap the two laws in {old}{side}"
        case n.Apply("pinv" | "inv" as function, arg):
            yield 2, n.Apply("inv" if function == "pinv" else "pinv", arg)
        case n.MatMul(left, right):
            parts = factors(term)
            orders = [[right, left], [*parts[:-2], parts[-1], parts[-2]], parts[::-1]]
            # A transpose or an inverse may stand on the wrong one of two factors.
            orders.append([_turned(parts[0]), *parts[1:-1], _turned(parts[-1])])
            if isinstance(first := parts[0], n.Apply) and len(parts) == 2:
                with suppress(InputError):
                    orders.append([n.Apply(first.function, parts[1]), first.arg])
            for at, order in enumerate(orders):
                with suppress(InputError):
                    yield 1.2 + at / 10, product(order)


def _letters(place: Place, names: Sequence[Term]) -> _Changes:
    """One name for another, and a name left out of a product."""
    term = place.term
    if term in names or isinstance(term, n.Eye) or term == _ONE:
        yield from ((1.7 + 0.2 * (term == _ONE), x) for x in names if x != term and x.shape == term.shape)
    for factor in (x for x in names if x.is_scalar) if is_whole_product(place) else ():
        square = n.Pow(factor, _TWO)
        cancels = place.role == "denominator" and factor in factors(place.parent.numerator)
        yield from ((1.6, *scaled(term, x)) for x in (factor, square) if not cancels)
        yield from ((1.6, *way) for x in (factor, square) for way in divided(place, x))
    if term.is_scalar and constant(term) is None and not isinstance(term, n.Pow) and length(term) < 4:
        yield from ((1.9, n.Pow(term, x)) for x in names if x.is_scalar and n.is_integer(x))
    for name in (x for x in names if x.is_square and not x.is_scalar):
        for cost, factor in ((1.6, name), (1.8, n.Apply("inv", name)), (1.9, n.Transpose(name))):
            yield from ((cost, *each) for each in inserted(place, factor))
