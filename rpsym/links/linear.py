"""Sums, means and integrals as linear operators.

`expanded` multiplies out what stands under each and takes out what does not vary. `pointwise` drops one operator from
both sides, since a relation that holds at every point holds for their sum.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any

from rpsym.kernel.budget import Unsupported
from rpsym.links.signs import keeps_sign
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import ABOVE, BELOW, INTERVAL, LIMITED, LINEAR, RANGE, Call, Over
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import N, constant, map_children

_MOST_TERMS = 300
_ONE = n.as_term(1)
Word = tuple[Term, ...]


@dataclass(frozen=True)
class _Monomial:
    """Scalars with their powers, traces of words, and a word of matrices, under some finite sums."""

    scalars: tuple[tuple[Term, int], ...] = ()
    traces: tuple[Word, ...] = ()
    word: Word = ()
    sums: tuple[Over, ...] = ()

    def __mul__(self, other: _Monomial) -> _Monomial:
        return _Monomial(
            self.scalars + other.scalars, self.traces + other.traces, self.word + other.word, self.sums + other.sums
        )

    def closed(self) -> _Monomial:
        return replace(self, traces=(*self.traces, self.word), word=()) if self.word else self


def count(over: Over) -> Term:
    return over.limits[1] - over.limits[0] + 1


def expanded(formula: N) -> N:
    @cache
    def visit(part: n.Node) -> n.Node:
        part = logged(part)
        part = part if isinstance(part, n.Symbol) else map_children(part, visit)
        match part:
            case Over(kind) if kind in LINEAR:
                return spread(part)
            case Over("sup" | "inf", body=body) if isinstance(body, n.Add):
                return _shifted(part)
            case Over("product", body=n.Apply("exp", exponent)):
                return n.Apply("exp", visit(_as_sum(part, exponent)))  # type: ignore[arg-type]
            case Over("product", label, body=body) if label == RANGE and part.variables[0] not in body.free:
                return n.Pow(body, count(part))
            case Over("product", body=n.Mul(left, right) | n.Div(left, right) as body) if r"\infty" not in part.label:
                return type(body)(visit(replace(part, body=left)), visit(replace(part, body=right)))  # type: ignore[arg-type]
            case Over("product", body=n.Pow(base, exponent)) if set(part.variables).isdisjoint(base.free):
                return n.Pow(base, visit(_as_sum(part, exponent)))  # type: ignore[arg-type]
        return part

    result: N = visit(formula)  # type: ignore[assignment]
    return result


def logged(term: N) -> N | Term:
    """The logarithm of a product over a range, as a sum."""
    match term:
        case n.Apply("log", Over("product") as product):
            return _as_sum(product, n.Apply("log", product.body))
        case n.Apply("log", n.Mul(a, b) | n.Div(a, b) as arg) if any(_is_product(x) for x, _ in factors(arg, 1)):
            left, right = (logged(n.Apply("log", each)) for each in (a, b))
            return left + right if isinstance(arg, n.Mul) else left - right
    return term


def with_logs_apart(formula: N, is_positive: Callable[[Term], bool]) -> tuple[N, list[Term]]:
    """With each logarithm of a quotient and power of a product under an operator taken apart, and what is positive."""
    needed: list[Term] = []

    def visit(part: Any, is_summed: bool) -> Any:
        is_under = is_summed or (isinstance(part, Over) and part.kind in ("sum", "product"))
        part = part if isinstance(part, n.Symbol | Call) else map_children(part, lambda x: visit(x, is_under))
        match part:
            case n.Pow(n.Mul(a, b) | n.Div(a, b) as base, power) if is_summed and constant(power) is None:
                if is_positive(a) and is_positive(b):
                    needed.extend((a, b))
                    return type(base)(a**power, b**power)
            case n.Apply("log", n.Div(a, b)) if is_summed and is_positive(a) and is_positive(b):
                needed.extend((a, b))
                return n.Apply("log", a) - n.Apply("log", b)
        return part

    return visit(formula, False), needed


def _is_product(term: Term) -> bool:
    return isinstance(term, Over) and term.kind == "product"


def spread(over: Over) -> Term:
    """One operator, over each term of its body. The operators within it stay as they are."""
    terms = [_operated(over, each) for each in _Splitter(over).monomials(over.body)]
    return n.Add(tuple(terms)) if terms[1:] else terms[0]


def evaluated(over: Over, value: Callable[[Over], Term | None]) -> Term | None:
    """The operator, spread, with a `value` put in for each of its terms that has one. None if none has."""
    found = []

    def visit(part: Any) -> Any:
        if isinstance(part, Over) and (part.label, part.variables) == (over.label, over.variables):
            found.append(value(part))
            return part if found[-1] is None else found[-1]
        return part if isinstance(part, n.Symbol | Call) else map_children(part, visit)

    result: Term = visit(spread(over))
    return result if any(each is not None for each in found) else None


def _shifted(extremum: Over) -> Term:
    """What does not vary is added to the greatest or least value of the rest."""
    splitter = _Opaque(extremum)
    terms = [
        _multiplied([*(n.Pow(x, n.as_term(k)) for x, k in each.scalars), *map(_trace, each.traces)], ())
        for each in splitter.monomials(extremum.body)
    ]
    fixed = [term for term in terms if not splitter.varies(term)]
    moving = tuple(term for term in terms if splitter.varies(term))
    if not fixed or not moving:
        return extremum
    return n.Add((*fixed, replace(extremum, body=n.Add(moving) if moving[1:] else moving[0])))


def _as_sum(product: Over, body: Term) -> Over:
    return replace(product, kind="sum", label=product.label.replace(r"\prod", r"\sum"), body=body)


class _Splitter:
    def __init__(self, over: Over) -> None:
        self._variables = set(over.variables)

    def varies(self, term: Term) -> bool:
        return not self._variables.isdisjoint(term.free)

    def monomials(self, term: Term) -> list[_Monomial]:
        found = self._split(term) if self.varies(term) else None
        if found is not None and len(found) > _MOST_TERMS:
            raise Unsupported("a sum or a mean has too many terms")
        return found or [_Monomial(((term, 1),)) if term.is_scalar else _Monomial(word=(term,))]

    def _parted(self, terms: Sequence[Term]) -> tuple[list[Term], list[Term]] | None:
        """Those that do not vary and those that do, if there are both."""
        still = [each for each in terms if not self.varies(each) and constant(each) not in (1, -1)]
        return (still, [each for each in terms if each not in still]) if still else None

    def _product(self, left: Term, right: Term) -> list[_Monomial]:
        lefts, rights = self.monomials(left), self.monomials(right)
        return [a * b for a in lefts for b in rights]

    def _split(self, term: Term) -> list[_Monomial] | None:
        match term:
            case n.Add(terms):
                return [each for part in terms for each in self.monomials(part)]
            case n.Neg(arg):
                return self._product(n.as_term(-1), arg)
            case n.Abbreviation(body=body):
                return self.monomials(body)
            case n.Mul(left, right) | n.MatMul(left, right):
                return [each.closed() if term.is_scalar else each for each in self._product(left, right)]
            case n.Transpose(arg):
                return [replace(each, word=_transposed(each.word)) for each in self.monomials(arg)]
            case n.Apply("tr", arg):
                return [each.closed() for each in self.monomials(arg)]
            case n.Div(top, bottom):
                below = _Monomial(tuple(factors(bottom, -1)))
                return [each * below for each in self.monomials(top)]
            case n.Pow(n.Apply("norm", arg), exponent) if constant(exponent) == 2:
                return self.monomials(n.Apply("tr", n.MatMul(n.Transpose(arg), arg)))
            case n.Pow(n.Apply("abs", arg), exponent) if constant(exponent) == 2:
                return self._product(arg, arg)
            case n.Pow(n.Apply("sqrt", arg), exponent) if constant(exponent) == 2:
                return self.monomials(arg)
            case n.Pow(base, exponent) if (power := constant(exponent)) in (2, 3, 4) and power is not None:
                lower = base if power == 2 else n.Pow(base, n.as_term(power - 1))
                return self.monomials((n.Mul if base.is_scalar else n.MatMul)(base, lower))
            case n.Apply("log", arg) if parts := self._parted([x**k if k != 1 else x for x, k in factors(arg, 1)]):
                # The logarithm that is taken out has to exist, and then the other does.
                still, moving = (n.Apply("log", reduce(n.Mul, each)) for each in parts)
                return [_Monomial(((still, 1),)), _Monomial(((moving, 1),))]
            case n.Apply("exp", arg) if arg.is_scalar and (parts := self._parted(_summands(arg))):
                return [_Monomial(tuple((n.Apply("exp", reduce(Term.__add__, each)), 1) for each in parts))]
            case n.Pow(base) if base.is_scalar:
                return [_Monomial(tuple(factors(term, 1)))]
            case Over("sum") if not any(map(self.varies, term.limits)) and r"\infty" not in term.label:
                # Each use of the sum gets indices of its own, as in the square of a sum.
                own = tuple(map(fresh, term.variables))
                self._variables |= set(own)
                inner = replace(
                    term, variables=own, body=substitute(term.body, dict(zip(term.variables, own, strict=True)))
                )
                return [replace(each, sums=(inner, *each.sums)) for each in self.monomials(inner.body)]
        return None


def _summands(term: Term) -> list[Term]:
    """A factor before one bracket is multiplied in."""
    match term:
        case n.Add(terms):
            return [each for part in terms for each in _summands(part)]
        case n.Neg(arg):
            return [n.Neg(each) for each in _summands(arg)]
        case n.Mul(left, n.Add() as right):
            return [n.Mul(left, each) for each in _summands(right)]
    return [term]


def factors(term: Term, power: int) -> Iterator[tuple[Term, int]]:
    match term:
        case n.Mul(left, right):
            yield from (*factors(left, power), *factors(right, power))
        case n.Div(top, bottom):
            yield from (*factors(top, power), *factors(bottom, -power))
        case n.Pow(base, exponent) if (value := constant(exponent)) is not None and value.denominator == 1:
            yield from factors(base, power * int(value))
        case _:
            yield term, power


def _transposed(word: Word) -> Word:
    return tuple(each.arg if isinstance(each, n.Transpose) else n.Transpose(each) for each in reversed(word))


def _operated(over: Over, monomial: _Monomial) -> Term:
    """One monomial under the operator. The finite sums in it go outside, so that their order is always the same."""
    term = _taken_out(over, monomial)
    for inner in reversed(monomial.sums):
        parts = [_taken_out(inner, each) for each in _Opaque(inner).monomials(term)]
        term = n.Add(tuple(parts)) if parts[1:] else parts[0]
    return term


class _Opaque(_Splitter):
    """Leaves the sums that it meets as they are."""

    def _split(self, term: Term) -> list[_Monomial] | None:
        return None if isinstance(term, Over) else super()._split(term)


def _taken_out(over: Over, monomial: _Monomial) -> Term:
    def varies(term: Term) -> bool:
        return any(x in term.free for x in over.variables)

    powers: Counter[Term] = Counter()
    for term, power in monomial.scalars:
        powers[term] += power
    traces = [word for word in monomial.traces if any(map(varies, word))]
    scalars = [term if power == 1 else n.Pow(term, n.as_term(power)) for term, power in powers.items() if power]
    scalars += [_trace(word) for word in monomial.traces if word not in traces]
    word, closed = monomial.word, False
    if traces and not word and (len(traces) == 1 or (len(traces) == 2 and all(map(_is_inner_product, traces)))):
        first, *second = (_transposed(each) if varies(each[0]) else each for each in traces)
        word, closed = _rotated(first + (_transposed(second[0]) if second else ()), varies), True
    else:
        scalars += map(_trace, traces)
    places = [at for at, letter in enumerate(word) if varies(letter)]
    start, end = (places[0], places[-1] + 1) if places else (len(word), len(word))
    core = _multiplied([each for each in scalars if varies(each)], word[start:end])
    inner: Term = replace(over, body=core)
    if core == _ONE and (over.kind == "mean" or over.label == RANGE):
        inner = _ONE if over.kind == "mean" else count(over)
    elif over.label == INTERVAL and (degree := _degree(core, over.variables[0])) is not None:
        inner = (over.limits[1] ** (degree + 1) - over.limits[0] ** (degree + 1)) / (degree + 1)
    whole = _multiplied([] if places else [inner], (*word[:start], *([inner] if places else []), *word[end:]))
    whole = n.Apply("tr", whole) if closed and not whole.is_scalar else whole
    return reduce(n.Mul, [*(each for each in scalars if not varies(each)), whole])


def _degree(core: Term, variable: n.Symbol) -> int | None:
    powers = [n.Pow(variable, n.as_term(k)) for k in range(2, 9)] if variable.is_scalar else []
    return next((k for k, each in enumerate([_ONE, variable, *powers]) if each == core and each.is_scalar), None)


def _is_inner_product(word: Word) -> bool:
    return word[0].shape[0] == 1


def _trace(word: Word) -> Term:
    product = reduce(n.MatMul, word)
    return product if product.is_scalar else n.Apply("tr", product)


def _rotated(word: Word, varies: Callable[[Term], bool]) -> Word:
    """Under a trace, the turn of the word with the longest fixed start. A matrix, not a number, is left to vary."""

    def rank(turn: Word) -> tuple[int, bool, str]:
        still = next(at for at, letter in enumerate(turn) if varies(letter))
        return -still, not still and turn[0].shape[0] == 1, str(turn)

    return min((each[at:] + each[:at] for each in (word, _transposed(word)) for at in range(len(word))), key=rank)


def _multiplied(scalars: Sequence[Term], word: Word) -> Term:
    factors = [*scalars, *([reduce(n.MatMul, word)] if word else [])]
    return reduce(n.Mul, factors) if factors else _ONE


def operators(relation: n.Compare) -> list[Over]:
    """The linear operators of which the two sides are affine functions, one for each range."""
    found: dict[object, Over] = {}

    def note(over: Over) -> Term:
        found.setdefault(range_of(over), over)
        return over.body

    for side in (relation.lhs, relation.rhs):
        _replaced(side, note)
    return list(found.values())


def range_of(over: Over) -> object:
    return over.kind, over.label, over.limits, tuple(x.shape for x in over.variables)


def weight_of(over: Over) -> Term | None:
    """A mean weighs 1 in all, a range of integers its count and an interval its length."""
    if over.label == INTERVAL:
        return over.limits[1] - over.limits[0]
    return _ONE if over.kind == "mean" else count(over) if over.label == RANGE else None


def pointwise(relation: n.Compare, model: Over) -> tuple[n.Compare, tuple[n.Symbol, ...]]:
    """The relation at one point of this operator's range, and the variables that name the point.

    A range whose weight is not known may weigh anything positive.
    """
    point = tuple(fresh(x) if x in relation.free else x for x in model.variables)
    weight = symbol("w", n.SCALAR, ["positive"]) if (known := weight_of(model)) is None else known

    def at_point(over: Over) -> Term | None:
        if range_of(over) != range_of(model):
            return None
        return n.Mul(weight, substitute(over.body, dict(zip(over.variables, point, strict=True))))

    enters = model.kind == "mean" and not model.limits and not re.search(r"[_^]", model.label)
    left, right = (_replaced(side, at_point, enters) for side in (relation.lhs, relation.rhs))
    return replace(
        relation, lhs=relation.lhs if left is None else left, rhs=relation.rhs if right is None else right
    ), point


def within(over: Over, point: n.Symbol) -> list[n.Compare]:
    """What the limits say of a point. Where the range may be empty or reversed, some point still has to meet it."""
    if over.label not in LIMITED:
        return []
    low, high = over.limits[0], over.limits[-1]
    if over.label in (ABOVE, BELOW):
        return [point >= low if over.label == ABOVE else point <= high]
    if over.label == INTERVAL:
        return [point >= low, point <= high] if keeps_sign(over) else [(point - low) * (high - point) >= 0]
    is_filled = constant(low) in (0, 1) and "dimension" in getattr(high, "flags", ())
    return [point >= low, point <= high if is_filled else count(over) * (high - point) >= 0]


def _replaced(term: Term, change: Callable[[Over], Term | None], enters: bool = False) -> Term | None:
    """The term with operators changed wherever it is affine in them all at once, or None if none is.

    If it `enters`, that may be under a finite sum.
    """
    match term:
        case Over(kind) if kind in LINEAR:
            is_finite = kind == "sum" and r"\infty" not in term.label
            if (changed := change(term)) is not None or not (is_finite and enters):
                return changed
            return None if (inner := _replaced(term.body, change, enters)) is None else replace(term, body=inner)
        case n.Add(terms):
            parts = [_replaced(each, change, enters) for each in terms]
            summands = tuple(old if new is None else new for old, new in zip(terms, parts, strict=True))
            return None if all(each is None for each in parts) else n.Add(summands)
        case n.Abbreviation(body=body):
            return _replaced(body, change, enters)
        case n.Neg(arg) | n.Transpose(arg) | n.Apply("tr", arg):
            return None if (inner := _replaced(arg, change, enters)) is None else replace(term, arg=inner)
        case n.Div(top, _):
            return None if (inner := _replaced(top, change, enters)) is None else replace(term, numerator=inner)
        case n.Mul(left, right) | n.MatMul(left, right):
            if (inner := _replaced(right, change, enters)) is not None:
                return replace(term, right=inner)
            return None if (inner := _replaced(left, change, enters)) is None else replace(term, left=inner)
    return None
