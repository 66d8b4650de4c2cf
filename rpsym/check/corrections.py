"""The edits that a person might make to a false statement, each with a cost: the less, the likelier.

A sign or a transpose costs 1. An edit costs more the more it writes, and more on the left side.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from typing import Any

from rpsym.check.places import Place, places, short
from rpsym.check.slips import MISTAKEN
from rpsym.search.closed_form import is_closed
from rpsym.search.notation.polynomials import length
from rpsym.terms import nodes as n
from rpsym.terms.build import norm
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Value
from rpsym.terms.layouts import Kron
from rpsym.terms.likeness import factors, likeness, product, signed, summands
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import Call
from rpsym.terms.probability import Conditional
from rpsym.terms.traversal import constant, map_children, walk

_ON_THE_LEFT = 0.4
_AT_ZERO = 1.0
_IN_THE_QUESTION = 0.8
_LOSS = 0.8
PER_SIGN = 0.12
_REPEATED = 0.5
_ONE, _TWO = n.as_term(1), n.as_term(2)
_REPLACE = "replace {old} by {new}{side}"
_REMOVABLE = ("inv", "pinv", "sqrt", "abs", "log", "exp", "sqrtm", "logm", "expm")
_CONFUSED = {"log": "exp", "exp": "log", "tr": "det", "det": "tr"}


@dataclass(frozen=True)
class Correction:
    """`new` takes the place, and with `everywhere` that of each equal term. None drops a summand.

    `action` is a sentence with gaps for the place, the new term and the `other` one.
    """

    cost: float
    place: Place
    new: Term | None
    action: str = _REPLACE
    other: Term | None = None
    everywhere: bool = False

    @property
    def relation(self) -> n.Relation:
        def visit(part: Any) -> Any:
            is_name = isinstance(part, n.Declared | n.Defined) or self.place.term in part.bound
            return self.new if part == self.place.term else part if is_name else map_children(part, visit)

        *_, side = self.place.outward()
        result: n.Relation = side.put(visit(side.term)) if self.everywhere else self.place.put(self.new)
        return result

    @property
    def annihilates(self) -> bool:
        """Whether it only gets rid of a part, by making it 0 or by adding its opposite."""
        parts = [] if self.new is None else summands(self.new)
        keys = {likeness(part) for part in parts}
        if keys == {likeness(n.as_term(0))}:
            return self.place.role not in ("rhs", "args", "low")
        return any(likeness(negated(part)) in keys for part in parts)

    def described(self, show: Callable[[Term], str] = short) -> str:
        place, side = self.place, self.place.side
        # A lone letter or number is shown with what stands around it.
        around = next((x.term for x in place.outward() if length(x.term) > 2 and x.role not in ("lhs", "rhs")), None)
        shown = isinstance(around, Term) and length(place.term) == 1 and not self.everywhere
        where = f" in {show(around)}" if around is not None and shown else ""
        where += " throughout" * self.everywhere + (f" on the {side}" if side else "")
        whole = place.role in ("lhs", "rhs")
        return self.action.format(
            old=f"the {side} side" if whole else show(place.term),
            plain=f"the {side} side" if whole else show(signed(place.term)[1]),
            new=self.new is not None and show(self.new),
            other=self.other is not None and show(self.other),
            side="" if whole else where,
        )


def corrected(cost: float, place: Place, new: Term | None, *how: Any) -> Correction:
    """With the cost of its place, and of what it writes and loses."""
    own, only_here = _weighed(place)
    growth = (0 if new is None else _length(new)) - _length(place.term)
    # Slips lose things more often than they invent them.
    loses = any(new is None or x not in new.free for x in only_here)
    return Correction(cost + own + _LOSS * loses + max(PER_SIGN * growth, -growth / 100), place, new, *how)


_length = lru_cache(maxsize=4096)(length)


@lru_cache(maxsize=512)
def _weighed(place: Place) -> tuple[float, list[n.Declared]]:
    """The cost of any edit here, and the symbols that the rest of its side does without."""
    *inner, side = place.outward()
    # A mean or a gradient that is set equal to a formula is the question, and people seldom ask the wrong one.
    asks = not is_closed(side.term) and is_closed(side.parent.children[-1])
    cost = (_ON_THE_LEFT + _IN_THE_QUESTION * asks) * (place.side == "left") + _AT_ZERO * _is_zero(place.term)
    beside = {x for each in inner for part in each.parent.children if part is not each.term for x in part.free}
    return cost, [x for x in place.term.free if x not in beside and "dimension" not in getattr(x, "flags", ())]


def _is_zero(term: Term) -> bool:
    return isinstance(term, n.Zeros) or constant(term) == 0


def is_whole_product(place: Place) -> bool:
    """Whether it has a coefficient of its own, as a summand, an argument or a denominator has."""
    is_part = isinstance(place.parent, n.Mul | n.MatMul | n.Neg | n.Transpose)
    return not is_part and not _is_zero(place.term)


@lru_cache(maxsize=512)
def is_in_operator(place: Place) -> bool:
    """Whether a change here means working out a mean, a gradient or a minimum again."""
    holders = (x.parent for x in place.outward() if x.role == "body")
    return any(isinstance(x, n.Expect | n.Variance | n.Grad | n.Minimum | Conditional) for x in holders)


def near(relation: n.Relation, hypotheses: Sequence[n.Relation]) -> list[n.Relation]:
    return [each for each in hypotheses if not set(each.free).isdisjoint(relation.free)]


def letters(relation: n.Relation, hypotheses: Sequence[n.Relation]) -> list[Term]:
    """The names in a statement, and those behind its definitions and in the hypotheses that share a symbol with it."""
    roots: list[n.Node] = [relation, *near(relation, hypotheses)]
    found: dict[Term, None] = {}
    for root in roots:
        for term in (x for x in (root, *(place.term for place in places(root))) if isinstance(x, Term)):
            is_member = isinstance(term, n.Entry | Call) or (isinstance(term, Value) and term.is_member)
            if (isinstance(term, n.Symbol | n.Defined) or is_member) and term not in found:
                found[term] = None
                roots += [term.body] if isinstance(term, n.Defined) else []
    found |= dict.fromkeys(x for x in relation.free if isinstance(x, n.Symbol))
    indices = [x for x in walk(*(place.term for place in places(relation))) if isinstance(x, n.Index)]
    entries = (x[i] for x in found for i in indices if x.shape == (i.dim, 1))
    return list(found | dict.fromkeys(entries))


def symbols(relation: n.Relation, hypotheses: Sequence[n.Relation]) -> frozenset[n.Declared]:
    """What an edit may mention anywhere: what is free in the statement, and the plain symbols of its hypotheses."""
    others = (x for each in near(relation, hypotheses) for x in each.free if isinstance(x, n.Symbol) and not x.law)
    return frozenset((*relation.free, *others))


def fits(term: Term, place: Place, known: frozenset[n.Declared]) -> bool:
    """Whether all that is free in the term is known, or bound at the place."""
    return all(x in known or any(x in each.parent.bound for each in place.outward()) for x in term.free)


def small_corrections(relation: n.Relation, names: Sequence[Term], known: frozenset[n.Declared]) -> list[Correction]:
    """The changes of a single sign, number, letter or operator. A slip may have been copied to several places."""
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


# A cost and a new term, and perhaps an action and its other term.
_Changes = Iterator[tuple[Any, ...]]


def opposite(total: Term) -> Term:
    """With the sign of each summand flipped."""
    return n.Add(tuple(map(negated, total.terms))) if isinstance(total, n.Add) else negated(total)


def negated(term: Term) -> Term:
    negative, plain = signed(term)
    return plain if negative else n.Neg(plain)


def _signs(place: Place, names: Sequence[Term]) -> _Changes:
    term = place.term
    if isinstance(term, n.Neg) or is_whole_product(place):
        # A minus sign before the first of several summands is seldom meant.
        yield (
            1 - 0.2 * signed(term)[0] * (1 + 2 * (place.position == 0)),
            negated(term),
            "flip the sign of {plain}{side}",
        )
    if isinstance(term, n.Add) and len(term.terms) == 2 and signed(term.terms[1])[0]:
        yield 1.3, n.Add((negated(term.terms[1]), negated(term.terms[0])))


def _numbers(place: Place, names: Sequence[Term]) -> _Changes:
    term = place.term
    if isinstance(term, n.Number):
        value = term.value
        for cost, other in ((1, value - 1), (1.1, value + 1), (1.2, value * 2), (1.2, value / 2), (1.6, value + 2)):
            if other.denominator == 1 or value.denominator != 1 or place.role == "exponent":
                is_idle = other == 1 and (isinstance(place.parent, n.Mul) or place.role in ("exponent", "denominator"))
                yield from [] if is_idle or (not other and place.role != "args") else [(cost, n.as_term(other))]
        return
    if is_whole_product(place):
        yield from ((cost, *scaled(term, factor)) for cost, factor in ((1.3, _TWO), (1.1, n.Div(_ONE, _TWO))))
    if term.is_scalar and isinstance(place.parent, n.Mul) and not isinstance(term, n.Add | n.Mul):
        yield from ((1.3, n.Add((_ONE, each))) for each in (term, negated(term)))
    if term.is_scalar and n.is_integer(term) and not isinstance(place.parent, n.Add | n.Neg):
        for cost, step in ((1.1, -1), (1.1, 1), (1.5, -2), (1.5, 2)):
            yield cost, added(term, n.as_term(step))[0]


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


def _fraction(number: Fraction) -> Term:
    top = n.as_term(number.numerator)
    return top if number.denominator == 1 else n.Div(top, n.as_term(number.denominator))


def multiple(number: Fraction, term: Term) -> Term:
    factor = _fraction(abs(number))
    size = term if factor == _ONE else factor if term == _ONE else scaled(term, factor)[0]
    return negated(size) if number < 0 else size


def added(term: Term, more: Term) -> tuple[Term, str, Term]:
    """The sum and the action. Two numbers are gathered."""
    parts = [] if _is_zero(term) else summands(term)
    numbers = [at for at, part in enumerate(parts) if constant(part) is not None]
    if numbers and (number := constant(more)) is not None:
        number += constant(parts[numbers[0]]) or 0
        parts[numbers[0] : numbers[0] + 1] = [multiple(number, _ONE)] if number else []
    else:
        parts += summands(more)
    new = n.Add(tuple(parts)) if parts[1:] else parts[0] if parts else n.as_term(0)
    negative, plain = signed(more)
    if constant(new) is not None:
        return new, _REPLACE, plain
    return new, "subtract {other} from {old}{side}" if negative else "add {other} to {old}{side}", plain


def _dropped(place: Place, names: Sequence[Term]) -> _Changes:
    term = place.term
    if isinstance(place.parent, n.Add):
        yield 2.2 + length(term) / 20, None, "drop the term {plain}{side}"
    match term:
        case n.Mul(left, right) | n.MatMul(left, right):
            for gone, kept in ((left, right), (right, left)):
                cost = 0.8 if constant(gone) is not None else 1.3 + length(gone) / 4
                yield cost, kept, "drop the factor {other} from {old}{side}", gone
        case n.Div(top, bottom):
            yield 1.3 + length(bottom) / 4, top, "drop the divisor {other} from {old}{side}", bottom
        case n.Pow(base, _):
            yield 1.3, base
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
            yield 1 + size, n.Pow(term, _TWO), "square {old}{side}"
        yield 1.4 + size, n.Apply("sqrt", term), "take the root of {old}{side}"
        yield from ((1.8 + size, n.Apply(function, term)) for function in ("log", "exp", "abs"))
        if not isinstance(term, n.Div):
            yield 1.4 + size, n.Div(_ONE, term)
        return
    if not isinstance(term, n.Transpose) and not isinstance(parent, n.Transpose):
        yield 1 + size + 0.2 * isinstance(parent, n.Apply), n.Transpose(term), "transpose {old}{side}"
    if not any(isinstance(x, n.Apply) and x.function == "inv" for x in (term, parent)):
        yield 1 + size, n.Apply("inv", term), "invert {old}{side}"
    yield 1.5 + size, n.Pow(term, _TWO), "square {old}{side}"
    yield 1.8 + size, n.Apply("sqrtm", term), "take the root of {old}{side}"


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


def inserted(place: Place, factor: Term) -> Iterator[tuple[Term, str, Term]]:
    """A square matrix beside a factor, each place in a product being met once."""
    term = place.term
    if term.is_scalar or isinstance(term, n.MatMul | n.Mul | n.Neg | n.Zeros):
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


def as_factor(cost: float, place: Place, term: Term) -> Iterator[Correction]:
    """A factor of more than one letter that was left out."""
    ways = list(inserted(place, term)) if term.is_square and not term.is_scalar else []
    if term.is_scalar and is_whole_product(place):
        ways += [scaled(place.term, term), *divided(place, term)]
    yield from (corrected(cost + 0.3, place, *way) for way in ways if _length(term) > 1)


def divided(place: Place, divisor: Term) -> list[tuple[Term, str, Term]]:
    """Nothing if it would cancel, since then a factor is dropped instead."""
    around = (x.term for x in place.outward() if isinstance(x.term, Term))
    cancels = any(divisor in factors(signed(term)[1]) for term in around)
    return [] if cancels else [scaled(place.term, n.Div(_ONE, divisor))]


def as_summand(cost: float, place: Place, term: Term) -> Correction | None:
    """A term that was left out of a sum, of which only one other may be left."""
    own = place.term
    if own.shape != term.shape or isinstance(place.parent, n.Add | n.Neg):
        return None
    is_sum = isinstance(own, n.Add | n.Neg) or not isinstance(place.parent, n.Mul | n.MatMul | n.Transpose)
    cost += 0.3 * (not is_sum) + 0.6 * has_like_term(own, term)
    # A minus sign that opens a bracket has often lost what stood before it.
    cost -= 1.2 * (signed(own)[0] and place.outer is not None)
    return corrected(cost, place, *added(own, term)) if is_sum or _length(own) < 5 else None


def has_like_term(total: Term, more: Term) -> bool:
    """Whether a person would rather change the coefficient of a summand that is there."""

    def parts(term: Term) -> tuple[list[Term], set[Term]]:
        found = [x for x in factors(signed(term)[1]) if constant(x) is None]
        return [x for x in found if not x.is_scalar], set(found)

    pairs = [(parts(new), parts(old)) for new in summands(more) for old in summands(total)]
    return any(new[0] == old[0] and set() < new[1] <= old[1] for new, old in pairs)


def is_linear(place: Place) -> bool:
    linear = (n.Add, n.Neg, n.Mul, n.MatMul, n.Transpose, n.Sum, n.Expect, n.Relation)
    return all(isinstance(each.parent, linear) or each.role == "numerator" for each in place.outward())
