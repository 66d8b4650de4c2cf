"""Rules for gradients and minima. Both reason about a fresh variable, which no hypothesis can reach."""

from collections.abc import Sequence

from rpsym.kernel.conditions import inner, promises, substitute_closed
from rpsym.kernel.differential import differential
from rpsym.kernel.inference import Inference, Premise, Supposing, infer, need, unfold
from rpsym.kernel.syntax import degree
from rpsym.terms.build import Eq, exists, pd, psd
from rpsym.terms.declare import stated_flags, symbol
from rpsym.terms.nodes import Apply, Compare, Expect, Grad, Minimum, Relation, Symbol, Term, is_integer
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import walk

_LINEAR_FLAGS = frozenset({"symmetric", "diagonal"})
# The domains that are open, or have an inside, only among the symmetric matrices.
_AMONG_SYMMETRIC = ("symmetric", "semidefinite", "definite")
_OPEN_FLAGS = frozenset({"positive", "pd", "invertible"})


def _continuous(term: Term, variable: Symbol) -> bool:
    return degree(term, [variable], norms=True) is not None


def gradient(grad: Grad, value: Term, known: Sequence[tuple[Term, Term]]) -> Inference:
    """The gradient is the one element of the variable's linear space that represents the derivative.

    What is `known` are closed forms of some means, gradients and minima in the body.
    """
    x, closed_forms = grad.variable, dict(known)
    direction = Symbol("h", x.shape, x.flags & _LINEAR_FLAGS)
    # A closed form must hold on an open set. On x >= 0, abs(x) = x, yet there is no derivative at 0.
    nearby = symbol(x.name, x.shape, x.flags & (_LINEAR_FLAGS | _OPEN_FLAGS))
    premises: list[Premise] = [*promises(nearby, grad.at), *promises(direction, value)]
    for term, closed in closed_forms.items():
        if term.randoms or closed.randoms:
            polynomial = isinstance(term, Expect) and degree(term.body, [x]) is not None
            need(polynomial and _continuous(closed, x), "the null set on which the forms differ may move with x")
        premises.append(Supposing((), substitute(Eq(term, closed), {x: nearby})))
    parts = list(walk(grad.body, *closed_forms.values()))
    # What is known of a free symbol need not hold where it is bound.
    inside = (y for part in parts for y in part.bound if isinstance(y, Symbol) and not y.law)
    apart = {y: symbol(y.name, y.shape, y.flags & (_LINEAR_FLAGS | {"integer"})) for y in inside} | {x: nearby}
    for part in parts:
        if isinstance(part, Apply) and part.operator.domain in _AMONG_SYMMETRIC and x in part.free:
            premises.append(Supposing((), substitute(Eq(part.arg, part.arg.T), apart)))
    derivative = substitute(differential(grad.body, x, direction, closed_forms), {x: grad.at})
    premises.append(Eq(derivative, inner(value, direction)))
    return unfold(premises, grad, value, exists(grad)).for_every(direction, *apart.values())


def _constraints(minimum: Minimum, point: Term) -> tuple[Relation, ...]:
    return tuple(substitute_closed(constraint, {minimum.variable: point}) for constraint in minimum.constraints)


def _feasible(minimum: Minimum, point: Term) -> list[Relation]:
    need(point.shape == minimum.variable.shape, "the point has another shape")
    need("integer" not in minimum.variable.flags or is_integer(point), "the point may not be an integer")
    return [*promises(minimum.variable, point), *_constraints(minimum, point)]


def _value(minimum: Minimum, point: Term) -> Term:
    return substitute(minimum.body, {minimum.variable: point})


def _at_every(minimum: Minimum, rival: Symbol, goal: Relation) -> Premise:
    # rank(x - g) is 1 almost surely for each x, and yet its minimum is 0.
    need(not goal.randoms or _continuous(minimum.body, minimum.variable), "a random objective must be continuous")
    return Supposing(_constraints(minimum, rival), goal)


def _everywhere_at_least(minimum: Minimum, rival: Symbol, bound: Term) -> Premise:
    return _at_every(minimum, rival, _value(minimum, rival) >= bound)


def minimum_at(minimum: Minimum, point: Term, curvature: Term | None, by_rows: bool) -> Inference:
    """A feasible point that beats every other attains the minimum.

    It is the only such point if the objective grows at least like a definite `curvature`, or if any tie equals it.
    The curvature acts on the columns of a matrix variable, or else `by_rows`.
    """
    rival, least = fresh(minimum.variable), _value(minimum, point)
    premises: list[Premise] = [*_feasible(minimum, point)]
    if curvature is not None:
        premises.append(pd(curvature) if minimum.arg else psd(curvature))
        step = (rival - point).T if by_rows else rival - point
        premises.append(_everywhere_at_least(minimum, rival, least + inner(step, curvature @ step)))
    else:
        premises.append(_everywhere_at_least(minimum, rival, least))
        if minimum.arg:
            tie = _value(minimum, rival) <= least
            need(not tie.indices, "a tie at one index is not a tie at all of them")
            need(not tie.randoms, "a tie at some draws is not a tie at almost all")
            premises.append(Supposing((*_constraints(minimum, rival), tie), Eq(rival, point)))
    return unfold(premises, minimum, point if minimum.arg else least, exists(minimum)).for_every(rival)


def only_minimiser(minimum: Minimum, point: Term) -> Inference:
    """An argmin exists only if one point alone attains the minimum. So any point that attains it is that one."""
    need(minimum.arg, "a value is not a point")
    rival = fresh(minimum.variable)
    premises = [
        exists(minimum),
        *_feasible(minimum, point),
        _everywhere_at_least(minimum, rival, _value(minimum, point)),
    ]
    return unfold(premises, minimum, point).for_every(rival)


def minimum_at_vertex(minimum: Minimum, point: Term) -> Inference:
    """If twice any step from the point gives four times the change, then a step down would never end.

    So a minimum that exists is attained there.
    """
    rival, least = fresh(minimum.variable), _value(minimum, point)
    farther = 2 * rival - point
    parabola = Eq(_value(minimum, farther) - least, 4 * (_value(minimum, rival) - least))
    onward = [_at_every(minimum, rival, goal) for goal in (*_feasible(minimum, farther), parabola)]
    premises = [exists(minimum), *_feasible(minimum, point), *onward]
    return unfold(premises, minimum, point if minimum.arg else least).for_every(rival)


def feasible(point: Minimum) -> Inference:
    need(point.arg, "a value is not a point")
    return infer([exists(point)], *promises(point.variable, point), *_constraints(point, point))


def stationary(point: Minimum) -> Inference:
    """The gradient, if it exists, is zero at a minimiser over an open set."""
    x = point.variable
    need(point.arg, "a value is not a point")
    strict = (
        isinstance(c, Compare) and c.op in ("<", ">") and _continuous(c.lhs - c.rhs, x) for c in point.constraints
    )
    need(all(strict) and set(stated_flags(x)) <= _LINEAR_FLAGS | _OPEN_FLAGS, "the point may lie on an edge")
    return infer([], Eq(Grad(point.body, x, point), 0))


def minimum_at_most(minimum: Minimum, point: Term) -> Inference:
    """The point may be random, since the minimum is taken draw by draw."""
    need(not minimum.arg, "an argmin is not a value")
    return infer([*_feasible(minimum, point)], minimum <= _value(minimum, point))


def minimum_at_least(minimum: Minimum, bound: Term) -> Inference:
    need(not minimum.arg, "an argmin is not a value")
    rival = fresh(minimum.variable)
    return infer([_everywhere_at_least(minimum, rival, bound)], minimum >= bound).for_every(rival)
