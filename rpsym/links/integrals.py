"""The laws of integrals beyond linearity: order, limits, the fundamental theorem, parts and substitution."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import permutations

from rpsym.links import antiderivatives, linear, special
from rpsym.links.antiderivatives import ends_of
from rpsym.links.degrees import slope
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import ABOVE, BELOW, INTERVAL, Call, Over, hides, is_chance
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_PLAIN = r"\int"
_MOST_SUBSTITUTIONS = 2
# A term, what it is equal to, and the conditions.
Law = tuple[Term, Term, tuple[n.Relation, ...]]


def laws(integral: Over, link: n.Relation, is_confined: bool, may_divide: Callable[[Term], bool]) -> Iterator[Law]:
    """A bare integral is over all space, unless its variable `is_confined`."""
    exists = (n.Property("exists", integral),)
    if any(hides(integral.body, x.name) for x in integral.variables):
        return
    if integral.label == _PLAIN and (joined := _joined(integral)) is not None:
        yield integral, joined, (n.Property("exists", joined),)
        return
    if is_confined and integral.label == _PLAIN:
        return
    needs: list[n.Relation] = []

    def closed(core: Over) -> Term | None:
        value, more = antiderivatives.closed(core) or (None, ())
        needs.extend(more)
        return value

    if (value := linear.evaluated(special.elementary(integral), closed)) is not None:
        yield integral, value, tuple(needs)
        return
    if ends_of(integral) is None:
        return
    if integral.label == INTERVAL:
        yield from ((old, new, exists) for old, new in _of_slopes(integral, link))
    others = [x for x in walk(link) if isinstance(x, Over) and x.kind == "integral"]
    if integral.label == INTERVAL and any(x.limits == integral.limits and x != integral for x in others):
        yield from ((integral, new, exists) for new in _by_parts(integral))
    starts = [x.limits[0] for x in others if x.label in (INTERVAL, ABOVE)]
    if starts and integral.limits[:1] not in ((), (starts[0],)) and set(starts[0].free) <= set(link.free):
        if integral.label == INTERVAL:
            upper, lower = (replace(integral, limits=(starts[0], end)) for end in reversed(integral.limits))
            yield integral, upper - lower, exists
        elif integral.label == ABOVE:
            before = replace(integral, label=INTERVAL, limits=(starts[0], *integral.limits))
            yield integral, replace(integral, limits=(starts[0],)) - before, exists
    if others[1:]:
        yield from ((integral, new, (*exists, *more)) for new, more in _substituted(integral, may_divide))


def _substituted(integral: Over, may_divide: Callable[[Term], bool]) -> Iterator[tuple[Term, tuple[n.Relation, ...]]]:
    """In the variable u = a x + b, for each such argument in the body. An infinite end needs the sign of a."""
    (x,), inner = integral.variables, {y for part in walk(integral.body) for y in part.bound}
    calls = [part for part in walk(integral.body) if isinstance(part, Call)]
    # The argument of a probability names a variable, and so may that of a density.
    if any(is_chance(call) or x in call.args[: call.indices_count] for call in calls):
        return
    points = [u for call in calls for u in call.args] + [p.base for p in walk(integral.body) if isinstance(p, n.Pow)]
    lines = [(u, a) for u in dict.fromkeys(points) if u != x and u.is_scalar and (a := slope(u, x)) is not None]
    for u, a in [(u, a) for u, a in lines if inner.isdisjoint(u.free)][:_MOST_SUBSTITUTIONS]:
        body = substitute(integral.body, {x: (x - substitute(u, {x: n.as_term(0)})) / a})
        limits = tuple(substitute(u, {x: end}) for end in integral.limits)
        is_turned = isinstance(a, n.Neg) or (constant(a) or 0) < 0
        size = a.arg if isinstance(a, n.Neg) else -a if is_turned else a
        label = {ABOVE: BELOW, BELOW: ABOVE}.get(integral.label, integral.label) if is_turned else integral.label
        new = replace(integral, label=label, limits=limits[:: 1 - 2 * is_turned], body=body)
        if not limits:
            yield new / abs(a), ()
        elif integral.label == INTERVAL:
            yield new / size, ()
        elif may_divide(size) and not any(isinstance(part, n.Add | n.Neg) for part in walk(size)):
            yield new / size, (size > 0,)


def _by_parts(integral: Over) -> Iterator[Term]:
    (x,), parts = integral.variables, list(linear.factors(integral.body, 1)) if integral.is_scalar else []
    for at, (factor, power) in enumerate(parts):
        if isinstance(factor, n.Grad) and factor.at == x and power == 1 and parts[1:]:
            u = reduce(n.Mul, (y**k if k != 1 else y for y, k in parts[:at] + parts[at + 1 :]))
            v = substitute(factor.body, {factor.variable: x})
            if x in u.free and (factor.variable == x or x not in factor.body.free):
                low, high = (substitute(u * v, {x: end}) for end in integral.limits)
                yield high - low - replace(integral, body=n.Grad(u, x, x) * v)


def _joined(outer: Over) -> Over | None:
    """An integral of a multiple of an integral, as one over all their variables."""
    own = list(linear.factors(outer.body, 1)) if outer.is_scalar else []
    inner = next((x for x, power in own if isinstance(x, Over) and x.label == _PLAIN and power == 1), None)
    if inner is None or not set(inner.variables).isdisjoint((*outer.variables, *outer.body.free)):
        return None
    place = own.index((inner, 1))
    body = reduce(n.Mul, [inner.body if at == place else x**power for at, (x, power) in enumerate(own)])
    variables = tuple(sorted((*outer.variables, *inner.variables), key=str))
    return None if any(hides(body, x.name) for x in variables) else replace(outer, variables=variables, body=body)


def _of_slopes(integral: Over, link: n.Relation) -> Iterator[tuple[Term, Term]]:
    """The change of one of the link's functions, along the range itself or along a line between two of its points."""
    (t,), (low, high) = integral.variables, integral.limits
    if not any(isinstance(x, n.Grad) for x in walk(integral.body)):
        return
    calls = [x for x in walk(link) if isinstance(x, Call) and x.is_scalar and len(x.args) == x.indices_count + 1]
    calls = [x for x in calls if set(x.free) <= set(link.free) - {t}][:4]
    for end, start in permutations(calls, 2):
        if (end.name, end.args[:-1], end.args[-1].shape) == (start.name, start.args[:-1], start.args[-1].shape):
            u = symbol("u", end.args[-1].shape)
            step = (end.args[-1] - start.args[-1]) / (high - low)
            rise = n.Grad(replace(end, args=(*end.args[:-1], u)), u, start.args[-1] + (t - low) * step)
            yield replace(integral, body=rise * step if u.is_scalar else rise.T @ step), end - start
