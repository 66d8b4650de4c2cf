"""What the flags of a function say of it, and what holds where something is least.

The slope of f is its shortest subgradient. It is the gradient where that exists, and it always exists if f has a
curvature m, which means that f - m |x|^2 / 2 is convex.
"""

from rpsym.kernel.conditions import conditions, inner
from rpsym.kernel.inference import Inference, Premise, RuleError, Supposing, infer, need
from rpsym.kernel.syntax import is_continuous
from rpsym.terms.build import Eq, Loewner, exists, eye, norm
from rpsym.terms.functions import GRADIENT, HESSIAN, SLOPE, Value
from rpsym.terms.nodes import Grad, Minimum, Relation, Symbol, Term, as_term
from rpsym.terms.substitution import fresh, substitute


def slope(value: Value, point: Term) -> Term:
    f = value.function
    return value.at(point, SLOPE if f.curvatures and not f.is_differentiable else GRADIENT)


def _flag(constant: Term | None) -> Term:
    if constant is None:
        raise RuleError("the function was not declared so")
    return constant


def _has_curvature(value: Value, curvature: Term) -> Relation:
    """A function has every curvature below one that it was declared with."""
    stated = value.function.curvatures
    need(stated, "the function was declared with no curvature")
    return curvature <= (curvature if curvature in stated else stated[0])


def _of(value: Value, *conclusions: Relation, given: tuple[Premise, ...] = ()) -> Inference:
    """No function has constants that break its constraints, and from those anything would follow."""
    return infer([*given, *value.function.constraints], *conclusions)


def _excess(value: Value, y: Term) -> Term:
    """How far f(y) lies above the tangent at the value's point."""
    x = value.point
    return value.at(y) - value.at(x) - inner(slope(value, x), y - x)


def above_tangent(value: Value, y: Term, curvature: Term) -> Inference:
    bound = _excess(value, y) >= curvature / 2 * norm(y - value.point) ** 2
    return _of(value, bound, given=(_has_curvature(value, curvature),))


def below_parabola(value: Value, y: Term) -> Inference:
    """The descent lemma."""
    return _of(value, _excess(value, y) <= _flag(value.function.smooth) / 2 * norm(y - value.point) ** 2)


def interpolation(value: Value, y: Term, curvature: Term) -> Inference:
    """Co-coercivity of f - m |x|^2 / 2, which is convex and (L - m)-smooth."""
    m, smooth, step = curvature, _flag(value.function.smooth), y - value.point
    turn = slope(value, y) - slope(value, value.point) - m * step
    bound = 2 * (smooth - m) * (_excess(value, y) - m / 2 * norm(step) ** 2) >= norm(turn) ** 2
    return _of(value, bound, given=(_has_curvature(value, m),))


def lipschitz_gradient(value: Value, y: Term) -> Inference:
    turn = slope(value, y) - slope(value, value.point)
    return _of(value, norm(turn) ** 2 <= _flag(value.function.smooth) ** 2 * norm(y - value.point) ** 2)


def lipschitz(value: Value, y: Term) -> Inference:
    change, most = value.at(y) - value.at(value.point), _flag(value.function.lipschitz) * norm(y - value.point)
    return _of(value, change <= most, -change <= most, change**2 <= most**2)


def bounded_slope(value: Value) -> Inference:
    return _of(value, norm(slope(value, value.point)) ** 2 <= _flag(value.function.lipschitz) ** 2)


def slope_is_gradient(value: Value) -> Inference:
    return _of(value, Eq(slope(value, value.point), value.at(value.point, GRADIENT)))


def hessian_bounds(value: Value) -> Inference:
    f, hessian = value.function, value.at(value.point, HESSIAN)
    one = eye(hessian.shape[0])
    above = [] if f.smooth is None else [Loewner(hessian, f.smooth * one)]
    return _of(value, Eq(hessian, hessian.T), *(Loewner(m * one, hessian) for m in f.curvatures), *above)


def _least_at(objective: Term, variable: Symbol, point: Term) -> tuple[Premise, Symbol]:
    need(not variable.flags, "the least point may lie on the edge of what the flags allow")
    need(not (objective.randoms or point.randoms), "the null set may move with the rival")
    rival = fresh(variable)
    return Supposing((), substitute(objective, {variable: point}) <= substitute(objective, {variable: rival})), rival


def stationary(gradient: Grad) -> Inference:
    """Where a function is least on the whole space, its gradient is zero if it exists."""
    least, rival = _least_at(gradient.body, gradient.variable, gradient.at)
    return infer([least], Eq(gradient, as_term(0, gradient.shape))).for_every(rival)


def optimality(weight: Term, value: Value, rest: Grad, y: Term, curvature: Term) -> Inference:
    """Where c f + r is least, and r has a gradient, minus that gradient is a subgradient of c f."""
    x, m = rest.at, curvature
    need(not any(rest.variable in part.free for part in (weight, *value.args[:-1])), "the weight or the member varies")
    least, rival = _least_at(weight * value.at(rest.variable) + rest.body, rest.variable, x)
    gain = weight * (value.at(y) - value.at(x) - m / 2 * norm(y - x) ** 2) + inner(rest, y - x)
    return _of(value, gain >= 0, given=(weight >= 0, least, _has_curvature(value, m))).for_every(rival)


def attained(minimum: Minimum, curvature: Term) -> Inference:
    """A continuous, strongly convex objective is least at one point of the whole space."""
    x, body = minimum.variable, minimum.body
    need(not (x.flags or minimum.constraints), "the set may be open or empty")
    need(is_continuous(body, x) and not body.randoms, "the objective may jump")
    a, b = fresh(x), fresh(x)
    at_a, at_b, between = (substitute(body, {x: point}) for point in (a, b, (a + b) / 2))
    convex = Supposing((), between <= (at_a + at_b) / 2 - curvature / 8 * norm(a - b) ** 2)
    value, point = Minimum(body, x), Minimum(body, x, arg=True)
    reached = Eq(value, substitute(body, {x: point}))
    conclusions = exists(value), exists(point), reached
    return Inference((curvature > 0, convex), conclusions, conditions(reached)).for_every(a, b)


def value_of_argmin(point: Minimum) -> Inference:
    """A minimiser attains the minimum."""
    need(point.arg and not point.constraints, "it is no point, or has constraints")
    reached = Eq(Minimum(point.body, point.variable), substitute(point.body, {point.variable: point}))
    return Inference((exists(point),), (reached,), conditions(reached))
