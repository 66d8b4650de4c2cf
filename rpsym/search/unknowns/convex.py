"""What the flags of functions say at the points of a goal, and what holds where something is least."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rpsym.kernel.conditions import inner
from rpsym.kernel.inference import Supposing
from rpsym.kernel.rules import calculus, convexity, quantifiers
from rpsym.kernel.rules.order import excess
from rpsym.search.notation.polynomials import powers_of
from rpsym.search.notation.words import total
from rpsym.search.state import DEAD_END, FULL, QUICK, SOLVER, General, Search
from rpsym.search.unknowns import instances
from rpsym.search.unknowns.parts import Indices, distinct, of_kind, parts, stated
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, exists
from rpsym.terms.functions import GRADIENT, HESSIAN, VALUE, Function, Value
from rpsym.terms.nodes import Compare, Grad, Minimum, Relation, Symbol, Term
from rpsym.terms.ranges import ForAll
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import map_children, walk

_MOST_POINTS = 5


class Site(NamedTuple):
    """A function at a point, and whether its gradient there is spoken of."""

    value: Value
    has_slope: bool


def sites(search: Search, goal: Relation, rename: Indices) -> list[list[Site]]:
    """For each function or member of a family, the points at which the goal and the facts take it."""
    found: dict[tuple[object, ...], dict[object, Site]] = {}
    for value in map(rename, of_kind(Value, parts(search, goal, *stated(search)))):
        if value.function.has_gradient:
            with suppress(*DEAD_END):
                *which, point = (search.theory.form(arg).key for arg in value.args)
                points = found.setdefault((value.function, *which), {})
                known = points.get(point, Site(value.at(value.point), False))
                points[point] = Site(known.value, known.has_slope or value.part != VALUE)
    return [list(points.values())[:_MOST_POINTS] for points in found.values()]


def basic(search: Search, points: list[Site]) -> Iterator[Relation]:
    """The definitions of the flags, with no gradient that is not spoken of, unless none is."""
    f = points[0].value.function
    anchors = [site for site in points if site.has_slope] or points
    for site, other in itertools.product(anchors, points):
        if site != other:
            yield from _tangents(search, site.value, other.value.point)
    for site, other in itertools.combinations(points, 2):
        if f.smooth is not None and site.has_slope and other.has_slope:
            yield from search.conclude(convexity.lipschitz_gradient, site.value, other.value.point, effort=QUICK)
        if f.lipschitz is not None:
            yield from search.conclude(convexity.lipschitz, site.value, other.value.point, effort=QUICK)
    for site in anchors if f.lipschitz is not None else ():
        yield from search.conclude(convexity.bounded_slope, site.value, effort=QUICK)


def _tangents(search: Search, value: Value, y: Term) -> Iterator[Relation]:
    for curvature in value.function.curvatures:
        yield from search.conclude(convexity.above_tangent, value, y, curvature, effort=QUICK)
    yield from search.conclude(convexity.below_parabola, value, y, effort=QUICK)


def finer(search: Search, points: list[Site]) -> Iterator[Relation]:
    """Tangents at every point, and co-coercivity. For a smooth function, that is all that can be said."""
    f = points[0].value.function
    for site, other in itertools.permutations(points, 2):
        yield from _tangents(search, site.value, other.value.point)
        convex = f.strongly_convex is not None or "convex" in f.flags
        for m in dict.fromkeys((*f.curvatures, n.as_term(0))) if convex and f.smooth is not None else ():
            yield from _cocoercive(search, site.value, other.value.point, m)


def _cocoercive(search: Search, value: Value, y: Term, curvature: Term) -> list[Relation]:
    return search.conclude(convexity.interpolation, value, y, curvature, effort=SOLVER)


def steps_down(search: Search, groups: list[list[Site]]) -> list[list[Site]]:
    """A lower bound on a smooth function says most at x - grad f(x) / L."""
    found = []
    for site in (site for points in groups for site in points if site.has_slope):
        f, x = site.value.function, site.value.point
        bounded = any(
            p.function == f and p.part == VALUE for general in search.general for p in instances.patterns(general)
        )
        if f.smooth is not None and bounded and search.theory.form(gradient := site.value.at(x, GRADIENT)):
            lower = site.value.at(x - gradient / f.smooth)
            if search.shows(Eq(lower, lower), SOLVER):
                with search.trying(SOLVER):
                    instances.for_goal(search, Eq(lower, lower))
                found.append([site, Site(lower, False)])
    return found


def declared(search: Search, goal: Relation) -> None:
    """Learn what the flags say of Hessians, and that a slope is the gradient where that exists."""
    for value in of_kind(Value, parts(search, goal, *stated(search))):
        if ("declared", value) in search.met or value.part not in (GRADIENT, HESSIAN):
            continue
        search.met.add(("declared", value))
        rule = convexity.hessian_bounds if value.part == HESSIAN else convexity.slope_is_gradient
        if value.part == HESSIAN or convexity.slope(value, value.point) != value:
            for fact in search.conclude(rule, value, effort=SOLVER):
                search.learn(fact)


# Where something is least


def first_order(search: Search, goal: Relation) -> Iterator[Relation]:
    """A general inequality that is tight at some point says that its excess is least there."""
    points = [value.point for value in of_kind(Value, parts(search, goal, *stated(search))) if value.function.takes]
    points += [x for x in goal.free if isinstance(x, Symbol) and not x.is_scalar]
    for general in list(search.general):
        with suppress(*DEAD_END):
            if least := _least(search, general):
                yield from _at_least_point(search, *least, points)


def _least(search: Search, general: General) -> tuple[Term, Symbol, Term] | None:
    fact, (x, *others) = general.statement, general.variables
    if others or x.flags or not (isinstance(fact, Compare) and fact.op in ("<=", ">=")):
        return None
    own = fresh(x)
    for side, other in ((fact.lhs, fact.rhs), (fact.rhs, fact.lhs)):
        for point in (part for part in of_kind(Term, walk(side)) if part.shape == x.shape and x not in side.free):
            if substitute(other, {x: point}) == side or _is_tight(search, fact, x, point):
                return substitute(excess(fact), {x: own}), own, point
    return None


def _is_tight(search: Search, fact: Compare, x: Symbol, point: Term) -> bool:
    with suppress(*DEAD_END):
        return isinstance(point, Symbol | Value) and not search.theory.difference(substitute(fact, {x: point}))
    return False


def _at_least_point(search: Search, objective: Term, x: Symbol, point: Term, rivals: list[Term]) -> Iterator[Relation]:
    kinked = [
        value
        for value in of_kind(Value, walk(objective))
        if value.args and value.point == x and not value.function.is_differentiable
    ]
    if not kinked:
        if ("stationary", point) not in search.met:
            search.met.add(("stationary", point))
            for equation in search.conclude(convexity.stationary, Grad(objective, x, point), effort=FULL):
                search.learn(equation)
        return
    value, stand_in = kinked[0], Symbol("f", identity=0)
    plain = _replaced(objective, value, stand_in)
    rest = substitute(plain, {stand_in: n.as_term(0)})
    weight = search.tidied(substitute(substitute(plain, {stand_in: n.as_term(1)}) - rest, {x: point}))
    for y in distinct(search, [y for y in rivals if y.shape == x.shape and not search.same(y, point)])[:_MOST_POINTS]:
        for curvature in value.function.curvatures[:1]:
            yield from search.conclude(convexity.optimality, weight, value, Grad(rest, x, point), y, curvature)


def _replaced(term: Term, old: Term, new: Term) -> Term:
    if term == old:
        return new
    return map_children(
        term, lambda part: _replaced(part, old, new) if isinstance(part, Term) and old in walk(part) else part
    )


def attained(search: Search, minimum: Minimum) -> bool:
    """The curvature of the objective is that of its functions and of its squares."""
    x = fresh(minimum.variable)
    body = substitute(minimum.body, {minimum.variable: x})
    with suppress(*DEAD_END):
        value, found = search.value(body), []
        for g in value.generators:
            term, powers = search.reader.generator(g), powers_of(value, g)
            if isinstance(term, Value) and term.args and term.point == x and term.function.curvatures:
                found.append(search.reader.scalar(powers[1]) * term.function.curvatures[0])
            elif 2 in powers and term == x:
                found.append(2 * search.reader.scalar(powers[2]))
            elif not x.is_scalar and search.same(term, inner(x, x)):
                found.append(2 * search.reader.scalar(powers[1]))
        return bool(found) and search.apply(convexity.attained, minimum, search.tidied(total(found)), effort=FULL)
    return False


def explain_minimum(search: Search, minimum: Minimum) -> None:
    """No value is below the minimum, which a minimiser reaches."""
    if minimum.constraints or not any(isinstance(x, Function) for x in minimum.free):
        return
    x = minimum.variable
    least: Term = Minimum(minimum.body, x)
    point = Minimum(minimum.body, x, arg=True)
    if minimum.arg or search.theory.knows(exists(point)):
        for equation in search.conclude(convexity.value_of_argmin, point, effort=QUICK):
            assert isinstance(equation, Compare)
            least = equation.rhs
            search.learn(equation)
    own = fresh(x)
    lowest = ForAll((own,), least <= substitute(minimum.body, {x: own}))

    def entry(side: Search, premise: Supposing) -> None:
        for rival in (each for each in premise.goal.free if isinstance(each, Symbol) and each not in lowest.free):
            side.scalar_facts += side.conclude(calculus.minimum_at_most, Minimum(minimum.body, x), rival, effort=SOLVER)

    if ("least", least) not in search.met:
        search.met.add(("least", least))
        with search.entering(entry):
            if search.apply(quantifiers.generalise, lowest, effort=SOLVER):
                search.learn(lowest)
