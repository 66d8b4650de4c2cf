"""The derivative of a written term along a direction.

Wherever the result exists, the term is defined and differentiable nearby: every function here is smooth on an open
domain, and at the edge of a closed one, as for sqrt at 0, the formula divides by zero.
"""

from collections.abc import Callable, Mapping

from rpsym.kernel.conditions import inner
from rpsym.kernel.inference import RuleError
from rpsym.terms import nodes as n
from rpsym.terms.build import inv, log, tr
from rpsym.terms.nodes import Symbol, Term, as_term
from rpsym.terms.traversal import constant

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
}


def differential(term: Term, variable: Symbol, direction: Term, closed_forms: Mapping[Term, Term]) -> Term:
    """`closed_forms` gives equal terms to differentiate in place of expectations, gradients and minima."""

    def d(part: Term) -> Term:
        return differential(part, variable, direction, closed_forms)

    if variable not in term.free:
        return as_term(0, term.shape)
    if term in closed_forms:
        return differential(closed_forms[term], variable, direction, {})
    match term:
        case n.Symbol() if term == variable:
            return direction
        case n.Defined(body=body):
            return d(body)
        case n.Add(terms):
            return n.Add(tuple(map(d, terms)))
        case n.Mul(left, right) | n.MatMul(left, right):
            return type(term)(d(left), right) + type(term)(left, d(right))
        case n.Div(top, bottom):
            return d(top) / bottom - top * d(bottom) / bottom / bottom
        case n.Neg(arg) | n.Transpose(arg) | n.Entry(arg) | n.Sum(arg) | n.Entries(arg):
            return type(term)(d(arg), *term.fields[1:])
        case n.Apply(function, arg) if derivative := DERIVATIVES[function]:
            return derivative(term, arg, d(arg))
        case n.Pow(base, exponent):
            k = constant(exponent)
            if k is not None and k >= 2 and isinstance(base, n.Apply) and base.function in ("norm", "abs"):
                return k * base ** (k - 2) * inner(base.arg, d(base.arg))
            if base.is_scalar and n.is_integer(exponent) and variable not in exponent.free:
                return exponent * base ** (exponent - 1) * d(base)
            if base.is_scalar:
                return term * (d(exponent) * log(base) + exponent * d(base) / base)
            if k is not None and abs(k) <= MAX_MATRIX_POWER:
                factor, count = base if k >= 0 else inv(base), abs(int(k))
                terms = tuple(factor**j @ d(factor) @ factor ** (count - 1 - j) for j in range(count))
                return n.Add((0 * d(factor), *terms))
    raise RuleError(f"there is no rule for the derivative of {term}")
