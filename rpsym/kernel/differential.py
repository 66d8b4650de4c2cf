"""The derivative of a written term along a direction.

Wherever the result exists, the term is defined and differentiable nearby: every function here is smooth on an open
domain, and at the edge of a closed one, as for sqrt at 0, the formula divides by zero. A function without a definition
is differentiable where its gradient exists, and that is all that the chain rule needs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from rpsym.kernel.conditions import inner
from rpsym.kernel.inference import RuleError, need
from rpsym.terms import nodes as n
from rpsym.terms.build import inv, log, tr
from rpsym.terms.functions import GRADIENT, HESSIAN, VALUE, Value
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Symbol, Term, as_term
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import Range
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, spare_index, walk

MAX_MATRIX_POWER = 12

# From the value f, the argument x and its derivative dx. None if there is no formula.
DERIVATIVES: dict[str, Callable[[Term, Term, Term], Term] | None] = {
    "sqrt": lambda f, x, dx: dx / (2 * f),
    "exp": lambda f, x, dx: f * dx,
    "log": lambda f, x, dx: dx / x,
    "abs": lambda f, x, dx: inner(x, dx) / f,
    "norm": lambda f, x, dx: inner(x, dx) / f,
    "inv": lambda f, x, dx: -(f @ dx @ f),
    "pinv": None,
    "tr": lambda f, x, dx: tr(dx),
    "det": lambda f, x, dx: f * tr(inv(x) @ dx),
    "rank": None,
    "diag": lambda f, x, dx: n.Apply("diag", dx),
    "diagonal": lambda f, x, dx: n.Apply("diagonal", dx),
    "eigenvalues": None,
    "eigenvectors": None,
    "spectrum": None,
    "eigenbasis": None,
    "eigmax": None,
    "eigmin": None,
    "spectral": None,
    "nuclear": None,
    "largest": None,
    "sqrtm": None,
    "logm": None,
    "expm": None,
    "logdet": lambda f, x, dx: tr(inv(x) @ dx),
}


# The derivative of a function of a matrix, from its value and its argument. It serves under a trace only.
_OF_TRACES: dict[str, Callable[[Term, Term], Term]] = {
    "sqrtm": lambda f, x: inv(f) / 2,
    "logm": lambda f, x: inv(x),
    "expm": lambda f, x: f,
}


def differential(term: Term, variable: Symbol, direction: Term, closed_forms: Mapping[Term, Term]) -> Term:
    """`closed_forms` gives equal terms to differentiate in place of expectations, gradients and minima."""

    def d(part: Term) -> Term:
        return differential(part, variable, direction, closed_forms)

    if variable not in term.free:
        return as_term(0, term.shape)
    if term in closed_forms:
        return differential(closed_forms[term], variable, direction, {})
    need(set(term.bound).isdisjoint(direction.indices), "an index of the direction would be captured")
    match term:
        case n.Symbol() if term == variable:
            return direction
        case n.Abbreviation(body=body):
            return d(body)
        case n.Add(terms):
            return n.Add(tuple(map(d, terms)))
        case n.Mul(left, right) | n.MatMul(left, right) | Kron(left, right):
            return type(term)(d(left), right) + type(term)(left, d(right))
        case n.Div(top, bottom):
            return d(top) / bottom - top * d(bottom) / bottom / bottom
        case n.Entry(_, counted) | Value(_, counted) | Range(limits=counted) if _jumps(counted, variable):
            pass
        case Value(f, part=part) if f.has_gradient and part in (VALUE, GRADIENT):
            step = d(term.point)
            return inner(term.at(term.point, GRADIENT), step) if part == VALUE else term.at(term.point, HESSIAN) @ step
        case n.Grad(body, x, at) if x.shape[1] == 1 and not (term.randoms or closed_forms):
            # Where the formula for a first derivative has a derivative, it exists nearby, and is the gradient there.
            i = spare_index(x.shape[0], *(part for part in walk(term, direction) if isinstance(part, n.Index)))
            slope = substitute(differential(body, x, n.Unit(i, i.dim), {}), {x: at})
            if not any(isinstance(part, Value) for part in walk(body)):
                return n.Entries(d(slope), (i,))
        case Range("sum", body, high=Term()) if term.variable not in direction.free:
            # What is known of a free integer need not hold of the counter.
            return replace(term, body=differential(body, variable, direction, {}))
        case n.Neg(arg) | n.Transpose(arg) | n.Entry(arg) | n.Sum(arg) | n.Entries(arg):
            return type(term)(d(arg), *term.fields[1:])
        case n.Apply("tr", n.Apply(function, arg) as inside) if function in _OF_TRACES:
            return tr(_OF_TRACES[function](inside, arg) @ d(arg))
        case n.Apply("expm", arg) if _keeps_direction(arg, variable):
            return term @ d(arg)
        case n.Apply(function, arg) if derivative := DERIVATIVES[function]:
            return derivative(term, arg, d(arg))
        case n.Pow(base, exponent):
            k = constant(exponent)
            if k is not None and k >= 2 and isinstance(base, n.Apply) and base.function in ("norm", "abs"):
                return k * base ** (k - 2) * inner(base.arg, d(base.arg))
            if k is not None and k >= 2 and (free := _clipped_at_zero(base)) is not None:
                return k * base ** (k - 1) * d(free)
            if base.is_scalar and n.is_integer(exponent) and variable not in exponent.free:
                return exponent * base ** (exponent - 1) * d(base)
            if base.is_scalar:
                return term * (d(exponent) * log(base) + exponent * d(base) / base)
            if k is not None and abs(k) <= MAX_MATRIX_POWER:
                factor, count = base if k >= 0 else inv(base), abs(int(k))
                terms = tuple(factor**j @ d(factor) @ factor ** (count - 1 - j) for j in range(count))
                return n.Add((0 * d(factor), *terms))
    raise RuleError(f"there is no rule for the derivative of {term}")


def _keeps_direction(matrix: Term, variable: Symbol) -> bool:
    """Whether it is written as a scalar times a matrix that does not move."""
    match matrix:
        case n.Neg(arg) | n.Div(arg) | n.Abbreviation(body=arg):
            return _keeps_direction(arg, variable)
        case n.Mul(left, right):
            return _keeps_direction(right if left.is_scalar else left, variable)
    return variable not in matrix.free


def _clipped_at_zero(term: Term) -> Term | None:
    """The a in maximum(a, 0), whose square has no kink."""
    if isinstance(term, Notation) and term.kind == "maximum" and as_term(0) in term.args:
        return term.args[term.args[0] == as_term(0)]
    return None


def _jumps(parts: Sequence[n.Position], variable: Symbol) -> bool:
    """Whether an integer among the parts moves with the variable."""
    return any(isinstance(part, Term) and n.is_integer(part) and variable in part.free for part in parts)
