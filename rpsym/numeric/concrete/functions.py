"""Concrete functions that meet their flags whatever their parameters are, but for one hypothesis if they are Lipschitz.

A scalar function of one argument is a sum over its entries x of  b x + a x^2 / 2,  of bends  e (x - s) |x - s| / 2,
at which the curvature rises by 2 e, and of kinks  j |x - s|.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from rpsym.terms import nodes as n
from rpsym.terms.build import norm, tr
from rpsym.terms.functions import HESSIAN, VALUE, Function
from rpsym.terms.nodes import Index, Relation, Shape, Symbol, Term

StandIn = Callable[[str, Shape], Symbol]


def _larger(a: Term, b: Term) -> Term:
    return (a + b + abs(a - b)) / 2


@dataclass(frozen=True)
class Separable:
    """Each coefficient and knot is a term in the indices of an entry."""

    indices: tuple[Index, Index]
    constant: Term
    slope: Term
    curvature: Term | None = None
    bends: tuple[tuple[Term, Term], ...] = ()
    kinks: tuple[tuple[Term, Term], ...] = ()
    hypotheses: tuple[Relation, ...] = ()

    def at(self, args: tuple[Term, ...], part: str) -> Term:
        i, j = self.indices
        x = args[0][i, j]
        if part == VALUE:
            return self.constant + n.Sum(n.Sum(n.Add((n.as_term(0), *self.terms(x))), j), i)
        signs = [[(c, (x - s) / abs(x - s)) for c, s in pairs] for pairs in (self.bends, self.kinks)]
        if part == HESSIAN:
            own = [*([] if self.curvature is None else [self.curvature]), *(c * sign for c, sign in signs[0])]
            entry = n.Add((0 * x, 0 * self.slope, *own, *(0 * sign for _, sign in signs[1])))
            return n.Apply("diag", n.Entries(n.Sum(entry, j), (i,)))
        own = [*([] if self.curvature is None else [self.curvature * x]), *(c * abs(x - s) for c, s in self.bends)]
        return n.Entries(n.Add((self.slope, 0 * x, *own, *(c * sign for c, sign in signs[1]))), (i, j))

    def terms(self, x: Term) -> list[Term]:
        found = [] if self.curvature is None else [self.curvature / 2 * x**2]
        found += [c / 2 * (x - s) * abs(x - s) for c, s in self.bends]
        return [*found, *(c * abs(x - s) for c, s in self.kinks), self.slope * x]


def separable(f: Function, form: str, stand_in: StandIn, constant: Callable[[Term], Term]) -> Separable:
    """`constant` makes a flag's constant concrete."""
    shape = f.takes[0]
    i, j = indices = Index("i", shape[0]), Index("j", shape[1])

    def parameter(name: str) -> Term:
        return stand_in(name, shape)[i, j]

    floors = [] if f.smooth is None else [-constant(f.smooth)]
    floors += [constant(m) for m in f.curvatures if f.smooth is None or m != -f.smooth]
    low = None
    for floor in floors:
        low = floor if low is None else _larger(low, floor)

    def curvature(name: str) -> Term:
        raw = parameter(name)
        if low is None or f.smooth is None:
            return raw if low is None else low + abs(raw)
        return low + (constant(f.smooth) - low) * (abs(raw) - abs(raw - 2) + 2) / 4

    slope, knot = parameter("b"), parameter("s")
    jump = abs(parameter("j")) if floors else parameter("j")
    kinks = ((jump, knot),) if form == "kinked" and not f.is_differentiable else ()
    start = stand_in("c", n.SCALAR)
    if f.lipschitz is None and (form != "linear" or f.strongly_convex is not None) and form != "flattened":
        left, right = curvature("a"), curvature("e")
        if form != "bent":
            return Separable(indices, start, slope, left, (), kinks)
        return Separable(indices, start, slope, (left + right) / 2, (((right - left) / 2, knot),))
    # No curvature far out, which a strongly convex function needs its own form for.
    if f.strongly_convex is not None and f.lipschitz is None:
        return separable(f, "bent", stand_in, constant)
    half, width = curvature("a") / 2, abs(parameter("w"))
    bends = () if form in ("linear", "kinked") else ((half, knot), (-half, knot + width))
    steepest = n.Add((abs(slope), 0 * slope, *(abs(c) for c, _ in kinks), *([abs(half) * width] if bends else [])))
    limits = () if f.lipschitz is None else (norm(n.Entries(steepest, indices)) <= constant(f.lipschitz),)
    return Separable(indices, start, slope, None, bends, kinks, limits)


@dataclass(frozen=True)
class Polynomial:
    """For a function with no flags: an affine map, and a square unless it is to be linear."""

    f: Function
    is_linear: bool
    stand_in: StandIn = field(compare=False)
    hypotheses: tuple[Relation, ...] = ()

    def at(self, args: tuple[Term, ...], part: str) -> Term:
        (rows, columns), stand_in = self.f.dims, self.stand_in
        terms: list[Term] = [stand_in("c", self.f.dims)]
        for k, x in enumerate(args, 1):
            mapped = stand_in(f"A{k}", (rows, x.shape[0])) @ x
            terms.append(mapped if x.shape[1] == 1 == columns else mapped @ stand_in(f"B{k}", (x.shape[1], columns)))
        if not self.is_linear:
            level = n.Add((n.as_term(0), *(tr(stand_in(f"u{k}", x.shape).T @ x) for k, x in enumerate(args, 1))))
            terms.append(level**2 * stand_in("q", self.f.dims))
        return n.Add(tuple(terms))
