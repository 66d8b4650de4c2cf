"""Greatest and least values, and the points at which they are taken.

An extremum is its body at a point of its own, and beats that body at every other point of its domain. One that is not
attained is a limit of such values, so this proves no strict inequality.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from rpsym.links.model import Models
from rpsym.links.premises import Fact
from rpsym.links.proportions import ratio
from rpsym.links.signs import positivity
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, RANGE, SLOT, UNLIMITED, Call, Over, hides, start_of_series
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import N, constant, map_children

_MOST = 4
PLACE = re.compile(r"\\mathrm\{arg(min|max)\}_")


@dataclass(frozen=True)
class Attained:
    extremum: Over
    point: tuple[n.Symbol, ...]

    def at(self, point: Sequence[n.Symbol]) -> Term:
        return substitute(self.extremum.body, dict(zip(self.extremum.variables, point, strict=True)))

    def beats(self, point: Sequence[n.Symbol]) -> n.Compare:
        return n.Compare(">=" if self.extremum.kind == "sup" else "<=", self.at(self.point), self.at(point))


def domain(extremum: Over) -> tuple[str, tuple[Term, ...], list[n.Shape]]:
    return (
        re.sub(r"[{} ]", "", extremum.label.partition("_")[2]),
        extremum.limits,
        [x.shape for x in extremum.variables],
    )


def shows_its_variables(extremum: Over) -> bool:
    """Whether the body depends on each variable in plain sight, and not also through a name such as x_i."""
    body, names = extremum.body, [x.name for x in extremum.variables]
    shown = set(extremum.variables) <= set(body.free) and all("_" not in name for name in names)
    return shown and not any(hides(body, name) for name in names)


def outside(extremum: Over, may_be_positive: Callable[[Term], bool]) -> Iterator[Fact]:
    """An increasing function of the extremum, for the extremum of that function."""
    match extremum:
        case Over("sup" | "inf", body=n.Apply("exp" | "log" | "sqrt" as function, arg)) if arg.is_scalar:
            yield Fact(n.Compare("=", extremum, n.Apply(function, replace(extremum, body=arg))), (), True)
        case Over("sup" | "inf", body=n.Mul(left, right) | n.Div(left, right) as body) if body.is_scalar:
            for factor, rest in ((right, left), (left, right))[: 1 if isinstance(body, n.Div) else 2]:
                is_still = factor.free_set.isdisjoint(extremum.variables) and shows_its_variables(extremum)
                if is_still and (positive := positivity(factor, may_be_positive)) is not None:
                    value = type(body)(replace(extremum, body=rest), factor)
                    yield Fact(n.Compare("=", extremum, value), (), True, needs=tuple(x > 0 for x in positive))


def attained(claim: n.Relation, named: int = 0) -> list[Attained]:
    """The extrema that stand under no other operator. So many points have been `named` already."""
    if getattr(claim, "op", "") not in ("=", "<=", ">="):
        return []
    found = [x for x in dict.fromkeys(_outermost(claim)) if x.kind in ("sup", "inf") and shows_its_variables(x)]
    return [
        Attained(each, tuple(replace(fresh(x), name=f"{x.name}^{{({at + 1})}}") for x in each.variables))
        for at, each in enumerate(found[:_MOST], named)
    ]


def _outermost(node: n.Node) -> Iterator[Over]:
    if isinstance(node, Over):
        yield node
    elif not isinstance(node, Call | n.Grad | n.Symbol):
        for child in node.children:
            yield from _outermost(child)


def replaced(formula: N, extrema: Sequence[Attained]) -> N:
    values: dict[n.Node, n.Node] = {each.extremum: each.at(each.point) for each in extrema}

    def visit(part: n.Node) -> n.Node:
        leaf = isinstance(part, Over | Call | n.Grad | n.Symbol)
        return values.get(part, part) if leaf else map_children(part, visit)

    result: N = visit(formula)  # type: ignore[assignment]
    return result


def comparisons(extrema: Sequence[Attained], outer: Sequence[Attained] = ()) -> Iterator[n.Compare]:
    """Those at one point of a sum or a mean also beat the points of the `outer` ones."""
    for own, other in product(extrema, (*extrema, *outer)):
        if own is not other and domain(own.extremum) == domain(other.extremum):
            yield own.beats(other.point)


def over_a_sum(extrema: Sequence[Attained], total: Over, point: Sequence[n.Symbol]) -> Iterator[n.Compare]:
    """A maximum over i beats each term of a sum over i."""
    return (each.beats(point) for each in extrema if over_same_indices(each.extremum, total))


def over_same_indices(extremum: Over, total: Over) -> bool:
    """Whether it has the letter of the sum, and has the same range or names none."""
    domains = [BOUND]
    if total.label == RANGE and constant(total.limits[0]) == 1:
        end = str(total.limits[1])
        domains += [rf"{BOUND}\in[{end}]", rf"{BOUND}\le{end}"]
    if total.label == RANGE:
        start, end = (re.sub(r"[{} ]", "", str(each)) for each in total.limits)
        domains += [rf"{BOUND}={start},\dots,{end}", rf"{start}\le{BOUND}\le{end}"]
    domains += [re.sub(r"[{} ]", "", total.label.partition("_")[2])] * (
        total.limits == extremum.limits and r"\in" in total.label
    )
    is_same = [x.name for x in extremum.variables] == [x.name for x in total.variables]
    return total.kind == "sum" and is_same and domain(extremum)[0] in domains


def has_every_term(total: Over, greatest: Over) -> bool:
    """A maximum that names no range may run over more than a sum that leaves some terms out."""
    start = constant(total.limits[0]) if total.label == RANGE else start_of_series(total.label)
    is_whole = start in (0, 1) or total.label == UNLIMITED or domain(greatest)[0] != BOUND
    return is_whole and over_same_indices(greatest, total)


def same_optimum(link: n.Compare, models: Models) -> Iterator[tuple[n.Compare, Term]]:
    """For argmax f = argmax g: an equation that shows f and g to rise and fall together, if the factor is positive."""
    sides = [side.args[0] for side in (link.lhs, link.rhs) if isinstance(side, Call) and side.name == SLOT]
    found = [x for x in sides if isinstance(x, Over) and PLACE.match(x.label) and shows_its_variables(x)]
    if link.op != "=" or len(found) != 2 or domain(found[0]) != domain(found[1]):
        return
    one, other = (tuple(replace(fresh(x), name=x.name + mark) for x in found[0].variables) for mark in ("", "'"))
    named = (x for each in found for x in each.free if isinstance(x, n.Symbol) and x.is_scalar)
    scales = [x**k for x in dict.fromkeys(named) for k in (1, 2)][:12]
    for logs in ((False, False), (True, False), (False, True)):
        with suppress(InputError):
            left, right = (_rise(Attained(x, one), other, log) for x, log in zip(found, logs, strict=True))
            if (factors := ratio(left, right, scales, scales, models)) and factors[0] > 0:
                factor = n.as_term(factors[0]) * factors[1] / factors[2]
                yield n.Compare("=", left, factor * right), factor


def _rise(own: Attained, other: Sequence[n.Symbol], logarithm: bool) -> Term:
    a, b = (n.Apply("log", each) if logarithm else each for each in (own.at(own.point), own.at(other)))
    return a - b if "max" in own.extremum.label.partition("_")[0] else b - a
