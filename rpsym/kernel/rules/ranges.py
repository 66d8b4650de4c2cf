"""Rules for sums and products over a range of integers, and for series."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rpsym.kernel.conditions import conditions
from rpsym.kernel.inference import Inference, Premise, RuleError, Supposing, infer, need, unfold
from rpsym.kernel.rules.quantifiers import need_bindable, need_fixed
from rpsym.terms.build import Eq, exists, exp, log, norm
from rpsym.terms.nodes import Add, Compare, Index, Ordinal, Relation, Sum, Symbol, Term, as_term, is_integer
from rpsym.terms.ranges import Range, counter, is_counter
from rpsym.terms.substitution import substitute

_ORDERS = ("=", "<=", ">=")


def term_at(whole: Range, t: Term) -> Term:
    return substitute(whole.body, {whole.variable: t})


def _joined(whole: Range, first: Term, second: Term) -> Term:
    return first + second if whole.kind == "sum" else first * second


def _from(whole: Range, premises: list[Premise], value: Term) -> Inference:
    """A value that has no terms but those of the range, and so exists if the range does."""
    return Inference((*conditions(whole), *premises), (Eq(whole, value),), conditions(value))


def _throughout(whole: Range, t: Symbol, *goals: Relation) -> list[Premise]:
    need_fixed(*whole.limits)
    inside = (t >= whole.low,) if whole.high is None else (t >= whole.low, t <= whole.high)
    return [Supposing(inside, goal) for goal in goals]


def _last(whole: Range) -> Term:
    need(whole.high is not None, "a series has no last term")
    return whole.limits[-1]


def terms_exist(whole: Range) -> Inference:
    _last(whole)
    t = counter()
    premises = _throughout(whole, t, Eq(term_at(whole, t), term_at(whole, t)))
    return Inference(tuple(premises), (exists(whole),), (exists(whole),)).for_every(t)


def empty(whole: Range) -> Inference:
    value = as_term(0, whole.shape) if whole.kind == "sum" else as_term(1)
    return Inference((_last(whole) < whole.low,), (Eq(whole, value),), (exists(whole),))


def split(whole: Range, middle: Term) -> Inference:
    """The terms up to the middle, and those after it. Either part may be empty."""
    within: list[Premise] = [whole.low <= middle + 1, *([] if whole.high is None else [middle <= whole.high])]
    return _from(whole, within, _joined(whole, replace(whole, high=middle), replace(whole, low=middle + 1)))


def first(whole: Range) -> Inference:
    within: list[Premise] = [] if whole.high is None else [whole.low <= whole.high]
    return _from(whole, within, _joined(whole, term_at(whole, whole.low), replace(whole, low=whole.low + 1)))


def last(whole: Range) -> Inference:
    high = _last(whole)
    return _from(whole, [whole.low <= high], _joined(whole, replace(whole, high=high - 1), term_at(whole, high)))


def shifted(whole: Range, offset: Term, backwards: bool) -> Inference:
    """The same terms, counted from elsewhere: t + offset for t, or backwards offset - t."""
    need(is_integer(offset), "the offset may not be an integer")
    need(whole.variable not in offset.free, "the offset would move with the counter")
    t, low, high = whole.variable, whole.low, whole.high
    if backwards:
        value = Range(whole.kind, term_at(whole, offset - t), t, offset - _last(whole), offset - low)
    else:
        value = Range(whole.kind, term_at(whole, t + offset), t, low - offset, None if high is None else high - offset)
    return _from(whole, [*conditions(offset)], value)


def swapped(whole: Range, gap: int) -> Inference:
    """Two finite sums in the other order. One inner limit may be the outer counter plus the gap."""
    inner, t = whole.body, whole.variable
    if not (isinstance(inner, Range) and inner.kind == whole.kind and inner.variable != t):
        raise RuleError("there is no second range")
    s, first, final, low, high = inner.variable, whole.low, _last(whole), inner.low, _last(inner)
    need(not any(x in limit.free for x in (s, t) for limit in whole.limits), "a limit would be captured")
    need(not any(s in limit.free for limit in inner.limits), "an inner limit would be captured")
    step = counter()
    premises: list[Premise] = [
        Eq(substitute(limit, {t: step}), step + gap) for limit in inner.limits if t in limit.free
    ]
    need(len(premises) < 2, "both limits move")
    if t in high.free:
        premises, high, first = [*premises, first + gap <= low], final + gap, s - gap
    elif t in low.free:
        premises, low, final = [*premises, high <= final + gap], first + gap, s - gap
    value = Range(whole.kind, Range(whole.kind, inner.body, t, first, final), s, low, high)
    return _from(whole, [*premises, *conditions(low), *conditions(high)], value).for_every(step)


def geometric(whole: Range, left: Term, right: Term) -> Inference:
    """If each term is L times the one before times R, then L S R is the sum S moved on by one term."""
    need(whole.kind == "sum", "it is a product")
    t = counter()
    premises = _throughout(whole, t, Eq(term_at(whole, t + 1), left @ term_at(whole, t) @ right))
    moved = whole - term_at(whole, whole.low)
    if whole.high is not None:
        premises, moved = [*premises, whole.low <= whole.high + 1], moved + term_at(whole, whole.high + 1)
    return infer(premises, Eq(left @ whole @ right, moved)).for_every(t)


def _same_limits(whole: Range, other: Range) -> list[Premise]:
    need(whole.kind == other.kind and len(whole.limits) == len(other.limits), "they are of different kinds")
    return [*map(Eq, whole.limits, other.limits)]


def same_terms(whole: Range, other: Range) -> Inference:
    """Two ranges whose terms are written alike, but for the name of the counter."""
    t = counter()
    need(term_at(whole, t) == term_at(other, t), "the terms differ")
    return _from(whole, _same_limits(whole, other), other)


def termwise(parts: Sequence[tuple[Term, Range]], op: str) -> Inference:
    """A combination of sums over one range compares with 0 as each of its terms does."""
    need(op in _ORDERS, "an empty sum is 0")
    need(all(whole.kind == "sum" for _, whole in parts), "products are not linear")
    t, model = counter(), parts[0][1]

    def compared(value: Callable[[Range], Term]) -> Relation:
        total = Add((as_term(0, model.shape), *(weight * value(whole) for weight, whole in parts)))
        return Compare(op, total, as_term(0, model.shape))

    alike = [premise for _, whole in parts[1:] for premise in _same_limits(whole, model)]
    each = _throughout(model, t, compared(lambda whole: term_at(whole, t)))
    return infer([*alike, *each], compared(lambda whole: whole)).for_every(t)


def signed(whole: Range, strict: bool) -> Inference:
    """A sum or a product of positive terms is positive, unless it is an empty sum."""
    t = counter()
    premises = _throughout(whole, t, term_at(whole, t) > 0 if strict else term_at(whole, t) >= 0)
    premises += [whole.low <= whole.high] if strict and whole.kind == "sum" and whole.high is not None else []
    return infer(premises, whole > 0 if strict else whole >= 0).for_every(t)


def factorwise(whole: Range, other: Range, equal: bool) -> Inference:
    """A product of smaller factors is smaller, if they are not negative."""
    need(whole.kind == "product", "it is a sum")
    t = counter()
    a, b = term_at(whole, t), term_at(other, t)
    premises = [*_same_limits(whole, other), *_throughout(whole, t, *([Eq(a, b)] if equal else [a >= 0, a <= b]))]
    return infer(premises, Eq(whole, other) if equal else whole <= other).for_every(t)


def of_constant(whole: Range) -> Inference:
    """A product of equal factors."""
    need(whole.kind == "product", "it is a sum")
    need(whole.variable not in whole.body.free, "the factors differ")
    return infer([whole.low <= _last(whole) + 1], Eq(whole, whole.body ** (_last(whole) - whole.low + 1)))


def by_logarithms(whole: Range) -> Inference:
    """The logarithms exist only if the factors are positive."""
    need(whole.kind == "product", "it is a sum")
    return infer([], Eq(whole, exp(replace(whole, kind="sum", body=log(whole.body)))))


def by_index(whole: Range, index: Index) -> Inference:
    """A sum that has as many terms as an index has values."""
    need(whole.kind == "sum", "it is a product")
    need(index not in whole.free, "the index is taken")
    value = Sum(term_at(whole, whole.low + Ordinal(index) - 1), index)
    return _from(whole, [Eq(_last(whole) - whole.low + 1, index.dim)], value)


def positive_product(whole: Range, index: Index) -> Inference:
    """A product over all the values of an index. The logarithms exist only if the factors are positive."""
    need(whole.kind == "product", "it is a sum")
    need(index not in whole.free, "the index is taken")
    value = exp(Sum(log(term_at(whole, Ordinal(index))), index))
    return unfold([Eq(whole.low, 1), Eq(_last(whole), index.dim)], whole, value)


def _potential(potential: Term, variable: Symbol) -> Callable[[Term], Term]:
    need(is_counter(variable), "the variable is no counter")
    need_bindable(variable, potential)
    return lambda t: substitute(potential, {variable: t})


def telescoped(whole: Range, potential: Term, op: str) -> Inference:
    """If each term compares with F(t + 1) - F(t), the sum does with the change of F. F is in the range's counter.

    For a series, F has to tend to 0, as it does if its own series converges.
    """
    need(op in _ORDERS, "an empty sum is 0")
    need(whole.kind == "sum", "it is a product")
    t, at = counter(), _potential(potential, whole.variable)
    premises = _throughout(whole, t, Compare(op, term_at(whole, t), at(t + 1) - at(t)))
    if whole.high is None:
        return infer([*premises, exists(replace(whole, body=potential))], Compare(op, whole, -at(whole.low))).for_every(
            t
        )
    change = at(whole.high + 1) - at(whole.low)
    return infer([*premises, whole.low <= whole.high + 1], Compare(op, whole, change)).for_every(t)


def telescopes(potential: Term, variable: Symbol, index: Index) -> Inference:
    """The same for a sum over an index."""
    need(index not in potential.free, "the index is taken")
    at, i = _potential(potential, variable), Ordinal(index)
    return infer([], Eq(Sum(at(i + 1) - at(i), index), at(as_term(index.dim) + 1) - at(as_term(1))))


def converges(whole: Range, tail: Term) -> Inference:
    """A series converges if its terms are paid for by the decrease of something that stays nonnegative."""
    need(whole.high is None, "it is no series")
    t, at = counter(), _potential(tail, whole.variable)
    premises = _throughout(whole, t, at(t) >= 0, norm(term_at(whole, t)) <= at(t) - at(t + 1))
    return Inference(tuple(premises), (exists(whole), norm(whole) <= at(whole.low)), (exists(whole),)).for_every(t)
