"""Circular, hyperbolic and normal functions, written so that their usual laws are algebra."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, reduce

from rpsym.links.ranges import parted
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import NORMAL_DENSITY, NORMAL_LAW, WAVES, Call
from rpsym.terms.traversal import N, constant, map_children, walk

_SINE, _COSINE, _TANGENT, _SINH, _COSH = WAVES
_POSITIVE = frozenset(("positive", "nonnegative"))
_MOST_TURNS = 4


def _exp(x: Term) -> Term:
    return n.Apply("exp", x)


def density(x: Term) -> Term:
    return _exp(-(x**2) / 2) / n.Apply("sqrt", 2 * n.Pi())


def law(x: Term) -> Term:
    return Call(NORMAL_LAW, (x,), flags=_POSITIVE)


_ELEMENTARY: dict[str, Callable[[Term], Term]] = {
    NORMAL_DENSITY: density,
    _SINH: lambda x: (_exp(x) - _exp(-x)) / 2,
    _COSH: lambda x: (_exp(x) + _exp(-x)) / 2,
    _TANGENT: lambda x: Call(_SINE, (x,)) / Call(_COSINE, (x,)),
}
SLOPES: dict[str, Callable[[Term], Term]] = {
    NORMAL_LAW: density,
    _SINE: lambda x: Call(_COSINE, (x,)),
    _COSINE: lambda x: -Call(_SINE, (x,)),
}
_OTHERS: dict[str, Callable[[Term], Term]] = {
    # The denominator is 1. With it, the symmetry and both bounds hold whatever positive value the function has.
    NORMAL_LAW: lambda x: law(x) / (law(x) + law(-x)),
    _SINE: lambda x: _turned(x)[0],
    _COSINE: lambda x: _turned(x)[1],
}


def elementary(formula: N) -> N:
    """With the functions that can be written by others so written."""
    return _rewritten(formula, _ELEMENTARY)


def lowered(formula: N) -> N:
    """For a formula whose derivatives have been taken."""
    return _rewritten(formula, _OTHERS)


def circles(formula: n.Node) -> Iterator[n.Relation]:
    for x in dict.fromkeys(part.args[0] for part in walk(formula) if _is_call(part, (_SINE, _COSINE))):  # type: ignore[attr-defined]
        if set(x.free) <= set(formula.free):
            yield n.Compare("=", Call(_SINE, (x,)) ** 2 + Call(_COSINE, (x,)) ** 2, n.as_term(1))


def _is_call(part: n.Node, names: tuple[str, ...]) -> bool:
    return isinstance(part, Call) and part.name in names and part.is_scalar and part.args[0].is_scalar


def _rewritten(formula: N, values: dict[str, Callable[[Term], Term]]) -> N:
    @cache
    def visit(part: n.Node) -> n.Node:
        part = part if isinstance(part, n.Symbol) else map_children(part, visit)
        return values[part.name](part.args[0]) if isinstance(part, Call) and _is_call(part, names) else part

    names = tuple(values)
    result: N = visit(formula) if any(_is_call(part, names) for part in walk(formula)) else formula  # type: ignore[assignment]
    return result


def _turned(angle: Term) -> tuple[Term, Term]:
    """The sine and the cosine, by those of the summands."""

    def added(a: tuple[Term, Term], b: tuple[Term, Term]) -> tuple[Term, Term]:
        return a[0] * b[1] + a[1] * b[0], a[1] * b[1] - a[0] * b[0]

    match angle:
        case n.Neg(arg):
            sine, cosine = _turned(arg)
            return -sine, cosine
        case n.Add(terms) if len(terms) <= _MOST_TURNS and parted(angle)[0]:
            return reduce(added, map(_turned, terms))
        case n.Mul(times, arg) if constant(times) in (2, 3) and not isinstance(arg, n.Pi):
            return reduce(added, [_turned(arg)] * int(constant(times) or 0))
    return Call(_SINE, (angle,)), Call(_COSINE, (angle,))


def tails(link: n.Relation) -> Iterator[tuple[n.Relation, Term]]:
    """The usual bounds on the tail of the normal law beyond a point, with that point, which has to be positive."""
    for call in [x for x in dict.fromkeys(walk(link)) if isinstance(x, Call) and _is_call(x, (NORMAL_LAW,))][:2]:
        point = call.args[0]
        x, tail = (point.arg, call) if isinstance(point, n.Neg) else (point, 1 - call)
        for bound in (tail <= density(x) / x, tail <= _exp(-(x**2) / 2) / 2, tail >= x * density(x) / (1 + x**2)):
            yield bound, x
